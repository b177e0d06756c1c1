"""What each expression reads, once the properties that it names are written out."""

from collections.abc import Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from ontologiq.expressions import MAX_DEPTH, MAX_PARTS, Expression, in_subquery
from ontologiq.model import Property, Spot
from ontologiq.names import named_property
from secondkey_common.problems import Problem

EVERYTHING = "*"


@dataclass(frozen=True, slots=True)
class Reads:
    properties: frozenset[str] = frozenset()  # Named directly.
    own_columns: frozenset[str] = frozenset()  # Named directly.
    own_lookups: frozenset[tuple[str, str]] = frozenset()
    columns: frozenset[str] = frozenset()
    lookups: frozenset[tuple[str, str]] = frozenset()
    parts: int = 1
    depth: int = 1


class Lineage:
    """Sizes are added up, never written out, so a chain that doubles each time costs nothing."""

    def __init__(
        self, table: str, properties: Mapping[str, Property], problems: list[Problem]
    ) -> None:
        self.table = table
        self.properties = properties
        self.problems = problems
        self.reads: dict[str, Reads] = {}  # Each property comes after those that it names.
        for name in self._in_order():
            prop = properties[name]
            self.reads[name] = self.trace(prop.expression, prop.spot, prop)

    def trace(self, expression: Expression, spot: Spot, owner: Property | None = None) -> Reads:
        named = self._named(expression, owner)
        columns: set[str] = set()
        lookups: set[tuple[str, str]] = set()
        if owner and owner.column:
            columns.add(owner.column)
        else:
            self._find_columns(expression, owner, columns, lookups)
        inner = [self.reads.get(name, Reads()) for name in named]
        parts = expression.parts + sum(reads.parts for reads in inner)
        depth = expression.depth + max((reads.depth for reads in inner), default=0)
        if not self.fits(parts, depth, spot):
            return Reads()
        return Reads(
            frozenset(named),
            frozenset(columns),
            frozenset(lookups),
            frozenset(columns).union(*(reads.columns for reads in inner)),
            frozenset(lookups).union(*(reads.lookups for reads in inner)),
            parts,
            depth,
        )

    def fits(self, parts: int, depth: int, spot: Spot) -> bool:
        if parts <= MAX_PARTS and depth <= MAX_DEPTH:
            return True
        size = f"has over {MAX_PARTS:,} parts" if parts > MAX_PARTS else f"is over {MAX_DEPTH} deep"
        cause = f"with the properties that it names written out, this expression {size}"
        self.problems.append(spot.problem(cause, "work part of it out in a view."))
        return False

    def _named(self, expression: Expression, owner: Property | None) -> list[str]:
        found = (named_property(column, self.properties, owner) for column in expression.columns)
        return [prop.name for prop in found if prop]

    def _find_columns(
        self,
        expression: Expression,
        owner: Property | None,
        columns: set[str],
        lookups: set[tuple[str, str]],
    ) -> None:
        # Without the schema we cannot tell whose a word in a subquery is, so it counts for all.
        tables = list(expression.tree.find_all(exp.Table))
        names = {".".join(part.name for part in table.parts) for table in tables}
        others = {table.alias_or_name.lower() for table in tables}
        rows = others | {"t", self.table.split(".")[-1].lower()}
        for column in expression.columns:
            if named_property(column, self.properties, owner):
                continue
            name, prefix = column.name, column.parts[0].name
            if column.table and prefix.lower() not in rows:
                columns.add(prefix)  # A field of a struct column.
            if in_subquery(column):
                whole_row = not column.table and name.lower() in others
                lookups.update((table, EVERYTHING if whole_row else name) for table in names)
            if column.table.lower() not in others:
                columns.add(name)
        for star in expression.tree.find_all(exp.Star, exp.Columns):
            if not isinstance(star.parent, exp.Count) and not star.find_ancestor(exp.Exists):
                lookups.update((table, EVERYTHING) for table in names or {self.table})

    def _in_order(self) -> list[str]:
        needs = {name: self._named(p.expression, p) for name, p in self.properties.items()}
        try:
            return list(TopologicalSorter(needs).static_order())
        except CycleError as error:
            circle = error.args[1][::-1]
            cause = f"properties refer to each other in a circle: {' -> '.join(circle[:20])}"
            fix = "have one of them read a source column instead."
            self.problems.append(self.properties[circle[0]].spot.problem(cause, fix))
            return list(needs)
