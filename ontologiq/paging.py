"""Pages of rows: filters, order and cursors. A page costs the same wherever it starts."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from sqlglot import exp

from ontologiq import cursors
from ontologiq.access import View
from ontologiq.arguments import MAX_LIMIT, Filter, Sort
from ontologiq.calls import Page
from ontologiq.cursors import Position
from ontologiq.errors import invalid
from ontologiq.model import NUMBERS
from ontologiq.source import Rows, Scope, Source
from ontologiq.sql import Builder, key_name, slot

SORTED_CHARACTERS = 200  # Longer text would make the cursor as long.
REMEMBERED_PAGES = 1024

_TESTS: dict[str, type[exp.Expr]] = {
    "eq": exp.EQ,
    "ne": exp.NEQ,
    "lt": exp.LT,
    "lte": exp.LTE,
    "gt": exp.GT,
    "gte": exp.GTE,
}
_RANGED = ("integer", "string", "date")
_PATTERNS = {"contains": "%{}%", "starts_with": "{}%"}
_LIKE_ESCAPES = str.maketrans({"!": "!!", "%": "!%", "_": "!_"})
JOINED = "joined"  # The operator of the filter that a traversal adds; its field is a column.


class _Key(NamedTuple):
    node: exp.Expr
    descending: bool
    nulls_first: bool


class Listing:
    """The rows that one view, filter and order select."""

    def __init__(self, source: Source, view: View, page: Page, scope: Scope) -> None:
        self.source = source
        self.view = view
        self.page = page
        self.scope = scope
        self.lengths = scope.lengths(view.row_rules)
        sorted_by = [term.field for term in page.sort]
        identity = source.object.identity
        self.order = (*page.sort, *(Sort(c, False) for c in identity if c not in sorted_by))
        self.bound = {
            f"filter{index}_{position}": self._operand(test, operand)
            for index, test in enumerate(page.filters)
            for position, operand in enumerate(test.operands)
        }
        tests = tuple((test.field, test.operator, len(test.operands)) for test in page.filters)
        self.shape = (view, tests, self.lengths)

    def read(self) -> tuple[Rows, str | None]:
        """The page's rows, and the cursor for the next page if there is one."""
        limit = self.page.limit
        listing = (self.source.object.name, self.page.filters, self.page.sort)
        start = None
        if self.page.cursor is not None:
            start = cursors.decode(self.page.cursor, listing, len(self.order))
        rows = self._fetch_near(start, limit + 1)
        nulls_to_come = start and start.key[0] is not None and not self._nulls_first(self.order[0])
        if nulls_to_come and len(rows) <= limit:
            # Asked for apart, because `key >= x OR key IS NULL` would not use an index.
            rows = [*rows, *self._fetch(None, limit + 1 - len(rows), only_nulls=True)]
        if len(rows) <= limit:
            return rows, None
        key = self._key_of(rows[limit])
        ties = len(list(takewhile(lambda row: self._key_of(row) == key, rows[limit - 1 :: -1])))
        # Back at the same key, the whole page tied, if only by the column's collation.
        skip = start.skip + limit if start and start.key == key else ties
        return rows[:limit], cursors.encode(Position(key, skip), listing)

    def total(self) -> int:
        def build(sql: Builder) -> exp.Expr:
            return sql.query([exp.Count(this=exp.Star())], self._tests(sql))

        return self.source.fetch(("total", self.shape), build, self.bound, self.scope)[0][0]

    def _key_of(self, row: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(row[-len(self.order) :] if self.page.sort else row[: len(self.order)])

    def _nulls_first(self, term: Sort) -> bool:
        """For a key column, as its index has it, so that the index serves every page."""
        is_key = term.field in self.source.object.identity
        return is_key and self.source.warehouse.nulls_first != term.descending

    def _fetch_near(self, start: Position | None, limit: int) -> Rows:
        """Spare a column store its scan, by first looking no further than this page last went.

        The rows up to any key are a prefix of the listing, so if they fill the page, it is right.
        """
        source = self.source
        if source.warehouse.has_ordered_indexes or self.page.sort or self.view.row_rules:
            return self._fetch(start, limit)
        page = hash((self.page.filters, self.page.cursor, limit))
        end = source.page_ends.get(page)
        # With more than any page as its limit, DuckDB reads these few rows once and not twice.
        rows = [] if end is None else self._fetch(start, 2 * MAX_LIMIT, end=end)[:limit]
        if len(rows) < limit:
            source.page_ends.pop(page, None)
            rows = self._fetch(start, limit)
        if len(rows) == limit and source.types[key_name(self.order[0].field)].kind in _RANGED:
            if len(source.page_ends) >= REMEMBERED_PAGES:
                source.page_ends.clear()
            source.page_ends[page] = rows[-1][0]
        return rows

    def _fetch(
        self, start: Position | None, limit: int, *, end: Any = None, only_nulls: bool = False
    ) -> Rows:
        nulls = tuple(value is None for value in start.key) if start else None
        skips = bool(start and start.skip)

        def build(sql: Builder) -> exp.Expr:
            keys = [self._key(sql, term) for term in self.order]
            query = sql.query([sql.field(name) for name in self.view.fields], self._tests(sql))
            if self.page.sort:
                query.select(*(key.node.copy() for key in keys), copy=False)
            if end is not None:
                query.where(keys[0].node <= slot("end"), copy=False)
            if only_nulls:
                query.where(_is_null(keys[0].node), copy=False)
            elif nulls:
                query.where(_from(keys, nulls), copy=False)
            order = [
                exp.Ordered(this=key.node, desc=key.descending or None, nulls_first=key.nulls_first)
                for key in keys
            ]
            query.order_by(*order, copy=False).limit(slot("limit"), copy=False)
            return query.offset(slot("skip"), copy=False) if skips else query

        bound = self.bound | {"limit": limit, "end": end}
        if start:
            bound |= {f"from{index}": value for index, value in enumerate(start.key)}
            bound["skip"] = start.skip
        shape = (self.shape, self.page.sort, nulls, skips, end is None, only_nulls)
        return self.source.fetch(shape, build, bound, self.scope)

    def _key(self, sql: Builder, term: Sort) -> _Key:
        obj, warehouse = self.source.object, self.source.warehouse
        if term.field in obj.identity:
            node = sql.column(term.field)
            if self.source.types[key_name(term.field)].is_enum:
                node = exp.cast(node, "text")
            return _Key(node, term.descending, self._nulls_first(term))
        node, kind = sql.typed(term.field), self._kind(term.field)
        if kind == "string":
            first, length = exp.Literal.number(1), exp.Literal.number(SORTED_CHARACTERS)
            node = exp.Substring(this=node, start=first, length=length)
        elif kind in ("decimal", "integer") and self.source.types[term.field].kind == "float":
            node = exp.cast(node, "double")  # A 4-byte float does not come back as it went out.
        return _Key(warehouse.sortable(sql.translate(node), kind), term.descending, False)

    def _kind(self, name: str) -> str:
        obj = self.source.object
        if name in obj.identity:
            return self.source.key_kind(name)
        return obj.properties[name].type if name in obj.properties else "string"

    def _operand(self, test: Filter, operand: Any) -> Any:
        if test.operator in _PATTERNS:
            if self._kind(test.field) != "string":
                raise invalid(f"{test.field} is not text, so it does not take {test.operator}.")
            return _PATTERNS[test.operator].format(operand.translate(_LIKE_ESCAPES))
        if test.operator != JOINED and test.field in self.source.object.identity:
            return self.source.key_value(test.field, operand)
        return operand

    def _tests(self, sql: Builder) -> list[exp.Expr]:
        tests = [self._test(sql, index, test) for index, test in enumerate(self.page.filters)]
        return tests + sql.visible(self.view.row_rules, self.lengths)

    def _test(self, sql: Builder, index: int, test: Filter) -> exp.Expr:
        operator = test.operator
        if operator == JOINED:
            kind = self.source.key_kind(test.field)
            return sql.key(test.field).eq(slot(f"filter{index}_0", kind))
        node, kind = sql.typed(test.field), self._kind(test.field)
        slots = [slot(f"filter{index}_{n}", kind) for n in range(len(test.operands))]
        if operator in _PATTERNS:
            like = exp.Like(this=exp.Lower(this=node), expression=exp.Lower(this=slots[0]))
            return exp.Escape(this=like, expression=exp.Literal.string("!"))
        if not slots:
            return _is_null(node) if operator == "is_null" else _is_null(node).not_()
        if operator in ("lt", "lte", "gt", "gte") and kind == "string":
            node = self.source.warehouse.sortable(node, kind)
        if operator in _TESTS:
            compared = _TESTS[operator](this=node.copy(), expression=slots[0])
        else:
            compared = exp.In(this=node.copy(), expressions=slots)
            compared = compared if operator == "in" else compared.not_()
        if operator in ("gt", "gte") and kind in NUMBERS:
            number = self.source.warehouse.only_number(node)
            if number is not node:  # Beside the plain test, which keeps an index in use.
                compared = exp.and_(compared, _is_null(number).not_())
        # To an agent, "not north" takes in the rows that have no region.
        return exp.or_(compared, _is_null(node)) if operator in ("ne", "not_in") else compared


def _is_null(node: exp.Expr) -> exp.Expr:
    return exp.Is(this=node.copy(), expression=exp.Null())


def _from(keys: list[_Key], nulls: tuple[bool, ...], index: int = 0) -> exp.Expr:
    """True of the rows at or after the cursor; for the first key, short of a tail of NULLs."""
    key, last = keys[index], index == len(keys) - 1
    node, value = key.node, slot(f"from{index}")
    if nulls[index]:
        here = _is_null(node) if last else exp.and_(_is_null(node), _from(keys, nulls, index + 1))
        return exp.or_(here, _is_null(node).not_()) if key.nulls_first else here
    reached: exp.Expr = node <= value if key.descending else node >= value
    if not last:
        passed = node < value if key.descending else node > value
        reached = exp.and_(reached, exp.or_(passed, _from(keys, nulls, index + 1)))
    return exp.or_(reached, _is_null(node)) if index and not key.nulls_first else reached
