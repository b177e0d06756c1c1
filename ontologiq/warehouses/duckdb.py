"""DuckDB. An open file locks out every writer, so connections close as soon as they are idle."""

from typing import Any

import duckdb

from ontologiq.warehouses.base import FileWarehouse

_INTEGERS = ("tinyint", "smallint", "integer", "bigint", "hugeint")
_KINDS = {
    **{f"{sign}{name}": "integer" for sign in ("", "u") for name in _INTEGERS},
    **dict.fromkeys(("float", "double"), "float"),
    **{name: name for name in ("decimal", "boolean", "date", "uuid")},
    "varchar": "string",
}


class DuckDB(FileWarehouse):
    dialect = "duckdb"

    def connect(self, settings: dict[str, str], *, writable: bool) -> Any:
        path = self.path(settings, writable=writable)
        connection = duckdb.connect(path or ":memory:", read_only=bool(path) and not writable)
        connection.execute("SET TimeZone = ?", [self.project.timezone])
        # So that a seed or a view can name a CSV file by its path in the project.
        connection.execute("SET file_search_path = ?", [str(self.project.folder)])
        connection.execute("SET enable_progress_bar = false")
        return connection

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
