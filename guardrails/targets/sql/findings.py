"""The targets found in one SQL text, each kept once."""

from guardrails.limits import MAX_TARGETS, Deadline, PastLimit
from guardrails.targets.hosts import host_targets, is_connection_string, is_url
from guardrails.targets.model import Span, Target, unread
from guardrails.targets.names import EVERY_COLUMN, any_table, name_target
from guardrails.targets.paths import plain_path_target

Name = tuple[str, ...]


class NotUnderstood(Exception):
    """A statement parsed into something that cannot be what it means."""


class Findings:
    def __init__(
        self, argument: str, cwd: str | None, deadline: Deadline, dialect_given: bool
    ) -> None:
        self.dialect_given = dialect_given
        self.argument = argument
        self.deadline = deadline
        self.cwd = cwd
        self.targets: dict[tuple[object, ...], Target] = {}
        self.offset = 0  # Of the text that is being parsed, within the argument.
        self.only_access: str | None = None  # In force under a plain EXPLAIN, which runs nothing.
        self._named = 0

    def name(
        self, kind: str, parts: Name, access: str, span: Span | None, sure: bool = True
    ) -> None:
        self._named += 1
        access = self.only_access or access
        known = self.targets.get((kind, parts, access))
        if known is None or (sure and not known.sure):
            self._keep(
                (kind, parts, access), name_target(kind, parts, access, self.argument), span, sure
            )
        elif self._named > 20 * MAX_TARGETS:
            raise PastLimit("an SQL text names too many columns of too many tables")

    def table(self, parts: Name, access: str, span: Span | None) -> None:
        self.name("table", parts, access, span)
        for qualifier in parts[:-1]:
            self.name("database", (qualifier,), access, span)

    def every_column(self, table: Name, access: str, span: Span | None, sure: bool = True) -> None:
        self.name("column", (*table, EVERY_COLUMN), access, span, sure)

    def whole_table(self, table: Name, access: str, span: Span | None) -> None:
        """An operation on a table as such, which may affect any of its columns."""
        self.table(table, access, span)
        self.every_column(table, access, span, sure=False)

    def every_table(self, access: str, span: Span | None) -> None:
        self._keep_all(any_table(self.only_access or access, self.argument), span)

    def file(self, text: str, access: str, span: Span | None) -> None:
        """A file, a URL or a connection string."""
        if is_url(text) or (is_connection_string(text) and "/" not in text):
            self._keep_all(host_targets(text, access, self.argument, self.cwd), span)
        elif text != ":memory:" and (
            target := plain_path_target(text, self.cwd, access, self.argument)
        ):
            self._keep_all([target], span)

    def unread(self, what: str, span: Span | None) -> None:
        self._keep(("code", what), unread(what, self.argument), span, True)

    def _keep_all(self, targets: list[Target], span: Span | None) -> None:
        for target in targets:
            self._keep((target.kind, target.value, target.access), target, span, target.sure)

    def _keep(self, key: tuple[object, ...], target: Target, span: Span | None, sure: bool) -> None:
        if len(self.targets) > MAX_TARGETS:
            raise PastLimit(f"it has more than {MAX_TARGETS:,} targets")
        if span:
            target.span = (span[0] + self.offset, span[1] + self.offset) if self.offset else span
        if not sure:
            target.sure = False
        self.targets[key] = target
