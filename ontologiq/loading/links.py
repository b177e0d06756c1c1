"""Checks between objects: relations and tool names."""

from collections.abc import Mapping
from dataclasses import replace

from ontologiq.loading.section import choose
from ontologiq.model import BusinessObject, Relation
from secondkey_common.problems import Problem


def link(
    obj: BusinessObject,
    objects: Mapping[str, BusinessObject],
    problems: list[Problem],
    complete: bool,
) -> BusinessObject:
    """Unless `objects` is `complete`, a target may be in a file that could not be read."""
    relations = {}
    for name, relation in obj.relations.items():
        if relation.target in objects:
            relations[name] = _join(obj, relation, objects[relation.target], problems)
        elif relation.target and complete:
            cause = f'the target "{relation.target}" is not an object'
            problems.append(relation.spot.problem(cause, choose(relation.target, list(objects))))
    return replace(obj, relations=relations)


def check_tool_names(objects: Mapping[str, BusinessObject], problems: list[Problem]) -> None:
    owners: dict[str, str] = {}
    for obj in objects.values():
        for verb, members in (("traverse", obj.relations), ("propose", obj.actions)):
            for name, member in members.items():
                tool = f"{verb}_{obj.name}_{name}"
                if tool in owners:
                    cause = f"{obj.name}.{name} and {owners[tool]} would both be the tool {tool}"
                    problems.append(member.spot.problem(cause, "rename one of them."))
                owners[tool] = f"{obj.name}.{name}"


def _join(
    obj: BusinessObject, relation: Relation, target: BusinessObject, problems: list[Problem]
) -> Relation:
    if not relation.left:
        parent = target if relation.type == "belongs_to" else obj
        if len(parent.identity) > 1:
            cause = f'"{parent.name}" has a composite identity, so there is no default join'
            problems.append(relation.spot.problem(cause, 'name the column in "join".'))
        column = next(iter(parent.identity), "")
        relation = replace(relation, left=column, right=column)
    for side, column in ((obj, relation.left), (target, relation.right)):
        for prop in side.properties.values():
            if prop.sensitive and (prop.column or "").lower() == column.lower():
                cause = f'joining on "{column}" would reveal sensitive {side.name}.{prop.name}'
                problems.append(relation.spot.problem(cause, "join on another column."))
    return relation
