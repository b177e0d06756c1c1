"""Moving an embedded store into PostgreSQL, and making a restored store safe to run."""

from collections.abc import Callable
from pathlib import Path

import psycopg
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model, TextField
from django.db.models.functions import Cast

from governance.audit import log, verifying
from governance.errors import Refusal
from governance.models import RUN_BY_WORKER, Agent, Proposal, Release, Status
from governance.models.fields import ExactJSONField
from governance.operations import heartbeats
from governance.operations.roles import tables
from governance.services import lifecycle

SOURCE = "embedded"
_RESTORED = "The store was restored from a backup, and this may have run since that was made."


def import_sqlite(path: Path, *, actor: str, copied: Callable[[str, int], object]) -> None:
    """All or nothing. The file is only read."""
    if not path.is_file():
        raise Refusal("not_found", f"There is no file {path}.")
    source = {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{path.resolve().as_uri()}?mode=ro"}
    connections.settings[SOURCE] = connections.configure_settings({"default": source})["default"]
    try:
        with transaction.atomic(), transaction.atomic(using=SOURCE):
            _require_movable()
            _empty()
            for model in tables():
                copied(model._meta.db_table, _copy(model))
            for statement in connection.ops.sequence_reset_sql(no_style(), tables()):
                connection.connection.execute(statement)
            head = _verified()
            log.record("store.imported", actor=actor, last_sealed_row=head)
    except (DatabaseError, psycopg.Error) as error:
        raise Refusal("conflict", f"Nothing was imported: {error}") from None
    finally:
        connections[SOURCE].close()


def _require_movable() -> None:
    applied = [set(MigrationRecorder(c).applied_migrations()) for c in connections.all()]
    if applied[0] != applied[1]:
        raise Refusal(
            "conflict",
            "The file is not a store of this version of Secondkey. "
            "Run `secondkey migrate` on its home first, without SECONDKEY_DATABASE_URL.",
        )
    if heartbeats.alive(SOURCE) or heartbeats.alive():
        raise Refusal("conflict", "A worker is running on one of the two stores. Stop it first.")
    if Release.objects.count() > 1 or Agent.objects.exists() or User.objects.exists():
        raise Refusal("conflict", "This database is in use. Import into a newly migrated one.")


def _empty() -> None:
    """Even a new database has a starting release and its audit row, which triggers guard."""
    names = [connection.ops.quote_name(model._meta.db_table) for model in tables()]
    for statement in (
        *(f"ALTER TABLE {name} DISABLE TRIGGER USER" for name in names),
        f"TRUNCATE {', '.join(names)}",
        *(f"ALTER TABLE {name} ENABLE TRIGGER USER" for name in names),
    ):
        connection.connection.execute(statement)


def _copy(model: type[Model]) -> int:
    fields, quote = model._meta.fields, connection.ops.quote_name
    # The chain covers the stored text of a JSON value, so that is not decoded and written anew.
    as_text = [isinstance(field, ExactJSONField) for field in fields]
    pairs = list(zip(fields, as_text, strict=True))
    selected = [Cast(f.attname, TextField()) if raw else f.attname for f, raw in pairs]
    rows = model._base_manager.using(SOURCE).order_by().values_list(*selected)
    columns = ", ".join(quote(str(field.column)) for field in fields)
    with connection.connection.cursor() as cursor:
        with cursor.copy(f"COPY {quote(model._meta.db_table)} ({columns}) FROM STDIN") as copy:
            for row in rows.iterator(200):
                copy.write_row(
                    [
                        value if raw else field.get_db_prep_save(value, connection)
                        for (field, raw), value in zip(pairs, row, strict=True)
                    ]
                )
        return int(cursor.rowcount)


def _verified() -> int:
    try:
        return verifying.verify().head.id
    except verifying.Broken as broken:
        raise Refusal("tampered", f"Nothing was imported. {broken}") from None


@transaction.atomic
def after_restore(*, actor: str) -> int:
    """What was approved when the backup was made may have run since, and must not run again."""
    if heartbeats.alive():
        raise Refusal("conflict", "A worker's last heartbeat is under 15 seconds old. Stop it.")
    rows = Proposal.objects.filter(status__in=[Status.APPROVED, Status.EXECUTING])
    moved = 0
    for proposal in rows.select_for_update().iterator(200):
        to = Status.UNKNOWN if proposal.kind in RUN_BY_WORKER else Status.STALE
        # Like any unknown outcome, it keeps other proposals off its record.
        key = proposal.record_key
        free = key and not Proposal.objects.filter(record_lock=key).exists()
        lock = key if free else proposal.record_lock
        moved += lifecycle.move(proposal, to, actor=actor, detail=_RESTORED, record_lock=lock)
    log.record("store.restored", actor=actor, held_back=moved)
    return moved
