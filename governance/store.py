"""The few database operations that the ORM lacks, or does too slowly for every request."""

import hashlib

from django.db import connections, models


def lock(name: str) -> None:
    """Hold `name` until this transaction ends. On SQLite a transaction already excludes all."""
    connection = connections["default"]
    if connection.vendor == "postgresql":
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [number])


def writers_of(model: type[models.Model]) -> set[str]:
    """The open transactions that may hold an id of this table which nobody else can see yet.

    An INSERT locks the table before it draws an id, and keeps the lock until it is visible.
    SQLite has one writer at a time, so its ids always appear in order.
    """
    connection = connections["default"]
    if connection.vendor != "postgresql":
        return set()
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT virtualtransaction FROM pg_locks "
            "WHERE relation = %s::regclass AND mode = 'RowExclusiveLock' "
            "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())",
            [model._meta.db_table],
        )
        return {name for (name,) in cursor.fetchall()}


def release_connection() -> None:
    """Hand a pooled connection back before a long wait, so that waiting starves nobody."""
    connection = connections["default"]
    if connection.vendor == "postgresql" and not connection.in_atomic_block:
        connection.close()


def disconnect() -> None:
    """Close this thread's connection and the process's pool. The next query opens them again."""
    connection = connections["default"]
    connection.close()
    if connection.vendor == "postgresql":
        connection.close_pool()  # type: ignore[attr-defined]
