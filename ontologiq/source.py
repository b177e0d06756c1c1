"""One object's rows in the warehouse: its column types, its compiled queries and their results."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from ontologiq import values
from ontologiq.access import View
from ontologiq.arguments import wrong_type
from ontologiq.errors import ToolError, quote
from ontologiq.model import BusinessObject, Param, Project
from ontologiq.rules import Lengths, Rule
from ontologiq.sql import ROW, Builder, Input, key_name, slot
from ontologiq.warehouses import ColumnType, Statement, Warehouse

MAX_SHAPES = 256  # Compiled queries kept for each object.

Rows = Sequence[Sequence[Any]]


class Query(NamedTuple):
    statement: Statement
    inputs: tuple[tuple[str, Input], ...]


class Scope(NamedTuple):
    """Everything that rules may read besides the record."""

    attributes: Mapping[str, Any] = {}
    params: Mapping[str, Any] = {}

    def lengths(self, rules: Iterable[Rule]) -> Lengths:
        return tuple(length for rule in rules for length in rule.lengths(self.attributes))


class Source:
    """Making one asks the warehouse for types. After a failed query, make another."""

    def __init__(self, project: Project, obj: BusinessObject, warehouse: Warehouse) -> None:
        self.object = obj
        self.warehouse = warehouse
        self._queries: dict[Hashable, Query] = {}
        self.types = _describe(project, Builder(obj, warehouse))
        self._shapers = {name: self._shaper(name) for name in obj.fields}

    def fetch(
        self,
        shape: Hashable,
        build: Callable[[Builder], exp.Expr],
        bound: dict[str, Any],
        scope: Scope,
    ) -> Rows:
        """`shape` must hold everything that `build` depends on."""
        if not (query := self._queries.get(shape)):
            builder = Builder(self.object, self.warehouse, self.types)
            query = Query(self.warehouse.statement(build(builder)), tuple(builder.inputs.items()))
            if len(self._queries) >= MAX_SHAPES:
                self._queries = {}
            self._queries[shape] = query
        for name, wanted in query.inputs:
            bound[name] = wanted.value(scope.params, scope.attributes)
        return self.warehouse.fetch(query.statement, bound)

    def one(
        self,
        view: View,
        identity: Mapping[str, str],
        scope: Scope,
        rules: tuple[Rule, ...] = (),
        params: Mapping[str, Param] | None = None,
        column: str | None = None,
    ) -> Sequence[Any] | None:
        """The view's fields, then 1, 0 or None for each rule; or else just one `column`."""
        lengths = scope.lengths(view.row_rules + rules)

        def build(sql: Builder) -> exp.Expr:
            columns = [sql.column(column)] if column else [sql.field(n) for n in view.fields]
            columns += [sql.verdict(rule, params or {}, lengths) for rule in rules]
            tests = [
                sql.key(name).eq(slot(f"key{index}", self.key_kind(name)))
                for index, name in enumerate(self.object.identity)
            ]
            return sql.query(columns, tests + sql.visible(view.row_rules, lengths)).limit(2)

        bound = {
            f"key{index}": self.key_value(name, identity[name])
            for index, name in enumerate(self.object.identity)
        }
        rows = self.fetch((view, rules, column, lengths), build, bound, scope)
        if len(rows) > 1:
            message = f"More than one {self.spell(identity)}, so the key does not identify one."
            raise ToolError("ambiguous_identity", message)
        return rows[0] if rows else None

    def missing(self, identity: Mapping[str, str]) -> ToolError:
        return ToolError("not_found", f"There is no {self.spell(identity)}.")

    def spell(self, identity: Mapping[str, str]) -> str:
        key = " and ".join(f"{column} {quote(text)}" for column, text in identity.items())
        return f"{self.object.name} with {key}"

    def key_kind(self, column: str) -> str:
        kind = self.types[key_name(column)].kind
        return "string" if kind is None or kind == "other" else kind.replace("float", "decimal")

    def key_value(self, column: str, text: str) -> Any:
        """A key by its column's real type, so that "7" never finds "0007"."""
        if (value := values.parse(kind := self.key_kind(column), text)) is None:
            raise wrong_type(column, kind, text)
        return value

    def shape(self, view: View, rows: Rows) -> list[dict[str, Any]]:
        """Rows may have more columns than the view has fields."""
        fields = view.fields
        # Column by column, which keeps the loop over values out of Python.
        columns = map(map, map(self._shapers.__getitem__, fields), zip(*rows, strict=True))
        return [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]

    def stored_key(self, row: Sequence[Any]) -> dict[str, str]:
        return {
            column: values.as_key(
                self._key_shaper(column)(value) if self._is_loose(column) else value
            )
            for column, value in zip(self.object.identity, row, strict=False)
        }

    def _is_loose(self, column: str) -> bool:
        """Whether drivers give this key in different forms: SQLite has only text and numbers."""
        return self.types[key_name(column)].kind in ("decimal", "boolean", "timestamp")

    def _key_shaper(self, column: str) -> Callable[[Any], Any]:
        real = self.types[key_name(column)]
        # SQLite calls a column NUM when it was made from an expression, whatever it holds.
        return values.shaper(None if real == ("decimal", 0) else real.kind, real.scale)

    def _shaper(self, name: str) -> Callable[[Any], Any]:
        if prop := self.object.properties.get(name):
            return values.shaper(prop.type, self.types[name].scale if name in self.types else 0)
        return self._key_shaper(name) if name in self.object.identity else values.shaper("string")


def _describe(project: Project, sql: Builder) -> dict[str, ColumnType]:
    obj = sql.object
    shown = [prop for prop in obj.properties.values() if not prop.sensitive]
    pieces = {prop.name: sql.field(prop.name) for prop in shown}
    # A derived decimal shows as many places as its columns do, as most databases would have it.
    operands = {
        prop.name: {c.name for c in pieces[prop.name].find_all(exp.Column) if c.table == ROW}
        - obj.sensitive_columns
        for prop in shown
        if prop.type == "decimal" and not prop.column
    }
    for column in [*_keys(project, obj), *sorted(set().union(*operands.values()))]:
        pieces[key_name(column)] = sql.column(column)
    types = dict(zip(pieces, sql.warehouse.describe(sql.query([*pieces.values()])), strict=True))
    for name, columns in operands.items():
        scale = max((types[key_name(column)].scale for column in columns), default=0)
        types[name] = types[name]._replace(scale=scale)
    return types


def _keys(project: Project, obj: BusinessObject) -> list[str]:
    """The columns that a value is looked up in: the identity, and those that others join to."""
    relations = (r for other in project.objects.values() for r in other.relations.values())
    return list(
        dict.fromkeys([*obj.identity, *(r.right for r in relations if r.target == obj.name)])
    )
