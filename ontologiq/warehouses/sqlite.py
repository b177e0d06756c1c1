"""SQLite. It has no decimals and no moments, so functions of ours stand in for them."""

import re
import sqlite3
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from sqlglot import exp

from ontologiq.errors import QueryFailed, invalid
from ontologiq.kinds import COMPARISONS, TEMPORAL, kind_of, mark
from ontologiq.warehouses import sqlite_functions
from ontologiq.warehouses.base import LOCK_WAIT_SECONDS, ColumnType, FileWarehouse, Statement
from ontologiq.warehouses.portable import call, counts_days

_OPERATORS: dict[type, str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Mod: "%"}
_LONGEST_CHAIN = 100  # A function takes at most 127 arguments.
# In the order in which SQLite tries them for a column's affinity.
_DECLARED = {
    "integer": "INT",
    "string": "CHAR|CLOB|TEXT|UUID",
    "binary": "BLOB",
    "float": "REAL|FLOA|DOUB",
    "boolean": "BOOL",
    "timestamp": "TIMESTAMP|DATETIME",
    "date": "DATE",
    "decimal": "DEC|NUMERIC",
}
_OUTAGES = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY")


class SQLite(FileWarehouse):
    dialect = "sqlite"
    nulls_first = True
    converts_silently = has_text_moments = True
    idle_seconds = 1

    def connect(self, settings: dict[str, str], *, writable: bool) -> Any:
        path = self.path(settings, writable=writable)
        connection = sqlite3.connect(
            f"{path.as_uri()}?mode={'rwc' if writable else 'ro'}" if path else ":memory:",
            uri=True,
            timeout=min(LOCK_WAIT_SECONDS, self.project.timeout / 2),
            isolation_level=None,
            check_same_thread=False,
        )
        connection.execute("PRAGMA case_sensitive_like = ON")
        sqlite_functions.register(connection, self.project.zone)
        return connection

    def column_kind(self, description: Any) -> str | None:
        declared = description[1].upper()
        return next((kind for kind, words in _DECLARED.items() if re.search(words, declared)), None)

    def column_scale(self, description: Any) -> int:
        scale = re.search(r",\s*([0-9]{1,2})\s*\)", description[1])
        return int(scale[1]) if scale else 0

    def describe(self, query: exp.Select) -> list[ColumnType]:
        # A cursor here reports no types, so they come from the table's declaration.
        table = next(query.args["from_"].find_all(exp.Table))
        listing = Statement("SELECT name, type FROM pragma_table_xinfo(?, ?)", ("table", "schema"))
        rows = self.fetch(listing, {"table": table.name, "schema": table.db or "main"})
        if not rows:
            raise QueryFailed("OperationalError", f"no such table: {table.name}")
        declared = {row[0].lower(): self.column_type(row) for row in rows}
        names = [
            node.name.lower() if isinstance(node, exp.Column) else "" for node in query.selects
        ]
        return [declared.get(name, ColumnType(None)) for name in names]

    def is_outage(self, error: Exception) -> bool:
        return getattr(error, "sqlite_errorname", "").startswith(_OUTAGES)

    def bind(self, value: Any) -> Any:
        if type(value) in (int, Decimal):
            if -(2**63) <= value < 2**63 and value == int(value):
                return int(value)
            if Decimal(repr(float(value))) != value:
                raise invalid("A number has more digits than this warehouse can compare exactly.")
            return float(value)
        return str(value) if isinstance(value, date | datetime | UUID) else value

    def rewrite(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.CurrentTimestamp):
            return call("sk_moment", exp.CurrentTimestamp(), exp.Literal.string("utc"))
        if isinstance(node, exp.CurrentDate):
            return call("DATE", self.rewrite(exp.CurrentTimestamp()))
        if isinstance(node, exp.Cast):
            return _cast(node)
        if isinstance(node, exp.Date) and not node.expressions and not node.args.get("zone"):
            return _date(node.this)
        if counts_days(node):
            return _arithmetic(exp.Sub(this=_date(node.this), expression=_date(node.expression)))
        if isinstance(node, exp.Interval):
            return call("sk_span", node.this, exp.Literal.string(node.text("unit")))
        if type(node) in _OPERATORS:
            return _arithmetic(node)
        if isinstance(node, COMPARISONS):
            return _compare_as_moments(node, "sk_moment")
        if isinstance(node, exp.Year | exp.Quarter | exp.Month | exp.Day | exp.DayOfWeek):
            return call("sk_part", exp.Literal.string(node.key), node.this)
        if isinstance(node, exp.Extract):
            return call("sk_part", exp.Literal.string(node.name), node.expression)
        if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
            return call("sk_truncate", exp.Literal.string(node.text("unit")), node.this)
        if isinstance(node, exp.Lower | exp.Upper):
            return call(f"sk_{node.key}", node.this)
        if isinstance(node, exp.ILike):
            lowered = {side: call("sk_lower", node.args[side]) for side in ("this", "expression")}
            return exp.Like(**{**node.args, **lowered})
        return _slice(node)

    def rewrite_for_view(self, node: exp.Expr) -> exp.Expr:
        # Other programs read views, and they do not have our functions.
        return (
            _compare_as_moments(node, "JULIANDAY")
            if isinstance(node, COMPARISONS)
            else _slice(node)
        )

    def number_in(self, text: exp.Expr, *, for_view: bool) -> exp.Expr:
        return exp.cast(text, "double") if for_view else call("sk_number", text)

    def only_number(self, node: exp.Expr) -> exp.Expr:
        # Any text, such as the blank that a CSV import leaves, is greater than every number.
        blank = exp.Literal.string("")
        return mark(call("NULLIF", call("MIN", node, blank), blank.copy()), kind_of(node))

    def sortable(self, node: exp.Expr, kind: str) -> exp.Expr:
        return call("sk_moment", node) if kind in TEMPORAL else node

    def view_statements(self, view: exp.Table, query: exp.Select) -> list[str]:
        name = f"{view.db}_{view.name}" if view.db else view.name  # It has no schemas.
        return super().view_statements(exp.table_(name, quoted=True), query)


