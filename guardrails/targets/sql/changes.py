"""Statements that write or delete, and the choice of reader for each kind of tree."""

import re
from collections.abc import Callable
from typing import Any

from sqlglot import Dialect, exp
from sqlglot.dialects.dialect import NormalizationStrategy

from guardrails.targets.model import DELETE, READ, UNKNOWN, WRITE, Span
from guardrails.targets.sql.findings import Findings, NotUnderstood
from guardrails.targets.sql.queries import Queries
from guardrails.targets.sql.scopes import Scope, Source, name_of, span_of

_CONTAINERS = ("SCHEMA", "DATABASE", "CATALOG", "NAMESPACE")
_RELATIONS = ("TABLE", "VIEW", "SEQUENCE", "MATERIALIZED VIEW")
_WITHOUT_CHANGES = (
    exp.Query,
    exp.Values,
    exp.Summarize,
    exp.Pivot,
    exp.Set,
    exp.Declare,
    exp.Detach,
)
_is_place = re.compile(r"(?:\w+:/)?/\S+").fullmatch
_STREAMS = ("STDIN", "STDOUT", "PSTDIN", "PSTDOUT")


def read_tree(tree: exp.Expr, findings: Findings, dialect: Dialect, span: Span) -> None:
    if type(tree) not in _READERS and not isinstance(tree, _WITHOUT_CHANGES):
        raise NotUnderstood
    Changes(
        findings, dialect.normalization_strategy is NormalizationStrategy.UPPERCASE, span
    ).statement(tree, None)


