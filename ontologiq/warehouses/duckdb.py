"""DuckDB. An open file locks out every writer, so connections close as soon as they are idle."""

from collections.abc import Sequence
from typing import Any

import duckdb

from ontologiq.arguments import MAX_LIMIT
from ontologiq.model import Project
from ontologiq.warehouses.base import FileWarehouse

# Below this, handing a query between threads costs more than they gain, and callers' own
# threads keep the cores busy.
_SMALL_FILE_BYTES = 128 * 2**20
_MAX_PARSED = 1024
_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_KINDS = {
    **{f"{sign}{name}": "integer" for sign in ("", "u") for name in _INTEGERS},
    **dict.fromkeys(("float", "double"), "float"),
    **{name: name for name in ("decimal", "boolean", "date", "uuid")},
    "varchar": "string",
}


class DuckDB(FileWarehouse):
    dialect = "duckdb"
    has_ordered_indexes = False

    def __init__(self, project: Project) -> None:
        super().__init__(project)
        self._parsed: dict[str, Any] = {}

    def connect(self, settings: dict[str, str], *, writable: bool) -> Any:
        path = self.path(settings, writable=writable)
        connection = duckdb.connect(path or ":memory:", read_only=bool(path) and not writable)
        connection.execute("SET TimeZone = ?", [self.project.timezone])
        # So that a seed or a view can name a CSV file by its path in the project.
        connection.execute("SET file_search_path = ?", [str(self.project.folder)])
        connection.execute("SET enable_progress_bar = false")
        # Past this many rows, it works out every property of every row before it picks a page.
        connection.execute("SET late_materialization_max_rows = ?", [MAX_LIMIT + 1])
        if path and not writable and path.stat().st_size < _SMALL_FILE_BYTES:
            connection.execute("SET threads = 1")
        return connection

    def execute(self, connection: Any, sql: str, values: Sequence[Any] | None = None) -> Any:
        if values is None:
            return connection.execute(sql)
        # Parsing is a fifth of the cost of a look-up, and any connection can run the result.
        if not (parsed := self._parsed.get(sql)):
            if len(self._parsed) >= _MAX_PARSED:
                self._parsed.clear()
            parsed = self._parsed[sql] = connection.extract_statements(sql)[0]
        return connection.execute(parsed, values)

    def column_kind(self, description: Any) -> str:
        name = description[1].id
        return "timestamp" if name.startswith("timestamp") else _KINDS.get(name, "other")

    def column_scale(self, description: Any) -> int:
        return dict(description[1].children)["scale"]

    def is_outage(self, error: Exception) -> bool:
        return isinstance(
            error, duckdb.IOException | duckdb.ConnectionException | duckdb.OutOfMemoryException
        )

    def is_locked(self, error: Exception) -> bool:
        # A ConnectionException is what a writer in this same process causes.
        return isinstance(error, duckdb.ConnectionException) or (
            isinstance(error, duckdb.IOException)
            and any(words in str(error) for words in ("set lock", "another process"))
        )
