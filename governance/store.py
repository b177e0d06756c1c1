"""The few database operations that the ORM lacks, or does too slowly for every request."""

import hashlib
from functools import cache
from typing import Any

from django.db import connections, models


def lock(name: str) -> None:
    """Hold `name` until this transaction ends. On SQLite a transaction already excludes all."""
    connection = connections["default"]
    if connection.vendor == "postgresql":
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [number])


def release_connection() -> None:
    """Hand a pooled connection back before a long wait, so that waiting starves nobody."""
    connection = connections["default"]
    if connection.vendor == "postgresql":
        connection.close()


def insert(row: models.Model) -> None:
    """`row.save()` with its SQL compiled once. An automatic id is not read back."""
    connection = connections["default"]
    sql, fields = _insert_statement(type(row))
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
    row._state.adding = False


@cache
def _insert_statement(model: type[models.Model]) -> tuple[str, list[Any]]:
    fields = [field for field in model._meta.fields if field is not model._meta.auto_field]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    marks = ", ".join(["%s"] * len(fields))
    return f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({marks})', fields
