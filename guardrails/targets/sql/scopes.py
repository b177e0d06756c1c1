"""The names that a part of a statement can see, and the names of tables."""

from sqlglot import exp

from guardrails.targets.model import STAR, Span
from guardrails.targets.sql.findings import Name, NotUnderstood


class Source:
    """Something in a FROM: a table (`name`), or a query made from `tables`."""

    __slots__ = ("name", "span", "tables")

    def __init__(self, name: Name | None, tables: list[Name], span: Span | None = None) -> None:
        self.name = name
        self.tables = tables
        self.span = span


class Scope:
    __slots__ = ("aliases", "ctes", "named", "outer", "sources")

    def __init__(self, outer: "Scope | None") -> None:
        self.outer = outer
        self.ctes: dict[str, list[Name]] = outer.ctes if outer else {}
        self.sources: list[Source] = []
        self.named: dict[str, list[Source]] = {}
        self.aliases: set[str] = set()  # Of the select list, where a clause can refer to them.

    def add(self, alias: str, source: Source) -> None:
        self.sources.append(source)
        self.named.setdefault(alias, []).append(source)

    def find(self, alias: str) -> list[Source]:
        scope: Scope | None = self
        while scope and alias not in scope.named:
            scope = scope.outer
        return scope.named[alias] if scope else []

    def beside(self) -> "Scope":
        """The scope of a subquery in this one's FROM: it sees the CTEs but not its neighbours."""
        scope = Scope(self.outer)
        scope.ctes = self.ctes
        return scope


def span_of(node: exp.Expr) -> Span | None:
    meta = node.meta
    return (meta["start"], meta["end"] + 1) if "start" in meta else None


def name_of(table: exp.Expr) -> Name:
    """`*` is BigQuery's wildcard; a name in backquotes can hold its own dots."""
    args = table.args
    this = args.get("this")
    if (
        type(this) is exp.Identifier
        and not args.get("db")
        and not args.get("catalog")
        and this.this.isidentifier()
    ):
        return (this.this.lower(),)
    parts = [piece for part in table.parts for piece in part.name.lower().split(".")]  # type: ignore[attr-defined]
    # Oracle writes a table in another database as `table@link`.
    name = tuple((part.partition("@")[0] or part).replace("*", STAR) for part in parts if part)
    if not name:
        raise NotUnderstood
    return name
