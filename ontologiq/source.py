"""One object's rows in the warehouse: its column types, its compiled queries and their results."""

import time
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from ontologiq import values
from ontologiq.access import View
from ontologiq.arguments import wrong_type
from ontologiq.errors import QueryFailed, ToolError, WrongKey, quote
from ontologiq.model import BusinessObject, Param, Project
from ontologiq.rules import Lengths, Rule
from ontologiq.sql import Builder, Input, key_name, slot, source_columns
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
    """Making one asks the warehouse for its types, and its queries hold only while they do."""

    def __init__(self, obj: BusinessObject, warehouse: Warehouse) -> None:
        self.object = obj
        self.warehouse = warehouse
        self._queries: dict[Hashable, Query] = {}
        self.described_at = time.monotonic()
        self.page_ends: dict[Hashable, Any] = {}
        self.types = _describe(obj, warehouse)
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
        """The view's fields, then one for each rule; or else just one `column`."""
        lengths = scope.lengths(view.row_rules + rules)

        def build(sql: Builder) -> exp.Expr:
            columns = [sql.column(column)] if column else [sql.field(n) for n in view.fields]
            columns += [sql.breach(rule, params or {}, lengths) for rule in rules]
            tests = [
                sql.key(name).eq(slot(f"key{index}", self.key_kind(name)))
                for index, name in enumerate(self.object.identity)
            ]
            return sql.query(columns, tests + sql.visible(view.row_rules, lengths)).limit(2)

        keys = [self.key_value(name, identity[name]) for name in self.object.identity]
        bound = {f"key{index}": key for index, key in enumerate(keys)}
        rows = self.fetch((view, rules, column, lengths), build, bound, scope)
        pairs = zip(keys, rows[0], strict=False) if rows and not column else ()
        if any(type(key) is int and type(stored) is str for key, stored in pairs):
            # The column has become text, and the warehouse took "0007" for 7.
            raise WrongKey("internal_error", "The type of the key has changed; call again.")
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
        if (value := self._parse_key(column, text)) is None:
            message = wrong_type(column, self.key_kind(column), text).message
            raise WrongKey("invalid_arguments", message)
        return value

    def shape(self, view: View, rows: Rows) -> list[dict[str, Any]]:
        """Rows may have more columns than the view has fields."""
        fields = view.fields
        # Column by column, which keeps the loop over values out of Python.
        columns = map(map, map(self._shapers.__getitem__, fields), zip(*rows, strict=True))
        return [dict(zip(fields, row, strict=True)) for row in zip(*columns, strict=True)]

    def stored_key(self, row: Sequence[Any]) -> dict[str, str]:
        key = {}
        for column, value in zip(self.object.identity, row, strict=False):
            real = self.types[key_name(column)]
            # SQLite keeps these as plain text and numbers. Other text must stay as it is stored.
            if real.kind in ("decimal", "boolean", "timestamp"):
                value = values.shaper(real.kind, real.scale)(value)
            key[column] = values.as_key(value)
        return key

    def _shaper(self, name: str) -> Callable[[Any], Any]:
        zone = self.warehouse.project.zone
        real = self.types.get(key_name(name), ColumnType("string"))
        as_stored = values.shaper(real.kind, real.scale, zone)
        if not (prop := self.object.properties.get(name)):
            return as_stored
        as_declared = values.shaper(prop.type, self.types.get(name, ColumnType(None)).scale, zone)
        if name not in self.object.identity or prop.type == real.kind:
            return as_declared

        def as_findable(value: Any) -> Any:
            """The declared type, unless the key would then not lead back to its record."""
            shown, stored = as_declared(value), as_stored(value)
            found = [self._parse_key(name, values.as_key(form)) for form in (shown, stored)]
            return shown if found[0] == found[1] else stored

        return as_findable

    def _parse_key(self, column: str, text: str) -> Any:
        kind = self.key_kind(column)
        value = values.parse(kind, text)
        if value is None and (prop := self.object.properties.get(column)):
            truth = values.parse("boolean", text) if prop.type == "boolean" else None
            return None if truth is None or kind != "integer" else int(truth)
        return value


def read_verdicts(rules: Sequence[Rule], row: Sequence[Any]) -> dict[Rule, bool | None]:
    """What `Source.one` found of each rule: true, false, or None if it is neither."""
    breaches = zip(rules, row[len(row) - len(rules) :], strict=True)
    return {rule: None if breach is None else not breach for rule, breach in breaches}


def types_if_sound(warehouse: Warehouse, obj: BusinessObject) -> dict[str, ColumnType]:
    """Empty for a broken object, so that the caller goes on to the piece that is at fault."""
    try:
        return Source(obj, warehouse).types
    except QueryFailed:
        return {}


def _describe(obj: BusinessObject, warehouse: Warehouse) -> dict[str, ColumnType]:
    """The types of the fields, and of the source columns behind them that are not sensitive."""
    sql = Builder(obj, warehouse)
    secret = obj.sensitive_columns
    names = [name for name, prop in obj.properties.items() if not prop.sensitive]
    pieces = {name: sql.field(name) for name in names}
    operands = {name: source_columns(piece) - secret for name, piece in pieces.items()}
    in_states = source_columns(sql.state(obj.states)) - secret if obj.states else set()
    columns = [*_keys(warehouse.project, obj), *sorted(in_states.union(*operands.values()))]
    derived = [name for name in names if not obj.properties[name].column]
    pieces = {name: pieces[name] for name in names if name not in derived}
    pieces |= {key_name(column): sql.column(column) for column in columns}
    types = _types(Builder(obj, warehouse), pieces)
    if derived:
        # Asked for second, since their SQL depends on the types of their columns.
        sql = Builder(obj, warehouse, types)
        for name, found in _types(sql, {name: sql.field(name) for name in derived}).items():
            # It shows as many decimal places as its columns do, whatever the database.
            scale = max((types[key_name(column)].scale for column in operands[name]), default=0)
            types[name] = found._replace(scale=scale)
    return types


def _types(sql: Builder, pieces: Mapping[str, exp.Expr]) -> dict[str, ColumnType]:
    return dict(zip(pieces, sql.warehouse.describe(sql.query([*pieces.values()])), strict=True))


def _keys(project: Project, obj: BusinessObject) -> list[str]:
    """The columns that a value is looked up in: the identity, and those that others join to."""
    relations = (r for other in project.objects.values() for r in other.relations.values())
    return list(
        dict.fromkeys([*obj.identity, *(r.right for r in relations if r.target == obj.name)])
    )
