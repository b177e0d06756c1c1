"""The foreign keys that a project's relations imply."""

from typing import NamedTuple

from ontologiq.model import Project


class ForeignKey(NamedTuple):
    child: str
    column: str
    parent: str
    parent_column: str


def foreign_keys(project: Project) -> list[ForeignKey]:
    """Each once, even where both directions are declared."""
    keys = (
        ForeignKey(obj.name, relation.left, relation.target, relation.right)
        if relation.type == "belongs_to"
        else ForeignKey(relation.target, relation.right, obj.name, relation.left)
        for obj in project.objects.values()
        for relation in obj.relations.values()
    )
    return list(dict.fromkeys(keys))
