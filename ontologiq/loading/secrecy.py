"""Makes `sensitive` and `read` follow the data: into derived properties, and across objects."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

from ontologiq.loading.lineage import EVERYTHING, Reads
from ontologiq.loading.objects import Draft
from ontologiq.model import BusinessObject, Property, Relation
from secondkey_common.problems import Problem


class _Marks:
    """The restricted properties, by the source columns that they stand for."""

    def __init__(self) -> None:
        self.marks: dict[tuple[str, str], dict[Hashable, tuple[list[str], Property]]] = {}

    def add(self, table: str, column: str, prop: Property) -> None:
        parts = table.lower().split(".")[::-1]
        # One of each sort is enough, however many objects share the table.
        sort = (table.lower(), prop.sensitive, prop.guards)
        for name in (column.lower(), EVERYTHING):
            self.marks.setdefault((parts[0], name), {}).setdefault(sort, (parts, prop))

    def find(self, table: str, column: str) -> Iterator[Property]:
        parts = table.lower().split(".")[::-1]
        for other, prop in self.marks.get((parts[0], column.lower()), {}).values():
            # `claims` may well be `main.claims`, but `old.claims` is not.
            if all(a == b for a, b in zip(parts, other, strict=False)):
                yield prop


def spread(drafts: list[Draft], problems: list[Problem]) -> None:
    marks = _Marks()
    for draft in drafts:
        _mark(draft, marks, problems)
    for draft in drafts:
        _check_identity(draft.object, marks, problems)
        properties = dict(draft.object.properties)
        for name, reads in draft.reads.items():
            if name in properties and name not in draft.object.identity:
                origins = [properties[other] for other in sorted(reads.properties)]
                origins += _marked(draft.object, properties[name], reads, marks)
                properties[name] = _inherit(properties[name], origins, draft, problems)
        draft.object = replace(draft.object, properties=properties)
    objects = {draft.object.name: draft.object for draft in drafts}
    for draft in drafts:
        relations = {
            name: _guard(relation, draft.object, objects[relation.target], marks, problems)
            for name, relation in draft.object.relations.items()
            if relation.target in objects
        }
        draft.object = replace(draft.object, relations={**draft.object.relations, **relations})


def _guard(
    relation: Relation,
    start: BusinessObject,
    target: BusinessObject,
    marks: _Marks,
    problems: list[Problem],
) -> Relation:
    reveals: list[Property] = []
    for side, column in ((start, relation.left), (target, relation.right)):
        if column.lower() in map(str.lower, side.identity):
            continue
        own = [p for p in side.properties.values() if (p.column or "").lower() == column.lower()]
        reveals += [prop for prop in own or marks.find(side.table, column) if _is_restricted(prop)]
    if secret := next((prop for prop in reveals if prop.sensitive), None):
        cause = f'no agent is offered this relation: it joins on data of sensitive "{secret.name}"'
        fix = "join on another column, or give the column a property with `sensitive: false`."
        problems.append(relation.spot.problem(cause, fix, warning=True))
    return replace(relation, reveals=tuple(reveals))


def _is_restricted(prop: Property) -> bool:
    return prop.sensitive or bool(prop.guards)


def _mark(draft: Draft, marks: _Marks, problems: list[Problem]) -> None:
    obj = draft.object
    identity = {column.lower() for column in obj.identity}
    restricted = [prop for prop in obj.properties.values() if _is_restricted(prop)]
    plain = {prop.column.lower() for prop in obj.properties.values() if prop.column} | identity
    for prop in restricted:
        if prop.column and prop.column.lower() in identity:
            cause = f'"{prop.column}" is an identity column, which every reader gets'
            problems.append(prop.spot.problem(cause, "identify the object by another column."))
        for column in draft.reads[prop.name].own_columns:
            # A secret made from a column that has its own property says nothing of that column.
            if prop.column or column.lower() not in plain:
                marks.add(obj.table, column, prop)


def _check_identity(obj: BusinessObject, marks: _Marks, problems: list[Problem]) -> None:
    for column in obj.identity:
        for origin in marks.find(obj.table, column):
            if origin.spot.file != obj.spot.file:
                cause = f'every reader gets the key "{column}", which {origin.spot.file} withholds'
                fix = "identify this object by another column, unless that is meant."
                problems.append(obj.spot.problem(cause, fix, warning=True))


def _marked(obj: BusinessObject, prop: Property, reads: Reads, marks: _Marks) -> list[Property]:
    read = {(obj.table, column) for column in reads.own_columns} | reads.own_lookups
    # In several databases, the table's name as a value stands for the whole row.
    if not prop.column and obj.table.split(".")[-1].lower() in map(str.lower, reads.own_columns):
        read.add((obj.table, EVERYTHING))
    return [origin for table, column in sorted(read) for origin in marks.find(table, column)]


def _inherit(
    prop: Property, origins: list[Property], draft: Draft, problems: list[Problem]
) -> Property:
    secret = next((origin for origin in origins if origin.sensitive), None)
    if secret and not prop.sensitive and prop.name not in draft.cleared:
        cause = f'"{prop.name}" is withheld, since it reads the data of sensitive "{secret.name}"'
        fix = "write `sensitive: true` to agree, or `sensitive: false` to show it."
        problems.append(prop.spot.problem(cause, fix, warning=True))
        prop = replace(prop, sensitive=True)
    inherited = tuple(dict.fromkeys(guard for origin in origins for guard in origin.guards))
    return replace(prop, guards=inherited) if inherited and not prop.guards else prop
