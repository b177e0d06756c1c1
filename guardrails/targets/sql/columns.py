"""Which table's column each name in a statement means."""

from sqlglot import exp

from guardrails.targets.model import READ, WRITE, Span
from guardrails.targets.sql.findings import Findings
from guardrails.targets.sql.scopes import Scope, Source, span_of
from guardrails.wordlists import word_set

# PostgreSQL reads `c.to_json` as `to_json(c)`.
_ROW_FUNCTIONS = word_set(
    "to_json to_jsonb row_to_json json_agg jsonb_agg array_agg hstore concat record_out"
)


class Columns:
    findings: Findings

    def star(self, scope: Scope, span: Span | None, sure: bool = True) -> None:
        for source in scope.sources:
            if source.name:
                self.findings.every_column(source.name, READ, span or source.span, sure)

    def column(self, node: exp.Expr, scope: Scope, access: str) -> None:
        this = node.args["this"]
        span = span_of(this)
        if not node.args.get("table"):
            self._unqualified(this.name.lower(), node, scope, access, span)
            return
        parts = [part.name.lower() for part in node.parts]  # type: ignore[attr-defined]
        if type(this) is exp.Parameter:  # Snowflake's `c.$3`.
            self.columns_of(scope.find(parts[0]), "*", access, span, False)
        if parts[-1] == "nextval":
            self.findings.table(tuple(parts[:-1]), WRITE, span)
        # The qualifier may be a schema, a table, or a column that holds a structure.
        matched = False
        for position in range(len(parts) - 1):
            if sources := scope.find(parts[position]):
                column = "*" if parts[position + 1] in _ROW_FUNCTIONS else parts[position + 1]
                self.columns_of(sources, column, access, span, len(sources) == 1 or column == "*")
                matched = True
        if not matched and parts[0] != "excluded":
            self.columns_of(scope.find(parts[-1]), "*", access, span, False)  # `schema.table`
            self._unqualified(parts[0], node, scope, access, span)
            # Some databases accept a table's own name where it has an alias.
            named = [each for each in scope.sources if each.name and each.name[-1] == parts[-2]]
            self.columns_of(named, parts[-1], access, span, True)

    def _unqualified(
        self, name: str, node: exp.Expr, scope: Scope, access: str, span: Span | None
    ) -> None:
        is_alias = name in scope.aliases
        if (
            is_alias
            and type(node.parent) is exp.Ordered
            and type(node.parent.parent) is exp.Order
            and isinstance(node.parent.parent.parent, exp.Select)
        ):
            return
        sure = not is_alias
        current: Scope | None = scope
        while current:
            if sources := current.sources:
                self.columns_of(sources, name, access, span, sure and len(sources) == 1)
                if name in current.named:  # A whole row, as in `to_json(c)`.
                    self.columns_of(current.named[name], "*", access, span, not is_alias)
                sure = (
                    False  # The nearest table may lack the column, and then an outer one's is read.
                )
            current = current.outer if access == READ else None

    def perhaps_column(self, name: str, scope: Scope, span: Span | None) -> None:
        current: Scope | None = scope
        while current:
            self.columns_of(current.sources, name, READ, span, False)
            current = current.outer

    def columns_of(
        self, sources: list[Source], column: str, access: str, span: Span | None, sure: bool
    ) -> None:
        for source in sources:
            for table in (source.name,) if source.name else source.tables if access != READ else ():
                self.findings.name("column", (*table, column), access, span, sure)
