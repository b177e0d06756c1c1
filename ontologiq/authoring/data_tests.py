"""Checks that the data is as the project says. They report counts, never rows."""

from collections.abc import Iterator
from typing import NamedTuple

from sqlglot import exp

from ontologiq.authoring.keys import foreign_keys
from ontologiq.errors import QueryFailed
from ontologiq.model import STATE
from ontologiq.sql import Builder, table_of
from ontologiq.warehouses import Warehouse


class Outcome(NamedTuple):
    name: str
    status: str  # "PASS", "FAIL" or "ERROR"
    faults: int = 0

    def __str__(self) -> str:
        notes = {"FAIL": f" ({self.faults} found)", "ERROR": " (see `validate --live`)"}
        return f"{self.status:<5} {self.name}{notes.get(self.status, '')}"


def run_tests(warehouse: Warehouse) -> Iterator[Outcome]:
    for name, offenders in _tests(warehouse):
        query = exp.select(exp.Count(this=exp.Star())).from_(offenders.subquery("offenders"))
        try:
            faults = warehouse.fetch(warehouse.statement(query), {})[0][0]
        except QueryFailed:  # Its text is not shown, since it can quote a row.
            yield Outcome(name, "ERROR")
        else:
            yield Outcome(name, "FAIL" if faults else "PASS", faults)


def _tests(warehouse: Warehouse) -> Iterator[tuple[str, exp.Select]]:
    objects = warehouse.project.objects
    for name, obj in objects.items():
        sql = Builder(obj, warehouse)
        key = [sql.column(column) for column in obj.identity]
        incomplete = exp.or_(*(column.is_(exp.null()) for column in key))
        repeated = _rows(sql, incomplete.not_()).group_by(*key)
        yield f"{name}.identity_unique", repeated.having(exp.Count(this=exp.Star()) > 1)
        yield f"{name}.identity_complete", _rows(sql, incomplete)
        if obj.states and obj.states[-1].condition:
            yield f"{name}.state_coverage", _rows(sql, sql.field(STATE).is_(exp.null()))
    for child, column, parent, parent_column in foreign_keys(warehouse.project):
        sql = Builder(objects[child], warehouse)
        matches = exp.column(exp.to_identifier(parent_column, True), "_parent").eq(
            sql.column(column)
        )
        parents = exp.select("1").from_(table_of(objects[parent], "_parent")).where(matches)
        orphan = exp.and_(
            sql.column(column).is_(exp.null()).not_(), exp.Exists(this=parents).not_()
        )
        yield f"{child}.{column}_references_{parent}", _rows(sql, orphan)


def _rows(sql: Builder, test: exp.Expr) -> exp.Select:
    return sql.query([exp.alias_(exp.Literal.number(1), "offender")], [test])
