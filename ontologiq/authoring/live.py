"""Checks a project against the warehouse's real schema, without reading a row."""

from collections.abc import Callable, Iterator
from functools import partial

from sqlglot import exp

from ontologiq.errors import QueryFailed
from ontologiq.model import BusinessObject, Spot
from ontologiq.source import types_if_sound
from ontologiq.sql import Builder
from ontologiq.warehouses import Warehouse
from secondkey_common.problems import Problem

Piece = tuple[Spot, str, Callable[[Builder], exp.Expr]]

# The real kinds that each declared type shows faithfully. Anything can be a string or JSON.
_FITS = {
    "integer": ("integer", "decimal", "float"),
    "decimal": ("integer", "decimal", "float"),
    "boolean": ("boolean", "integer"),
    "date": ("date", "timestamp", "string"),
    "timestamp": ("date", "timestamp", "string"),
}


def check_live(warehouse: Warehouse) -> Iterator[Problem]:
    for obj in warehouse.project.objects.values():
        yield from _check_object(warehouse, obj)


def _check_object(warehouse: Warehouse, obj: BusinessObject) -> Iterator[Problem]:
    if fault := _try(Builder(obj, warehouse), lambda _: exp.Literal.number(1)):
        cause = f'the table "{obj.table}" cannot be read: {fault}'
        yield obj.spot.problem(cause, "correct source.table, or run `seed`.")
        return
    types = types_if_sound(warehouse, obj)
    for spot, what, build in _pieces(warehouse, obj):
        if fault := _try(Builder(obj, warehouse, types), build):
            yield spot.problem(f"{what} fails: {fault}", f'check it against "{obj.table}".')
    for name, prop in obj.properties.items():
        real = types[name].kind if name in types else None
        if real not in (None, "other", *_FITS.get(prop.type, [real])):
            cause = f'"{name}" is declared {prop.type}, but the warehouse has {real}'
            yield prop.spot.problem(cause, "correct its type, or cast it.", warning=True)


def _pieces(warehouse: Warehouse, obj: BusinessObject) -> Iterator[Piece]:
    for column in obj.identity:
        yield obj.spot, f'the identity column "{column}"', partial(Builder.column, name=column)
    for name, prop in obj.properties.items():
        yield prop.spot, f'the property "{name}"', partial(Builder.field, name=name)
    for state in obj.states:
        if state.condition:
            yield state.spot, f'the state "{state.name}"', partial(Builder.state, states=[state])
    for other in warehouse.project.objects.values():
        for relation in other.relations.values():
            for side, column in ((other.name, relation.left), (relation.target, relation.right)):
                if side == obj.name:
                    what = f'the join column "{column}" of {side}'
                    yield relation.spot, what, partial(Builder.column, name=column)
    rules = [(a.spot, rule, a.params) for a in obj.actions.values() for rule in a.rules]
    rules += [(obj.spot, grant.where, {}) for grant in obj.grants if grant.where]
    for spot, rule, params in rules:
        build = partial(Builder.breach, rule=rule, params=params, lengths=rule.lengths({}))
        yield spot, f'the rule "{rule.text}"', build


def _try(sql: Builder, build: Callable[[Builder], exp.Expr]) -> str:
    try:
        statement = sql.warehouse.statement(sql.query([build(sql)], [exp.false()]))
        sql.warehouse.fetch(statement, dict.fromkeys(statement.slots))
    except QueryFailed as error:
        return error.detail.partition("\n")[0]
    return ""