def _arithmetic(node: exp.Expr) -> exp.Expr:
    """One call for a whole chain such as `a + b - c`, since SQLite's parser nests only so far."""
    operator, left = _OPERATORS[type(node)], node.this.unnest()
    is_chain = isinstance(left, exp.Anonymous) and left.name == "sk_arithmetic"
    if is_chain and len(left.expressions) < _LONGEST_CHAIN:
        operators, *operands = left.expressions
        operator, operands = operators.name + operator, operands
    else:
        operands = [node.this]
    return call("sk_arithmetic", exp.Literal.string(operator), *operands, node.expression)


def _date(node: exp.Expr) -> exp.Expr:
    return call("DATE", call("sk_moment", node))


def _cast(node: exp.Cast) -> exp.Expr:
    if (kind := kind_of(node)) in TEMPORAL:
        return _date(node.this) if kind == "date" else call("sk_moment", node.this)
    if node.to.this in exp.DataType.INTEGER_TYPES:  # The others round, where SQLite would cut.
        node.set("this", call("sk_whole", node.this))
    if node.to.is_type("decimal") and len(node.to.expressions) == 2:
        return call("ROUND", node.this, node.to.expressions[1].this)
    return node


def _compare_as_moments(node: exp.Expr, function: str) -> exp.Expr:
    """As text, '2021-01-12T08:00' would come after '2021-01-12 09:00'."""
    operands = list(node.iter_expressions())
    if any(kind_of(operand) in TEMPORAL for operand in operands) and not node.args.get("query"):
        for operand in operands:
            operand.replace(call(function, operand.copy()))
    return node


def _slice(node: exp.Expr) -> exp.Expr:
    if isinstance(node, exp.Left):
        return call("SUBSTR", node.this, exp.Literal.number(1), node.expression)
    if isinstance(node, exp.Right):
        start = exp.Neg(this=exp.paren(node.expression))
        return call("SUBSTR", node.this, start, node.expression)
    return node
