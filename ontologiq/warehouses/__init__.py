"""The databases that a project can read. Others plug in by entry point."""

from importlib.metadata import EntryPoint, entry_points

from ontologiq.errors import WarehouseUnavailable
from ontologiq.model import Project
from ontologiq.warehouses.base import ColumnType, Statement, Warehouse

__all__ = ["ColumnType", "Statement", "Warehouse", "find", "installed", "of"]

ENTRY_POINTS = "secondkey.warehouses"

# By name, so that a process imports only the driver that it uses.
_BUILT_IN = {
    "duckdb": "ontologiq.warehouses.duckdb:DuckDB",
    "sqlite": "ontologiq.warehouses.sqlite:SQLite",
    "postgres": "ontologiq.warehouses.postgres:Postgres",
    "mysql": "ontologiq.warehouses.mysql:MySQL",
}
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql"}


def installed() -> list[str]:
    return [*_BUILT_IN, *sorted(entry_points(group=ENTRY_POINTS).names)]


def find(adapter: str) -> type[Warehouse] | None:
    name = _OTHER_NAMES.get(adapter.lower(), adapter.lower())
    if name in _BUILT_IN:
        return EntryPoint(name, _BUILT_IN[name], ENTRY_POINTS).load()
    return next((entry.load() for entry in entry_points(group=ENTRY_POINTS, name=adapter)), None)


def of(project: Project) -> Warehouse:
    if not (adapter := find(project.adapter)):
        raise WarehouseUnavailable(f'No adapter called "{project.adapter}" is installed.')
    return adapter(project)
