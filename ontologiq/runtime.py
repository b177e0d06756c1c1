"""A project, served: its tools, run against its warehouse."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self, TypeVar

from ontologiq import arguments, assessing, values, warehouses
from ontologiq.access import View
from ontologiq.arguments import Filter
from ontologiq.calls import ActionCall, Assessment, Page, ReadCall
from ontologiq.errors import QueryFailed, ToolError, WarehouseUnavailable, WrongKey, quote
from ontologiq.model import Caller, Project, Relation
from ontologiq.paging import JOINED, Listing
from ontologiq.preparing import Catalog
from ontologiq.source import Rows, Scope, Source
from ontologiq.warehouses import Warehouse

T = TypeVar("T")

TYPES_SECONDS = 60  # How long we go by what the warehouse said of a table.
REDACTION_NOTE = "The properties in redacted_properties are withheld, and were not fetched."


class Ontology(Catalog):
    """Safe to share between threads. It connects when it first needs to."""

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._lock = threading.Lock()
        self._warehouse: Warehouse | None = None
        self._sources: dict[str, Source] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def warehouse(self) -> Warehouse:
        with self._lock:
            self._warehouse = self._warehouse or warehouses.of(self.project)
            return self._warehouse

    def close(self) -> None:
        """Calls that are under way, or come later, still work; they keep no connection."""
        if self._warehouse:
            self._warehouse.close()

    def warm(self) -> None:
        """Load the driver and start its engine now, so that the first action need not wait."""
        acted_on = next((obj for obj in self.project.objects.values() if obj.actions), None)
        if acted_on and not self._sources:
            with suppress(ToolError, WarehouseUnavailable):  # A real call will report it.
                self._describe(acted_on.name)

    def read(self, call: ReadCall) -> dict[str, Any]:
        scope = _scope(call.view, call.caller)
        page, relation = call.page, call.tool.relation
        if page and relation:
            return self._traverse(call, page, relation, scope)
        if page:
            return self._using(
                call.tool.object, lambda source: _list(source, call.view, page, scope)
            )

        def get(source: Source) -> dict[str, Any]:
            row = source.one(call.view, call.identity, scope)
            return _result(source, call.view, [row] if row else [])

        return self._using(call.tool.object, get)

    def assess(self, call: ActionCall) -> Assessment:
        _scope(call.view, call.caller)
        return self._using(call.tool.object, lambda source: assessing.assess(source, call))

    def record(
        self, object_name: str, identity: Mapping[str, Any], caller: Caller | None = None
    ) -> dict[str, Any] | None:
        view = self._view(object_name, caller)
        key = arguments.identity_of(self.project.objects[object_name], identity)

        def get(source: Source) -> dict[str, Any] | None:
            row = source.one(view, key, _scope(view, caller or Caller()))
            return source.shape(view, [row])[0] if row else None

        return self._using(object_name, get)

    def records(
        self, object_name: str, cursor: str | None = None, limit: int = 50
    ) -> dict[str, Any]:
        """A page in the form that `list_` gives."""
        view = self._view(object_name, None)
        page = Page(arguments.limit_of(limit), cursor=cursor or None)
        return self._using(object_name, lambda source: _list(source, view, page, Scope()))

    def _view(self, object_name: str, caller: Caller | None) -> View:
        if object_name not in self.access:
            raise ToolError("not_found", f"There is no object {quote(object_name)}.")
        return self.access[object_name].view(caller)

    def _traverse(
        self, call: ReadCall, page: Page, relation: Relation, scope: Scope
    ) -> dict[str, Any]:
        start = self.access[call.tool.object].view(call.caller)

        def find_link(source: Source) -> Any:
            row = source.one(start, call.identity, _scope(start, call.caller), column=relation.left)
            if row is None:
                raise source.missing(call.identity)
            return row[0]

        link = self._using(call.tool.object, find_link)

        def follow(source: Source) -> dict[str, Any]:
            # The two columns need not be of one type; a value that the other cannot hold is NULL.
            joined = Filter(
                relation.right, JOINED, (values.joinable(source.key_kind(relation.right), link),)
            )
            return _list(source, call.view, replace(page, filters=(*page.filters, joined)), scope)

        return self._using(relation.target, follow)

    def _using(self, name: str, work: Callable[[Source], T]) -> T:
        known = self._sources.get(name)
        if not known or time.monotonic() - known.described_at > TYPES_SECONDS:
            return work(self._describe(name))
        try:
            return work(known)
        except (QueryFailed, WrongKey):
            if (source := self._describe(name)) is known:
                raise
        return work(source)  # The table has changed since we asked for its types.

    def _describe(self, name: str) -> Source:
        """The source that we had, with its compiled queries, unless the types have changed."""
        fresh = Source(self.project.objects[name], self.warehouse)
        known = self._sources.get(name)
        source = self._sources[name] = known if known and known.types == fresh.types else fresh
        source.described_at = fresh.described_at
        return source


def _scope(view: View, caller: Caller) -> Scope:
    for rule in view.row_rules:
        if rule.uses_actor:
            rule.verify(caller.attributes)
    return Scope(caller.attributes or {})


def _list(source: Source, view: View, page: Page, scope: Scope) -> dict[str, Any]:
    listing = Listing(source, view, page, scope)
    rows, cursor = listing.read()
    result = _result(source, view, rows)
    if cursor:
        result |= {"truncated": True, "next_cursor": cursor}
    if page.count:
        result["total"] = listing.total() if cursor or page.cursor else len(rows)
    return result


def _result(source: Source, view: View, rows: Rows) -> dict[str, Any]:
    result: dict[str, Any] = {"rows": source.shape(view, rows), "count": len(rows)}
    if view.redacted:
        result |= {"redacted_properties": list(view.redacted), "note": REDACTION_NOTE}
    return result
