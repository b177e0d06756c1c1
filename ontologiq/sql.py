"""Builds one query on one object as a syntax tree. A caller's value is only ever a placeholder."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlglot import exp

from ontologiq import coercing, values
from ontologiq.expressions import Expression
from ontologiq.kinds import ARITHMETIC, CHOICES, COMPARISONS, TEMPORAL, first_kind, kind_of, mark
from ontologiq.model import NUMBERS, BusinessObject, Param, Property, State
from ontologiq.names import named_property
from ontologiq.rules import ACTOR, IN_SOURCE, PARAMS, RECORD, Lengths, Rule, as_list, list_members
from ontologiq.warehouses import ColumnType, Warehouse
from ontologiq.warehouses.portable import call

ROW = "_row"

_TEXTUAL = (exp.Like, exp.ILike, exp.DPipe, exp.Concat, exp.Lower, exp.Upper, exp.Trim, exp.Length)
_HIDE_NULL = (exp.Coalesce, exp.Greatest, exp.Least, exp.Case, exp.If)
_NUMERIC = (*NUMBERS, "float")
_SQL_TYPES = {"string": "text", "integer": "decimal(38, 10)", "decimal": "decimal(38, 10)"}


class Input(NamedTuple):
    """A param or attribute in a rule, and the type that its place there calls for."""

    scope: str
    name: str
    position: int | None  # In an attribute that is a list.
    kind: str | None
    is_fit_test: bool = False  # Its value is 1, or 0 if the input is there but of another type.

    def value(self, params: Mapping[str, Any], attributes: Mapping[str, Any]) -> Any:
        """None unless it is of that type: left to them, databases compare 5 with 'lots' gladly."""
        value = (params if self.scope == PARAMS else attributes).get(self.name)
        if self.position is not None:
            value = as_list(value)[self.position]
        typed = values.convert(self.kind, value)
        return int(value is None or typed is not None) if self.is_fit_test else typed


def slot(name: str, kind: str | None = None) -> exp.Expr:
    return mark(exp.Placeholder(this=name), kind)


def table_of(obj: BusinessObject, alias: str = "") -> exp.Table:
    *outer, name = obj.table_parts
    db, catalog = [*reversed(outer), None, None][:2]
    return exp.table_(name, db, catalog, quoted=True, alias=exp.to_identifier(alias or None))


class Builder:
    """Pieces are in the generic dialect until they pass through `translate`."""

    def __init__(
        self,
        obj: BusinessObject,
        warehouse: Warehouse,
        types: Mapping[str, ColumnType] | None = None,
        *,
        for_view: bool = False,
    ) -> None:
        self.object = obj
        self.warehouse = warehouse
        self.types = types or {}
        self.for_view = for_view
        self.inputs: dict[str, Input] = {}
        self._windows: dict[exp.Expr, str] = {}

    def translate(self, node: exp.Expr) -> exp.Expr:
        return self.warehouse.translate(node, for_view=self.for_view)

    def query(self, columns: Sequence[exp.Expr], tests: Sequence[exp.Expr] = ()) -> exp.Select:
        """Call it after making every piece, since a piece can add to what is selected from."""
        query = exp.Select(expressions=[self.translate(column) for column in columns])
        query.where(*map(self.translate, tests), copy=False)
        source: exp.Expr = table_of(self.object, ROW)
        if self._windows:
            # A window must see the whole table, not the rows that a filter has left.
            windows = [self.translate(w.copy()).as_(name) for w, name in self._windows.items()]
            everything = exp.Column(this=exp.Star(), table=exp.to_identifier(ROW))
            source = exp.select(everything, *windows).from_(source).subquery(ROW)
        return query.from_(source, copy=False)

    def column(self, name: str, prop: Property | None = None) -> exp.Expr:
        node = exp.Column(this=exp.to_identifier(name, quoted=True), table=exp.to_identifier(ROW))
        prop = prop or next((p for p in self.object.properties.values() if p.column == name), None)
        entry = key_name(name) if key_name(name) in self.types or not prop else prop.name
        declared = prop.type if prop and prop.name not in self.object.identity else "string"
        coercing.mark_text(node, declared if self._may_be_text(entry, declared) else None)
        return mark(node, self._kind(entry, prop))

    def field(self, name: str) -> exp.Expr:
        if name in self.object.identity:
            return self.column(name)
        if prop := self.object.properties.get(name):
            return self._property(prop)
        return self.state(self.object.states)

    def state(self, states: Sequence[State]) -> exp.Expr:
        arms = [
            exp.If(this=self._inline(state.condition, None), true=exp.Literal.string(state.name))
            for state in states
            if state.condition
        ]
        last = states[-1]
        fallback = None if last.condition else exp.Literal.string(last.name)
        return mark(exp.Case(ifs=arms, default=fallback), "string")

    def typed(self, name: str) -> exp.Expr:
        """The field as its declared type, which is how filters and sorting see it."""
        if name in self.object.identity:
            return self.key(name)
        node = self.field(name)
        if not (prop := self.object.properties.get(name)) or prop.type == "json":
            return node
        real, declared = self.types[name].kind, prop.type
        if declared != "string" and coercing.is_text(node):
            return self._from_text(node, declared)
        if real == "boolean" and declared in NUMBERS:
            return mark(exp.cast(node, "int"), declared)
        if real == declared or (real in _NUMERIC and declared in NUMBERS):
            return node
        if real is None and declared not in ("string", "date"):
            return node
        if declared == "boolean" and real in _NUMERIC:
            return exp.paren(node.neq(0))
        if declared == "boolean":
            return exp.paren(exp.Lower(this=exp.cast(node, "text")).isin(*values.TRUE_WORDS))
        return mark(exp.cast(node, _SQL_TYPES.get(declared, declared)), declared)

    def key(self, column: str) -> exp.Expr:
        """A key column in a form that the value from `values.parse` can be compared with."""
        kind = self.types[key_name(column)].kind
        node = self.column(column)
        if kind == "boolean" and self.warehouse.converts_silently:
            return self._from_text(node, kind)
        if kind == "string":  # Whatever a property calls it, it is matched as it is stored.
            return mark(node, kind)
        return exp.cast(node, "text") if kind in (None, "other") else node

    def visible(self, rules: Sequence[Rule], lengths: Lengths) -> list[exp.Expr]:
        """The test, if one is needed, that a row meets any of a caller's read rules."""
        return [exp.or_(*(self.rule(rule, {}, lengths) for rule in rules))] if rules else []

    def breach(self, rule: Rule, params: Mapping[str, Param], lengths: Lengths) -> exp.Expr:
        """The rule's negation, which every database gives as true, false or NULL, or 1 and 0."""
        return exp.Not(this=self.rule(rule, params, lengths))

    def rule(self, rule: Rule, params: Mapping[str, Param], lengths: Lengths) -> exp.Expr:
        def write_out(node: exp.Expr) -> exp.Expr:
            if not isinstance(node, exp.Column):
                return node
            if node.table == RECORD:
                return self.field(node.name)
            if node.table == PARAMS:
                return mark(node, params[node.name].type)
            return node if node.table == ACTOR else self._source_column(node, rule.tree)

        def member(test: exp.In, name: str, index: int) -> exp.Expr:
            return self._input(Input(ACTOR, name, index, kind_of(test.this)))

        tree = self._coerce(exp.paren(rule.tree).transform(write_out, copy=False), is_test=True)
        tree = list_members(tree, lengths, member)
        fits = []
        for column in list(tree.find_all(exp.Column)):
            if column.table in (PARAMS, ACTOR) and IN_SOURCE not in column.meta:
                wanted = Input(column.table, column.name, None, _kind_called_for(column))
                if column.find_ancestor(*_HIDE_NULL):
                    # There, a value of the wrong type would pass for one that was left out.
                    fits.append(self._input(wanted._replace(is_fit_test=True)).eq(1))
                column.replace(self._input(wanted))
        return exp.paren(exp.case().when(exp.and_(*fits), tree)) if fits else tree

    def _input(self, wanted: Input) -> exp.Expr:
        name = f"input{len(self.inputs)}"
        self.inputs[name] = wanted
        return slot(name, "integer" if wanted.is_fit_test else wanted.kind)

    def _property(self, prop: Property) -> exp.Expr:
        if prop.column:
            return self.column(prop.column, prop)
        node = exp.paren(self._inline(prop.expression, prop), copy=False)
        kind = self._kind(prop.name, prop)
        may_be_text = self._may_be_text(prop.name, prop.type) and not coercing.is_computed(node)
        coercing.mark_text(node, prop.type if may_be_text else None)
        # "string" is also what a type says when its author gave it no thought.
        return mark(node, (kind_of(node) or kind) if kind == "string" else kind)

    def _inline(self, expression: Expression, owner: Property | None) -> exp.Expr:
        def write_out(node: exp.Expr) -> exp.Expr:
            if not isinstance(node, exp.Column):
                return node
            if prop := named_property(node, self.object.properties, owner):
                return self._property(prop)
            return self._source_column(node, expression.tree)

        tree = exp.paren(expression.tree).transform(write_out, copy=False)
        tree = self._coerce(tree, is_test=owner is None)
        for window in list(tree.find_all(exp.Window)):
            if not window.find_ancestor(exp.Select):
                name = self._windows.setdefault(window.copy(), f"_window{len(self._windows)}")
                window.replace(exp.column(name, ROW))
        return tree.this.pop()

    def _source_column(self, node: exp.Column, whole: exp.Expr) -> exp.Expr:
        prefix = node.table.lower()
        inner = {table.alias_or_name.lower() for table in whole.find_all(exp.Table, exp.Subquery)}
        own_names = {"t", self.object.table_parts[-1].lower()} - inner
        if prefix in own_names or not (prefix or node.find_ancestor(exp.Select)):
            return self.column(node.name)
        node.meta[IN_SOURCE] = True
        return node

    def _coerce(self, tree: exp.Expr, *, is_test: bool) -> exp.Expr:
        tree = coercing.coerce(tree, self._from_text, is_test=is_test)
        for number in reversed(coercing.ordered_numbers(tree)):
            number.replace(self.warehouse.only_number(number.copy()))
        if not self.warehouse.has_text_moments:
            coercing.localise_moments(tree, self.warehouse.project.zone)
        return tree

    def _may_be_text(self, entry: str, declared: str) -> bool:
        real, warehouse = self.types.get(entry, ColumnType(None)).kind, self.warehouse
        if real == "string":
            return not (declared in TEMPORAL and warehouse.has_text_moments)
        # A warehouse that would refuse to take text for a number needs no such care.
        is_unsure = bool(self.types) and warehouse.converts_silently and real in (None, "boolean")
        return is_unsure and declared in ("boolean", *NUMBERS)

    def _from_text(self, node: exp.Expr, kind: str) -> exp.Expr:
        """NULL where the text does not spell a `kind`."""
        if kind == "boolean":
            word = call("LOWER", exp.cast(node, "text"))
            read: exp.Expr = (
                exp.case()
                .when(word.isin(*values.TRUE_WORDS), exp.true())
                .when(word.isin(*values.FALSE_WORDS), exp.false())
            )
            if self.warehouse.converts_silently:  # It may be a number after all, such as -1.
                read.set("default", self._from_text(node.copy(), "decimal").neq(0))
        elif kind in NUMBERS:
            read = self.warehouse.number_in(node, for_view=self.for_view)
        else:
            read = exp.Cast(this=self.warehouse.moment_in(node), to=exp.DataType.build(kind))
        return coercing.mark_text(mark(exp.paren(read, copy=False), kind), None)

    def _kind(self, name: str, prop: Property | None) -> str | None:
        real = self.types.get(name, ColumnType(None)).kind
        declared = prop.type if prop else None
        # Booleans and moments are often stored as numbers and text.
        if real is None or declared in ("boolean", *TEMPORAL):
            return declared
        return {"float": "decimal", "other": "string"}.get(real, real)


def source_columns(piece: exp.Expr) -> set[str]:
    columns = piece.find_all(exp.Column)
    return {c.name for c in columns if c.table == ROW and c.this.args.get("quoted")}


def key_name(column: str) -> str:
    """Where `Builder.types` keeps a source column, apart from the properties."""
    return f"column {column}"


def _kind_called_for(word: exp.Expr) -> str | None:
    place = word
    while isinstance(place.parent, CHOICES):
        place = place.parent
    parent, own = place.parent, kind_of(word)
    if isinstance(parent, COMPARISONS):
        others = [other for other in parent.iter_expressions() if other is not place]
        if own in TEMPORAL or (own and all(other.is_string for other in others)):
            return own
        is_order = not isinstance(parent, exp.EQ | exp.NEQ | exp.In)
        return first_kind(others) or own or ("decimal" if is_order else None)
    if own:
        return own
    if isinstance(parent, ARITHMETIC):
        return "timestamp" if kind_of(parent) == "timestamp" else "decimal"
    if isinstance(parent, _TEXTUAL):
        return "string"
    is_test = isinstance(parent, exp.If) and place.arg_key == "this"
    if parent is None or is_test or isinstance(parent, exp.Connector | exp.Not):
        return "boolean"
    return kind_of(place)
