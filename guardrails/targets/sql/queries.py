"""Queries: which table each name means, scope by scope, and which of its columns are read."""

import re
from typing import Any

from sqlglot import exp

from guardrails.targets.model import READ, WRITE, Span
from guardrails.targets.sql import functions
from guardrails.targets.sql.columns import Columns
from guardrails.targets.sql.findings import Findings, Name, NotUnderstood
from guardrails.targets.sql.scopes import Scope, Source, name_of, span_of
from guardrails.wordlists import word_set

_is_file = re.compile(
    r".*[/\\].*|.+\.(?:csv|tsv|parquet|json|jsonl|ndjson|xlsx|txt|gz|zst)", re.S
).fullmatch
_LOCK_HINTS = frozenset({"UPDLOCK", "XLOCK", "TABLOCKX", "HOLDLOCK"})
# SQL Server needs no semicolon: sqlglot takes the DELETE of `SELECT 1 DELETE FROM t` for an alias.
_STATEMENT_WORDS = word_set(
    "delete update insert drop truncate merge exec execute alter create shutdown"
)
_LEAVES = frozenset({exp.Identifier, exp.Literal, exp.DataType, exp.Var, exp.Null, exp.Boolean})


class Queries(Columns):
    def __init__(self, findings: Findings, folds_upper: bool, span: Span) -> None:
        self.findings = findings
        self.span = span
        self.seen: list[Name] = []  # Every table so far, to tell which lie inside a subquery.
        self._folds_upper = folds_upper

    def statement(self, node: exp.Expr, outer: Scope | None) -> None:
        """A query. The subclass adds the statements that change things."""
        scope = Scope(outer)
        args, start = node.args, len(self.seen)
        if args.get("with_"):
            self.ctes(args["with_"], scope)
        if isinstance(node, exp.Select):
            self._select(node, scope)
            if clause := args.get("with_"):  # ClickHouse's `WITH a + 1 AS b` sees the FROM.
                self.expressions(
                    [c.this for c in clause.expressions if c.args.get("scalar")], scope
                )
        elif isinstance(node, exp.SetOperation):
            self._set_operation(node, scope)
        elif isinstance(node, exp.Summarize | exp.Pivot):
            self.expressions(self.source(node.this, scope), scope)
            self.star(scope, None)
            self.rest(node, scope, ("this", "with_"))
        else:
            self.rest(node, scope, ("with_",))
        if args.get("locks") and not isinstance(node, exp.Select):  # `(SELECT ...) FOR UPDATE`
            self.change(Source(None, self.seen[start:], self.span), WRITE)

    def rest(self, node: exp.Expr, scope: Scope, done: tuple[str, ...]) -> None:
        self.expressions(
            [value for key, value in node.args.items() if value and key not in done], scope
        )

    def _cte_key(self, name: exp.Expr) -> str:
        """Quoted names keep their case, so `"Orders"` does not hide the table `orders`."""
        text = name.name
        return (
            text if name.args.get("quoted") else text.upper() if self._folds_upper else text.lower()
        )

    def ctes(self, clause: exp.Expr, scope: Scope) -> None:
        scope.ctes = dict(scope.ctes)
        for cte in clause.expressions:
            key, body, start = self._cte_key(cte.args["alias"].this), cte.this, len(self.seen)
            if (
                isinstance(body, exp.SetOperation)
                and clause.args.get("recursive")
                and not body.args.get("with_")
            ):
                self.expressions([body.this], scope)  # The first part cannot refer to the CTE.
                scope.ctes[key] = []
                self.rest(body, scope, ("this",))
            else:
                self.expressions([body], scope)
            scope.ctes[key] = self.seen[start:]

    def _set_operation(self, node: exp.Expr, scope: Scope) -> None:
        parts = []
        while True:  # A long UNION is nested to the left, too deep to follow by recursion.
            parts += [
                value for key, value in node.args.items() if value and key not in ("this", "with_")
            ]
            node = node.this
            if not isinstance(node, exp.SetOperation) or node.args.get("with_"):
                break
        self.expressions([*parts, node], scope)

    def _select(self, node: exp.Select, scope: Scope) -> None:
        args = node.args
        pending = self.source(args["from_"].this, scope) if args.get("from_") else []
        for join in args.get("joins") or ():
            pending += self.join(join, scope)
        selected = node.expressions
        if type(node.parent) is exp.Exists:
            selected = [each for each in selected if type(each) is not exp.Star]
        if not selected and not node.expressions:
            raise NotUnderstood
        later: list[Any] = []
        for key, value in args.items():
            if value and key not in _SELECT_PARTS:
                (later if key in ("order", "group", "having", "qualify") else pending).append(value)
        self.expressions([pending, selected], scope)
        if later:
            scope.aliases = {each.alias.lower() for each in selected if type(each) is exp.Alias}
            self.expressions(later, scope)
        for lock in args.get("locks") or ():
            named = [
                source for table in lock.expressions for source in scope.find(table.name.lower())
            ]
            for source in named or scope.sources:
                self.change(source, WRITE)
        if into := args.get("into"):
            self.into(into.this)

    def into(self, table: exp.Expr | None) -> None:
        if isinstance(table, exp.Table) and not isinstance(table.this, exp.Parameter):
            self.findings.whole_table(name_of(table), WRITE, span_of(table.this))

    def change(self, source: Source, access: str) -> None:
        """A change made through a subquery or a CTE falls on the tables inside it."""
        for name in source.tables:
            self.findings.table(name, access, source.span)

    def join(self, join: exp.Expr, scope: Scope) -> list[Any]:
        pending = self.source(join.this, scope)
        for key, value in join.args.items():
            if key == "using" and value:
                for column in value:
                    self.columns_of(
                        scope.sources,
                        column.name.lower(),
                        READ,
                        span_of(column),
                        len(scope.sources) == 2,
                    )
            elif key == "method" and value == "NATURAL":
                self.star(scope, None, sure=False)
            elif key != "this" and value:
                pending.append(value)
        return pending

    def source(self, node: exp.Expr, scope: Scope, access: str | None = READ) -> list[Any]:
        """Add a FROM item to the scope. Gives the expressions to read once the scope is whole."""
        args = node.args
        alias = self._alias(node)
        pending = [value for key, value in args.items() if value and key not in _SOURCE_PARTS]
        start = len(self.seen)
        if type(node) is exp.Table:
            source = self._table(node, scope, access, pending)
            alias = alias or node.name.lower()
        elif type(node) is exp.Subquery and isinstance(
            node.unnest(), exp.Table
        ):  # `(a JOIN b) AS c`
            first = len(scope.sources)
            pending += self.source(node.this, scope)
            scope.named.setdefault(alias, []).extend(scope.sources[first:])
            return pending + [
                each for join in args.get("joins") or () for each in self.join(join, scope)
            ]
        else:
            if type(node) is exp.TableFromRows and not isinstance(node.this, exp.Func):
                self._named_by(node.this)
            self.expressions(
                [args.get("this")], scope.beside() if type(node) is exp.Subquery else scope
            )
            source = Source(None, self.seen[start:])
        scope.add(alias, source)
        renames = args.get("alias") and args["alias"].args.get("columns")
        if source.name and (renames or args.get("pivots")) and access:
            self.findings.every_column(source.name, READ, source.span, sure=False)
        for join in args.get("joins") or ():
            pending += self.join(join, scope)
        return pending

    def _alias(self, node: exp.Expr) -> str:
        alias = node.args.get("alias")
        name = alias.this if isinstance(alias, exp.TableAlias) else alias
        if not isinstance(name, exp.Identifier):
            return ""
        if (text := name.this.lower()) in _STATEMENT_WORDS and not name.quoted:
            raise NotUnderstood
        return text

    def _table(
        self, table: exp.Table, scope: Scope, access: str | None, pending: list[Any]
    ) -> Source:
        """`access` is None for the table that a statement changes, which its caller records."""
        this = table.this
        if isinstance(this, exp.DynamicIdentifier):
            return self._named_by(this.this)
        if isinstance(this, exp.Var):
            self.findings.unread("a stage, whose place is not shown", self.span)
        if not isinstance(this, exp.Identifier | exp.Dot) or (
            type(this) is exp.Dot and this.find(exp.Func)
        ):
            if isinstance(this, exp.Literal):
                self.findings.file(this.name, READ, span_of(this))
            elif this:
                # Arguments name tables where there is no table for them to be columns of.
                lateral = scope.sources or (scope.outer and scope.outer.sources)
                if not lateral or functions.takes_a_table(this):
                    for each in this.expressions:
                        if type(each) is exp.Column:
                            self.findings.whole_table(name_of(each), READ, span_of(each.this))
            pending.append(this)
            return Source(None, [])
        span = span_of(this)
        through = (
            scope.ctes.get(self._cte_key(this)) if scope.ctes and not table.args.get("db") else None
        )
        if through is not None and access:
            self.seen += through[:64]
            return Source(None, through, span)
        if this.args.get("quoted") and _is_file(this.name):
            self.findings.file(this.name, READ, span)
            if not table.args.get("db"):  # Spark puts the file's format there.
                return Source(None, [])
        name = name_of(table)
        if len(name) > 1:  # BigQuery's `FROM orders o, o.items`.
            self.columns_of(scope.find(name[0]), name[1], READ, span, False)
        self.seen.append(name)
        if access:
            self.findings.table(name, access, span)
        for hint in table.args.get("hints") or ():
            if any(each.name.upper() in _LOCK_HINTS for each in hint.expressions):
                self.findings.table(name, WRITE, span)
        return Source(name, [name, *(through or ())], span)

    def _named_by(self, text: exp.Expr) -> Source:
        """Snowflake's `IDENTIFIER('t')` and `TABLE('t')`."""
        if not text.is_string:
            self.findings.unread("a table whose name is not shown", self.span)
            return Source(None, [])
        name = tuple(text.name.lower().replace('"', "").split("."))
        self.findings.whole_table(name, READ, span_of(text))
        return Source(name, [name], span_of(text))

    def expressions(self, pending: list[Any], scope: Scope) -> None:
        """`pending` holds nodes, lists of them and plain values; it is used up."""
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is exp.Column:
                self.column(node, scope, READ)
            elif kind is list:
                pending += node[::-1]
            elif kind in _LEAVES or not isinstance(node, exp.Expr):
                continue
            elif kind in _SPECIAL:
                pending += self._special(node, scope)
            elif isinstance(node, _STATEMENTS):
                self.statement(node, scope)
            else:
                if isinstance(node, exp.Func):
                    functions.read_function(node, self.findings, self.span)
                pending += node.args.values()

    def _special(self, node: exp.Expr, scope: Scope) -> list[Any]:
        if isinstance(node, exp.Alias):
            self._alias(node)
        elif isinstance(node, exp.Count):
            return (
                []
                if type(node.this) is exp.Star and not node.expressions
                else list(node.args.values())
            )
        elif isinstance(node, exp.Table):
            inner = Scope(scope)
            self.expressions(self.source(node, inner), inner)
            if isinstance(node.parent, exp.TableArgument):
                self.star(inner, None, sure=False)
            return []
        elif isinstance(node, exp.Lambda | exp.Dot | exp.TimestampTrunc):
            for name in functions.disguised_columns(node):
                self.perhaps_column(name.name.lower(), scope, span_of(name))
            if isinstance(node, exp.Dot) and isinstance(node.expression, exp.Func):  # `c.to_json()`
                self.columns_of(scope.find(node.this.name.lower()), "*", READ, self.span, False)
        elif isinstance(node, exp.In):
            if isinstance(
                table := node.args.get("field"), exp.Column
            ):  # SQLite's `x IN some_table`.
                self.findings.whole_table(name_of(table), READ, span_of(table.this))
        elif isinstance(node, exp.NextValueFor):
            self.findings.table(name_of(node.this), WRITE, self.span)
            return []
        elif isinstance(node, exp.Parameter):
            # `$3` is the third column in Snowflake, and a bound value in PostgreSQL.
            selected = isinstance(node.parent, exp.Select | exp.Alias)
            if (
                self._folds_upper
                and node.name.isdigit()
                and (selected or self.findings.dialect_given)
            ):
                self.star(scope, self.span, sure=False)
        elif isinstance(node, exp.Command | exp.QueryTransform):
            raise NotUnderstood
        else:
            self.star(scope, span_of(node), sure=isinstance(node, exp.Star))
        return list(node.args.values())


_SELECT_PARTS = frozenset({"expressions", "from_", "joins", "with_", "locks", "into"})
_SOURCE_PARTS = frozenset({"this", "alias", "db", "catalog", "joins", "hints"})
_SPECIAL = frozenset(
    {
        exp.Alias,
        exp.Count,
        exp.Table,
        exp.In,
        exp.NextValueFor,
        exp.Command,
        exp.QueryTransform,
        exp.Lambda,
        exp.Dot,
        exp.TimestampTrunc,
        exp.Parameter,
        exp.Star,
        exp.Columns,
        exp.PositionalColumn,
    }
)
_STATEMENTS = (exp.Query, exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.TruncateTable, exp.Summarize)