class Changes(Queries):
    def statement(self, node: exp.Expr, outer: Scope | None) -> None:
        reader = _READERS.get(type(node))
        if reader is None:
            if isinstance(node, exp.DML | exp.DDL) and not isinstance(node, exp.Query):
                raise NotUnderstood
            super().statement(node, outer)
            return
        scope = Scope(outer)
        if node.args.get("with_"):
            self.ctes(node.args["with_"], scope)
        reader(self, node, scope)

    def _changed(self, node: exp.Expr, scope: Scope, access: str) -> Source:
        """The table that a statement names as the one it changes."""
        table = node.this if isinstance(node, exp.Schema) else node
        position = len(scope.sources)
        pending = self.source(table, scope, None)
        source = scope.sources[position]
        if not source.tables and not isinstance(table.this, exp.Parameter):
            raise NotUnderstood
        self.change(source, access)
        self.expressions(pending, scope)
        return source

    def _filled(self, node: exp.Expr, source: Source, access: str) -> None:
        """The columns in `table (a, b)`, or all of them."""
        listed = node.expressions if isinstance(node, exp.Schema | exp.Tuple) else []
        for column in listed:
            self.columns_of([source], column.name.lower(), access, span_of(column), True)
        if not listed:
            self.columns_of([source], "*", access, source.span, True)

    def _assignments(
        self, assignments: list[exp.Expr], changed: list[Source], scope: Scope
    ) -> None:
        for assignment in assignments:
            if not isinstance(assignment, exp.EQ):
                self.columns_of(changed, "*", WRITE, None, False)
                self.expressions([assignment], scope)
                continue
            for column in assignment.this.find_all(exp.Column):
                sources = scope.find(column.table.lower()) if column.table else []
                name = column.name if sources or not column.table else column.parts[0].name
                for source in sources or changed:
                    if len(sources or changed) == 1:
                        self.change(source, WRITE)
                    else:  # MySQL's `UPDATE a, b SET x = 1` changes whichever table has the column.
                        for table in source.tables:
                            self.findings.name("table", table, WRITE, source.span, sure=False)
                self.columns_of(
                    sources or changed,
                    name.lower(),
                    WRITE,
                    span_of(column.this),
                    len(sources or changed) == 1,
                )
            self.expressions(
                [assignment.expression, list(assignment.this.find_all(exp.Query))], scope
            )

    def _insert(self, node: exp.Expr, scope: Scope) -> None:
        if isinstance(node.this, exp.Directory):
            self.findings.file(node.this.name, WRITE, self.span)
            self.rest(node, scope, ("this", "with_"))
            return
        self.expressions([node.expression], scope)
        source = self._changed(node.this, scope, DELETE if node.args.get("overwrite") else WRITE)
        self._filled(node.this, source, WRITE)
        if conflict := node.args.get("conflict"):
            self._assignments(conflict.expressions, [source], scope)
            self.rest(conflict, scope, ("expressions",))
        self._finish(node, scope, ("expression", "conflict"))

    def _finish(self, node: exp.Expr, scope: Scope, done: tuple[str, ...]) -> None:
        if returning := node.args.get("returning"):
            # What SQL Server and PostgreSQL call the rows before and after the change.
            for alias in ("inserted", "deleted", "old", "new"):
                scope.named.setdefault(alias, scope.sources[:1])
            if into := returning.args.get("into"):
                self.into(into if isinstance(into, exp.Table) else exp.Table(this=into))
        self.rest(node, scope, ("this", "with_", *done))

    def _through_alias(self, table: exp.Expr, scope: Scope) -> list[Source]:
        """What `UPDATE x ... FROM` or `DELETE x FROM` means by `x`, if that is in the FROM."""
        plain = (
            isinstance(table, exp.Table)
            and not table.alias
            and not table.db
            and not table.args.get("joins")
        )
        return scope.named.get(table.name.lower(), []) if plain else []

    def _update(self, node: exp.Expr, scope: Scope) -> None:
        if not node.expressions:
            raise NotUnderstood
        pending: list[Any] = (
            self.source(node.args["from_"].this, scope) if node.args.get("from_") else []
        )
        changed = self._through_alias(node.this, scope)
        if not changed:
            first = len(scope.sources)
            joined = node.this.args.get("joins")
            pending += self.source(node.this, scope, READ if joined else None)
            changed = scope.sources[first:]
        if not any(source.tables for source in changed):
            raise NotUnderstood
        if len(changed) == 1:
            self.change(changed[0], WRITE)
        self._assignments(node.expressions, changed, scope)
        self.expressions(pending, scope)
        self._finish(node, scope, ("expressions", "from_"))

    def _delete(self, node: exp.Expr, scope: Scope) -> None:
        named, using = node.args.get("tables") or [], node.args.get("using") or []
        if named and node.this:
            using = [node.this, *using]
        elif not named:
            named = [node.this]
        pending = [self.source(table, scope) for table in using]
        for table in named:
            joined = [join.this for join in table.args.get("joins") or ()]
            for each in (table, *joined):
                for source in self._through_alias(each, scope) or [
                    self._changed(each, scope, DELETE)
                ]:
                    self.change(source, DELETE)
                    self.columns_of([source], "*", DELETE, source.span, False)
        self.expressions(pending, scope)
        self._finish(node, scope, ("tables", "using"))

    def _merge(self, node: exp.Expr, scope: Scope) -> None:
        source = self._changed(node.this, scope, WRITE)
        self.expressions(self.source(node.args["using"], scope), scope)
        for when in node.args["whens"].expressions:
            action = when.args["then"]
            if isinstance(action, exp.Update):
                assignments = action.args.get("expressions") or [exp.Star()]
                self._assignments(
                    assignments if isinstance(assignments, list) else [assignments], [source], scope
                )
                self.rest(action, scope, ("expressions",))
            elif isinstance(action, exp.Insert):
                self._filled(action.this, source, WRITE)
                self.rest(action, scope, ("this",))
                if not action.expression:  # `INSERT *` and `INSERT ROW` copy every column.
                    self.star(scope, None, sure=False)
            elif "DELETE" in action.name.upper():
                self.change(source, DELETE)
            self.rest(when, scope, ("then",))
        self._finish(node, scope, ("using", "whens"))

    def _multitable_insert(self, node: exp.Expr, scope: Scope) -> None:
        source = node.args["source"]
        if isinstance(source, exp.Table):  # Hive's `FROM t INSERT ... SELECT a`.
            self.expressions(self.source(source, scope), scope)
            self.star(scope, None, sure=False)
        self.rest(node, scope, ())

    def _container(self, table: exp.Expr, access: str) -> None:
        for part in name_of(table):
            self.findings.name("database", (part,), access, self.span)

    def _whole(self, table: exp.Expr, access: str) -> None:
        self.findings.whole_table(
            name_of(table), access, span_of(table.this) if table.this else self.span
        )

    def _drop(self, node: exp.Expr, scope: Scope) -> None:
        kind = str(node.args.get("kind")).upper()
        for table in node.args.get("tables") or [node.this]:
            if kind in _CONTAINERS:
                self._container(table, DELETE)
                self.findings.every_table(DELETE, self.span)
            elif kind in _RELATIONS:
                self._whole(table, DELETE)
            elif kind not in ("INDEX", "FUNCTION", "PROCEDURE", "TRIGGER", "TYPE"):
                raise NotUnderstood
            elif node.args.get("cascade") and kind in ("TYPE", "FUNCTION"):  # Columns go with it.
                self.findings.every_table(DELETE, self.span)
        if on := node.args.get("cluster"):
            self.findings.table(name_of(on.this), WRITE, self.span)

    def _truncate(self, node: exp.Expr, scope: Scope) -> None:
        for table in node.expressions:
            self._whole(table, DELETE)
        if node.args.get("is_database") or str(node.args.get("option")).upper() == "CASCADE":
            self.findings.every_table(DELETE, self.span)

    def _create(self, node: exp.Expr, scope: Scope) -> None:
        kind, made = str(node.args.get("kind")).upper(), node.this
        if kind in _CONTAINERS:
            self._container(made, WRITE)
            if node.args.get("replace") or node.args.get("clone"):
                self.findings.every_table(UNKNOWN, self.span)
        elif kind == "INDEX":
            self._changed(made.args["table"], scope, WRITE)
            self.rest(made, scope, ("this", "table"))
        elif kind in _RELATIONS:
            self.rest(node, scope, ("this", "with_", "clone"))
            self.expressions([made.expressions], scope)
            self._whole(made.this if isinstance(made, exp.Schema) else made, WRITE)
            if copied := node.args.get("clone") or (
                isinstance(node.expression, exp.Table) and node
            ):
                self._whole(copied.expression if copied is node else copied.this, READ)
            for parent in node.find_all(exp.PartitionedOfProperty):
                self._changed(parent.this, scope, WRITE)
            if properties := node.args.get("properties"):
                self._storage(properties)
        elif kind == "FUNCTION" and _is_local_formula(node):
            self.expressions([node.expression], scope)
        elif kind != "TYPE":
            self.findings.unread(f"CREATE {kind}, whose effect is not shown", self.span)

    def _storage(self, properties: exp.Expr) -> None:
        """The tables and files that a new table or view keeps its rows in."""
        for holder in properties.find_all(exp.InheritsProperty, exp.ToTableProperty):
            for table in holder.find_all(exp.Table):
                self._whole(table, WRITE)
        for text in properties.find_all(exp.Literal):
            if isinstance(text.parent, exp.LocationProperty) or _is_place(text.name):
                self.findings.file(text.name, UNKNOWN, self.span)

    def _alter(self, node: exp.Expr, scope: Scope) -> None:
        kind = str(node.args.get("kind")).upper()
        if kind in _CONTAINERS:
            self._container(node.this, WRITE)
            self.findings.every_table(WRITE, self.span)
            return
        if kind not in _RELATIONS:
            raise NotUnderstood
        source = self._changed(node.this, scope, WRITE)
        for action in node.args.get("actions") or ():
            if isinstance(action, exp.AlterRename | exp.SwapTable):
                self._whole(node.this, WRITE)
                self._whole(action.this, WRITE)
            elif isinstance(action, exp.DropPartition):
                self._whole(node.this, DELETE)
            elif isinstance(action, exp.Drop):
                for column in action.find_all(exp.Column):
                    self.columns_of(
                        [source], column.name.lower(), DELETE, span_of(column.this), True
                    )
            else:
                if isinstance(action, exp.ColumnDef | exp.AlterColumn | exp.RenameColumn):
                    self.columns_of([source], action.this.name.lower(), WRITE, self.span, True)
                self.expressions([action], scope)

    def _copy(self, node: exp.Expr, scope: Scope) -> None:
        """PostgreSQL puts the table first; Snowflake's `COPY INTO` puts the destination first."""
        loads = bool(node.args.get("kind"))
        self._copy_end(node.this, scope, WRITE if loads else READ)
        for end in node.args.get("files") or ():
            self._copy_end(end, scope, READ if loads else WRITE)
        if (first := node.find(exp.Table)) and first.name.upper() == "DATABASE":
            raise NotUnderstood

    def _copy_end(self, end: exp.Expr, scope: Scope, access: str) -> None:
        table = end.this if isinstance(end, exp.Schema) else end
        place = table.this if isinstance(table, exp.Table) else table
        if isinstance(end, exp.Query):
            self.statement(end, scope)
        elif isinstance(place, exp.Var) or place.name.upper() == "PROGRAM":
            self.findings.unread("COPY through a program or a stage", self.span)
        elif place.name.upper() in _STREAMS and not place.is_string:
            return
        elif isinstance(place, exp.Literal) or not isinstance(table, exp.Table):
            self.findings.file(place.name, access, span_of(place))
        else:
            self._filled(end, self._changed(end, scope, access), access)

    def _export(self, node: exp.Expr, scope: Scope) -> None:
        options = node.args["options"].expressions
        [uri] = [each.args["value"] for each in options if each.name.lower() == "uri"]
        if not uri.is_string:
            raise NotUnderstood
        self.findings.file(uri.name, WRITE, self.span)
        self.statement(node.this, scope)

    def _attach(self, node: exp.Expr, scope: Scope) -> None:
        file = node.this.unalias()
        if not file.is_string:
            raise NotUnderstood
        # DuckDB takes the kind of database ahead of its place.
        place = re.sub(r"^(?:postgres|mysql|sqlite|duckdb):(?!//)", "", file.name)
        self.findings.file(place, UNKNOWN, span_of(file))

    def _use(self, node: exp.Expr, scope: Scope) -> None:
        if node.this and str(node.args.get("kind")).upper() not in ("ROLE", "WAREHOUSE"):
            self._container(node.this, READ)

    def _grant(self, node: exp.Expr, scope: Scope) -> None:
        if str(node.args.get("kind")).upper() in _CONTAINERS:
            self._container(node.args["securable"], WRITE)
            self.findings.every_table(WRITE, self.span)
        else:
            self._whole(node.args["securable"], WRITE)

    def _comment(self, node: exp.Expr, scope: Scope) -> None:
        name = name_of(node.this)
        self.findings.table(
            name[:-1] if isinstance(node.this, exp.Column) and len(name) > 1 else name,
            WRITE,
            self.span,
        )


def _is_local_formula(function: exp.Expr) -> bool:
    """A temporary function whose body is SQL that has been parsed, not a string of code."""
    body = function.expression
    parsed = body is not None and not isinstance(
        body, exp.Literal | exp.RawString | exp.Heredoc | exp.Block
    )
    return (
        parsed
        and bool(function.find(exp.TemporaryProperty))
        and not function.find(exp.LanguageProperty)
    )


_READERS: dict[type, Callable[[Changes, exp.Expr, Scope], None]] = {
    exp.Insert: Changes._insert,
    exp.MultitableInserts: Changes._multitable_insert,
    exp.Update: Changes._update,
    exp.Delete: Changes._delete,
    exp.Merge: Changes._merge,
    exp.Drop: Changes._drop,
    exp.TruncateTable: Changes._truncate,
    exp.Create: Changes._create,
    exp.Alter: Changes._alter,
    exp.Copy: Changes._copy,
    exp.Export: Changes._export,
    exp.Attach: Changes._attach,
    exp.Use: Changes._use,
    exp.Grant: Changes._grant,
    exp.Revoke: Changes._grant,
    exp.Comment: Changes._comment,
}
