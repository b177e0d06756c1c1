"""Patterns of every type in one place, looked up by the kind of target."""

from collections.abc import Callable
from typing import Any, Protocol

from guardrails.limits import PastLimit
from guardrails.patterns import commands, hosts, names, paths
from guardrails.patterns.globs import NO, YES
from guardrails.patterns.trie import Hit
from guardrails.targets.braces import expand, marked
from guardrails.targets.model import Target, shown
from guardrails.targets.programs import Programs

KEYWORD_KINDS = ("path", "host", "database", "table")
KINDS = (*KEYWORD_KINDS, "column", "command", "tool")

_PARSERS: dict[str, Callable[[str], object]] = {
    "path": paths.parse,
    "host": hosts.parse,
    "database": names.parse_database,
    "table": names.parse_table,
    "column": names.parse_column,
    "command": commands.split,
}
_INDEXES: dict[str, Callable[[], "Index"]] = {
    "path": paths.PathIndex,
    "host": hosts.HostIndex,
    "database": names.DatabaseIndex,
    "table": names.TableIndex,
    "column": names.ColumnIndex,
    "tool": names.ToolIndex,
    "keyword": names.KeywordIndex,
}


class Index(Protocol):
    def add(self, pattern: str, item: Any) -> None: ...

    def find(self, target: Target) -> list[Hit]:
        """The patterns that the target, or anything it takes in, matches."""

    def covering(self, target: Target) -> list[Hit]:
        """The patterns that match all of the target."""


def _alternatives(kind: str, pattern: str) -> list[str]:
    """`**/*.{pem,key}` is two patterns."""
    if "{" not in pattern or kind in ("keyword", "command"):
        return [pattern]
    return [shown(each) for each in expand(marked(pattern)) if each]


def fault_in(kind: str, pattern: str) -> str | None:
    """Why a pattern is not valid for its kind, or None."""
    try:
        if pattern != "*" and kind in _PARSERS:
            for each in _alternatives(kind, pattern):
                _PARSERS[kind](each)
    except (ValueError, PastLimit) as error:
        return str(error)
    return None


class _Everything:
    def __init__(self) -> None:
        self._hits: list[Hit] = []

    def add(self, pattern: str, item: Any) -> None:
        self._hits.append((item, YES))

    def find(self, target: Target) -> list[Hit]:
        return [] if target.wrapper else self._hits

    def covering(self, target: Target) -> list[Hit]:
        return self._hits


class Patterns:
    """`kind` is a kind of target, or "keyword"."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._indexes: dict[tuple[str, bool], Index] = {}
        self.by_kind: dict[str, list[Index]] = {kind: [] for kind in (*KINDS, "code")}

    def add(self, kind: str, pattern: str, item: Any) -> None:
        key = kind, pattern == "*"
        if key not in self._indexes:
            self._indexes[key] = self._new_index(*key)
            for each in KEYWORD_KINDS if kind == "keyword" else (kind,):
                self.by_kind[each].append(self._indexes[key])
        for each in _alternatives(kind, pattern):
            self._indexes[key].add(each, item)

    def _new_index(self, kind: str, everything: bool) -> Index:
        if everything:
            return _Everything()
        return commands.CommandIndex(self._programs) if kind == "command" else _INDEXES[kind]()

    def find(self, target: Target) -> list[Hit]:
        return [hit for index in self.by_kind[target.kind] for hit in index.find(target)]

    def covering(self, target: Target) -> list[Hit]:
        return [hit for index in self.by_kind[target.kind] for hit in index.covering(target)]

    def cover(self, target: Target) -> int:
        return max((grade for _, grade in self.covering(target)), default=NO)
