"""Queries of the busiest paths, compiled once.

Django spends about ten times longer building a small query than the database spends running it.
"""

from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from functools import cache, cached_property
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db import connections, models, transaction

from governance.batcher import Batcher
from governance.models.fields import ExactJSONField

Row = TypeVar("Row")
Insert = tuple[str, list[Any]]
_CONVERTING = (ExactJSONField, models.JSONField, models.UUIDField, models.ForeignKey)


class Slot(models.Expression):
    """Stands in a `Query` for the value that each run passes under this name."""

    def __init__(self, name: str) -> None:
        super().__init__(output_field=models.TextField())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class Query(Generic[Row]):
    """`build` gives a queryset of one model's whole rows, or a `values_list` of tuples."""

    def __init__(self, build: Callable[[], models.QuerySet[Any, Row]]) -> None:
        self._build = build

    @cached_property
    def _compiled(self) -> tuple[str, Any, Any, Any]:
        query = self._build().query
        compiler: Any = query.get_compiler("default")
        sql, params = compiler.as_sql()
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        return sql, params, converters, query.model if query.default_cols else None

    def __call__(self, **values: Any) -> list[Row]:
        connection = connections["default"]
        sql, params, converters, model = self._compiled
        bound = [_plain(values[p.name], connection) if type(p) is Slot else p for p in params]
        with connection.cursor() as cursor:
            cursor.execute(sql, bound)
            rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for position, (steps, column) in converters.items():
                for step in steps:
                    row[position] = step(row[position], column, connection)
        made: list[Any] = [model.from_db("default", None, r) if model else tuple(r) for r in rows]
        return made


def _plain(value: Any, connection: Any) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    if isinstance(value, UUID) and not connection.features.has_native_uuid_field:
        return value.hex
    return value


def insert(*rows: models.Model) -> None:
    """Add all these rows, or none. Outside a transaction they are committed when this returns.

    An automatic id is not read back.
    """
    write(prepare(*rows))


def insert_and_read_id(row: models.Model) -> None:
    [(sql, values)] = prepare(row)
    with connections["default"].cursor() as cursor:
        cursor.execute(f"{sql} RETURNING id", values)
        [(row.pk,)] = cursor.fetchall()


def prepare(*rows: models.Model) -> list[Insert]:
    """The part of `insert` that needs no lock."""
    connection, inserts = connections["default"], []
    for row in rows:
        sql, fields = _insert(type(row))
        inserts.append((sql, [_stored(f, getattr(row, f.attname), connection) for f in fields]))
        row._state.adding = False
    return inserts


def write(inserts: list[Insert]) -> None:
    connection = connections["default"]
    if connection.in_atomic_block or connection.vendor != "sqlite":
        _write(inserts)
    else:
        _shared_commit.join(inserts)


def _write(inserts: list[Insert]) -> None:
    by_table = defaultdict(list)
    for sql, values in inserts:
        by_table[sql].append(values)
    with transaction.atomic(savepoint=False), connections["default"].cursor() as cursor:
        for sql, batch in by_table.items():
            if len(batch) == 1:
                cursor.execute(sql, batch[0])
            else:
                cursor.executemany(sql, batch)


# PostgreSQL shares a flush among transactions by itself; SQLite has one writer at a time.
_shared_commit = Batcher(_write)


@cache
def _insert(model: type[models.Model]) -> tuple[str, list[Any]]:
    automatic = model._meta.auto_field
    fields = [field for field in model._meta.fields if field is not automatic]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({marks})', fields


def update(model: type[models.Model], where: dict[str, Any], **changes: Any) -> bool:
    """`filter(**where).update(**changes)`, true if a row matched. The only lookup is `__gt`."""
    connection = connections["default"]
    given = {name: value for name, value in where.items() if value is not None}
    nulls = tuple(name for name in where if name not in given)
    sql, fields = _update(model, tuple(changes), tuple(given), nulls)
    pairs = zip(fields, (*changes.values(), *given.values()), strict=True)
    with connection.cursor() as cursor:
        cursor.execute(sql, [_stored(field, value, connection) for field, value in pairs])
        return bool(cursor.rowcount)


@cache
def _update(
    model: type[models.Model],
    changed: tuple[str, ...],
    given: tuple[str, ...],
    nulls: tuple[str, ...],
) -> tuple[str, list[Any]]:
    def field(name: str) -> Any:
        return model._meta.get_field(name.removesuffix("__gt"))

    def equal(name: str) -> str:
        return f'"{field(name).column}" {">" if name.endswith("__gt") else "="} %s'

    tests = [*map(equal, given), *(f'"{field(name).column}" IS NULL' for name in nulls)]
    sets = ", ".join(map(equal, changed))
    sql = f'UPDATE "{model._meta.db_table}" SET {sets} WHERE {" AND ".join(tests)}'
    return sql, [field(name) for name in (*changed, *given)]


def _stored(field: Any, value: Any, connection: Any) -> Any:
    # Most values need no conversion, and asking the field costs more than the INSERT does.
    if value is None or (type(value) in (str, int, bool) and not isinstance(field, _CONVERTING)):
        return value
    return field.get_db_prep_save(value, connection)
