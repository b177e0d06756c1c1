"""Calls whose role and arguments have been checked, and what assessing one finds."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ontologiq.access import View
from ontologiq.arguments import DEFAULT_LIMIT, Filter, Sort
from ontologiq.model import Action, Caller
from ontologiq.tools import Tool

Touches = tuple[tuple[str, tuple[str, ...]], ...]


@dataclass(frozen=True, slots=True)
class Page:
    limit: int = DEFAULT_LIMIT
    filters: tuple[Filter, ...] = ()
    sort: tuple[Sort, ...] = ()
    cursor: str | None = None
    count: bool = False


@dataclass(frozen=True, slots=True)
class ReadCall:
    tool: Tool
    caller: Caller
    touches: Touches
    view: View  # Of the object whose rows are returned.
    identity: Mapping[str, str]
    page: Page | None  # None for `get_`.


@dataclass(frozen=True, slots=True)
class ActionCall:
    tool: Tool
    caller: Caller
    touches: Touches
    view: View
    identity: Mapping[str, str]
    action: Action
    role: str
    dry_run: bool
    params: dict[str, Any]  # Exactly as supplied.
    typed_params: Mapping[str, Any]  # As rules compare them.

    @property
    def arguments(self) -> dict[str, Any]:
        return {**self.identity, **self.params}


@dataclass(frozen=True, slots=True)
class Assessment:
    identity: dict[str, str]
    record: dict[str, Any]
    redacted_properties: tuple[str, ...]
    needs_person: tuple[str, ...]
