"""One view for each object, for people and BI tools. The tools never read them."""

from collections.abc import Iterator, Mapping
from typing import Any

from sqlglot import Dialect, exp

from ontologiq import warehouses
from ontologiq.errors import QueryFailed, WarehouseUnavailable
from ontologiq.model import BusinessObject, Project, Property
from ontologiq.source import types_if_sound
from ontologiq.sql import Builder
from ontologiq.warehouses import ColumnType, Warehouse
from secondkey_common.problems import InvalidFile


def view_query(
    warehouse: Warehouse, obj: BusinessObject, types: Mapping[str, ColumnType] | None = None
) -> exp.Select:
    sql = Builder(obj, warehouse, types, for_view=True)
    withheld = {name for name, prop in obj.properties.items() if prop.sensitive or prop.guards}
    names = [n for n in obj.fields if warehouse.project.sensitive_in_views or n not in withheld]
    # To most databases `ID` and `id` are one name, so a key gives way to its own property.
    repeated = {p.column for p in obj.properties.values() if _respells(p) and p.name in names}
    names = [name for name in names if name not in repeated]
    columns = [exp.alias_(sql.field(name), name, quoted=True) for name in names]
    return sql.query(columns, sql.visible([obj.view_filter] if obj.view_filter else [], ()))


def _respells(prop: Property) -> bool:
    return prop.column != prop.name == (prop.column or "").lower()


def view_names(project: Project) -> dict[str, exp.Table]:
    """An object's name, unless that could replace a table or view that the project reads."""
    schema = project.view_schema
    taken = {
        obj.table_parts[-1].lower()
        for obj in project.objects.values()
        # An unqualified table may be in any schema.
        if not schema or obj.table_parts[-2:-1] in ((), (schema,))
    }
    views = {}
    for name in project.objects:
        view = name
        while view in taken or (view != name and view in project.objects):
            view += "_view"
        taken.add(view)
        views[name] = exp.table_(view, schema or None, quoted=True)
    return views


def create_views(warehouse: Warehouse) -> Iterator[str]:
    """Yields the name of each view once it exists."""
    project = warehouse.project
    problems = []
    types = {name: types_if_sound(warehouse, obj) for name, obj in project.objects.items()}
    with warehouse.writing() as execute:
        for name, view in view_names(project).items():
            obj = project.objects[name]
            try:
                query = view_query(warehouse, obj, types[name])
                for statement in warehouse.view_statements(view, query):
                    execute(statement)
                yield ".".join(part.name for part in view.parts)
            except QueryFailed as error:
                fix = "run `validate --live`; if the view's name is taken, set views.schema."
                problems.append(obj.spot.problem(f"its view cannot be made: {error.detail}", fix))
    if problems:
        raise InvalidFile(problems)


def renderer(project: Project) -> Warehouse:
    """A warehouse that can write the project's SQL, even if its adapter is not installed."""
    if warehouses.find(project.adapter):
        return warehouses.of(project)

    def refuse(*_: Any, **__: Any) -> Any:
        raise WarehouseUnavailable(f'No adapter called "{project.adapter}" is installed.')

    class Absent(Warehouse):
        dialect = project.adapter if Dialect.get(project.adapter) else ""
        connect = column_kind = is_outage = interrupt = refuse

    return Absent(project)
