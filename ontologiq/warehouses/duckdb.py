"""DuckDB. `duckdb_file` says how readers share a file with whoever writes it."""

import time
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import duckdb
from sqlglot import exp

from ontologiq.arguments import MAX_LIMIT
from ontologiq.model import Project
from ontologiq.warehouses.base import ColumnType, FileWarehouse, T
from ontologiq.warehouses.duckdb_file import SharedFile, shared
from ontologiq.warehouses.portable import weekday_from_one

_MAX_PARSED = 1024
_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_KINDS = {
    **{f"{sign}{name}": "integer" for sign in ("", "u") for name in _INTEGERS},
    **dict.fromkeys(("float", "double"), "float"),
    **{name: name for name in ("decimal", "boolean", "date", "uuid")},
    "varchar": "string",
    "blob": "binary",
}


class DuckDB(FileWarehouse):
    dialect = "duckdb"
    has_ordered_indexes = False

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._parsed: dict[str, Any] = {}
        self._seconds: dict[str, float] = {}  # How long each query may be expected to take.
        self._files: WeakKeyDictionary[Any, SharedFile] = WeakKeyDictionary()
        self._file: SharedFile | None = None  # Keeps its engine up while we have no connection.

    def connect(self, settings: dict[str, str], *, writable: bool) -> Any:
        path = self.path(settings, writable=writable)
        if writable or not path:
            return duckdb.connect(path or ":memory:")
        file = self._file = shared(path)
        connection = file.connect()
        self._files[connection] = file
        return connection

    def begin_session(self, connection: Any, *, writable: bool) -> None:
        connection.execute("SET TimeZone = ?", [self.project.timezone])
        # So that a seed or a view can name a CSV file by its path in the project.
        connection.execute("SET file_search_path = ?", [str(self.project.folder)])
        connection.execute("SET enable_progress_bar = false")
        # Past this many rows, it works out every property of every row before it picks a page.
        connection.execute("SET late_materialization_max_rows = ?", [MAX_LIMIT + 1])

    def close(self) -> None:
        super().close()
        self._make_way()

    def _work(self, work: Callable[[Any], T], connection: Any, sql: str, deadline: float) -> T:
        if not (file := self._files.get(connection)):
            return work(connection)
        expected = self._seconds.get(sql, 0)
        self._when_unlocked(lambda: file.hold(expected, deadline), deadline)
        started = time.monotonic()
        try:
            return work(connection)
        finally:
            if len(self._seconds) >= _MAX_PARSED:
                self._seconds.clear()
            self._seconds[sql] = max(1.5 * (time.monotonic() - started), expected / 2)
            file.release()

    def _make_way(self) -> None:
        super()._make_way()
        if self._file:
            self._file.let_go()

    def execute(self, connection: Any, sql: str, values: Sequence[Any] | None = None) -> Any:
        if values is None:
            return connection.execute(sql)
        # Parsing is a fifth of the cost of a look-up, and any connection can run the result.
        if not (parsed := self._parsed.get(sql)):
            if len(self._parsed) >= _MAX_PARSED:
                self._parsed.clear()
            parsed = self._parsed[sql] = connection.extract_statements(sql)[0]
        return connection.execute(parsed, values)

    def rewrite(self, node: exp.Expr) -> exp.Expr:
        return weekday_from_one(node)

    def column_kind(self, description: Any) -> str:
        name = description[1].id
        return "timestamp" if name.startswith("timestamp") else _KINDS.get(name, "other")

    def column_type(self, description: Any) -> ColumnType:
        return super().column_type(description)._replace(is_enum=description[1].id == "enum")

    def column_scale(self, description: Any) -> int:
        return dict(description[1].children)["scale"]

    def is_outage(self, error: Exception) -> bool:
        return isinstance(
            error, duckdb.IOException | duckdb.ConnectionException | duckdb.OutOfMemoryException
        )

    def is_locked(self, error: Exception) -> bool:
        # The first is what a writer in this same process causes.
        return isinstance(error, duckdb.ResourceInUseException) or (
            isinstance(error, duckdb.IOException)
            and any(words in str(error) for words in ("set lock", "another process"))
        )
