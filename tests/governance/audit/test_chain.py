import csv
import io
import json
import threading
import tracemalloc
from decimal import Decimal

import pytest
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import DatabaseError, connection, transaction

from governance.audit import chain, log, verifying
from governance.models import AuditEvent
from governance.models.operations import Seal
from tests.support import world
from tests.support.processes import eventually

ROWS, SEALS = "governance_auditevent", "governance_seal"


def write(count=1):
    with transaction.atomic():
        for number in range(count):
            log.record("test.event", actor="tëst", number=number, amount=Decimal("1.10"))


def seal_all(sealer=None):
    sealer = sealer or chain.Sealer()
    eventually(lambda: sealer.seal() is not None and not verifying.verify().unsealed)


def tamper(*statements):
    """As someone who owns the tables, and so can drop their triggers."""
    with connection.cursor() as cursor:
        for table in (ROWS, SEALS):
            if settings.EMBEDDED:
                for name in ("update", "delete"):
                    cursor.execute(f"DROP TRIGGER IF EXISTS {table}_no_{name}")
            else:
                cursor.execute(f"ALTER TABLE {table} DISABLE TRIGGER USER")
        for statement in statements:
            cursor.execute(statement)


def audit(*arguments):
    call_command("audit", *map(str, arguments), stdout=(out := io.StringIO()))
    return out.getvalue()


def forged(row_id):
    columns = "at, event, actor, tool, digest, data"
    return f"INSERT INTO {ROWS} (id, {columns}) SELECT {row_id}, {columns} FROM {ROWS} WHERE id = 2"


def without(condition):
    return [f"DELETE FROM {table} WHERE {condition}" for table in (ROWS, SEALS)]


def swap(table):
    return [f"UPDATE {table} SET id = {b} WHERE id = {a}" for a, b in ((4, 99), (7, 4), (99, 7))]


@pytest.fixture
def sealed(monkeypatch):
    monkeypatch.setattr(chain, "BATCH", 3)
    write(10 - AuditEvent.objects.count())
    seal_all(sealer := chain.Sealer())
    return sealer


EDITS = {
    "at": "'2020-01-01 00:00:00'",
    "proposal_id": f"'{'a' * 32}'",
    "data": "'{not json'",
    **dict.fromkeys(["event", "actor", "tool", "digest"], "'x'"),
}


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        *(
            pytest.param([f"UPDATE {ROWS} SET {k} = {v} WHERE id > 3"], "4 does not match", id=k)
            for k, v in EDITS.items()
        ),
        pytest.param([f"DELETE FROM {ROWS} WHERE id IN (4, 7)"], "4 was removed", id="removed"),
        pytest.param([f"DELETE FROM {ROWS} WHERE id = 10"], "10 was removed", id="last removed"),
        pytest.param(without("id = 4"), "4 was removed with its seal", id="with its seal"),
        pytest.param(without("id = 1"), "1 was removed with its seal", id="the first"),
        pytest.param(
            [*without("id = 4"), f"UPDATE {SEALS} SET previous_id = 3 WHERE id = 5"],
            "5 does not match",
            id="disguised as a gap",
        ),
        pytest.param(swap(ROWS), "4 does not match", id="reordered"),
        pytest.param(swap(ROWS) + swap(SEALS), "4 does not match", id="reordered with seals"),
        pytest.param([forged(-1)], "-1 has no seal", id="inserted"),
    ],
)
def test_verify_names_the_first_wrong_row(sealed, statements, message):
    assert set(EDITS) == {field.name for field in AuditEvent._meta.fields} - {"id"}
    tamper(*statements)
    chain.Sealer().seal()
    with pytest.raises(CommandError, match=f"Audit row {message}"):
        audit("verify")


def test_a_gap_is_no_fault_until_a_row_is_put_into_it(sealed):
    tamper(forged(20))
    seal_all()
    assert "11 sealed rows" in audit("verify")
    tamper(forged(15))
    chain.Sealer().seal()
    with pytest.raises(CommandError, match="15 has no seal: it was inserted"):
        audit("verify")


def test_an_exported_head_shows_a_cut_tail(sealed, tmp_path):
    (heads := tmp_path / "heads").write_text(audit("head"))
    write(2)
    assert "yet to seal: 2" in audit("verify", "--head", heads)
    tamper(*without("id > 7"))
    assert "Not checked" in audit("verify")
    with pytest.raises(CommandError, match="ends at row 7: its tail was cut"):
        audit("verify", "--head", heads)


def test_rows_that_were_edited_and_sealed_afresh_are_noticed(sealed):
    head = audit("head")
    tamper(f"DELETE FROM {SEALS} WHERE id > 7", f"UPDATE {ROWS} SET actor = 'x' WHERE id = 8")
    seal_all(sealed)
    assert world.events()[-1] == "audit.chain_cut"
    with pytest.raises(CommandError, match="rewritten"):
        audit("verify", "--head", head)


@pytest.mark.parametrize("text", ["", "10:abc"])
def test_a_file_without_heads_is_refused(tmp_path, text):
    (heads := tmp_path / "heads").write_text(text)
    with pytest.raises(CommandError, match="heads"):
        audit("verify", "--head", heads)


def test_a_retired_key_verifies_for_as_long_as_it_is_listed(sealed, configure):
    configure(AUDIT_KEYS=["n" * 32, *settings.AUDIT_KEYS])
    write(2)
    seal_all()
    assert Seal.objects.values("key_id").distinct().count() == 2
    configure(AUDIT_KEYS=["n" * 32])
    with pytest.raises(CommandError, match="1 is sealed with a key"):
        audit("verify")


def test_seals_cannot_be_changed(sealed):
    for change in (lambda: Seal.objects.update(mac=""), Seal.objects.all().delete):
        with pytest.raises(DatabaseError, match="append-only"):
            change()


def test_racing_sealers_and_writers_leave_one_whole_chain():
    def keep_sealing():
        sealer = chain.Sealer()
        eventually(lambda: sealer.seal() is not None and chain.head().id >= 201)

    def keep_writing():
        for _ in range(25):
            write(2)

    assert world.together(*[keep_sealing] * 3, *[keep_writing] * 4) == [None] * 7
    assert verifying.verify().sealed == AuditEvent.objects.count()


if not settings.EMBEDDED:  # SQLite has one writer at a time.

    @pytest.mark.parametrize("rolled_back", [False, True])
    def test_a_row_that_commits_late_is_waited_for(rolled_back):
        written, finish = threading.Event(), threading.Event()

        def slow_writer():
            with transaction.atomic():
                write()
                written.set()
                finish.wait(60)
                transaction.set_rollback(rolled_back)

        (thread := threading.Thread(target=world.together, args=[slow_writer])).start()
        written.wait(60)
        write()
        sealer = chain.Sealer()
        early = sealer.seal() + sealer.seal()
        finish.set()
        thread.join()
        assert not early
        seal_all(sealer)
        assert verifying.verify().sealed == AuditEvent.objects.count()


def test_verify_streams(monkeypatch):
    monkeypatch.setattr(chain, "BATCH", 100)

    def peak_after(rows):
        write(rows)
        seal_all()
        reached = []
        tracemalloc.start()
        verifying.verify(reached=reached.append)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert len(reached) >= rows // 100
        return peak

    assert peak_after(300) * 2 > peak_after(3000)


def test_export(sealed):
    write()
    assert [json.loads(line)["id"] for line in audit("export").splitlines()] == [*range(1, 12)]
    rows = csv.DictReader(io.StringIO(audit("export", "--format", "csv", "--after", 8)))
    assert [(row["id"], row["actor"]) for row in rows] == [("9", "tëst"), ("10", "tëst")]
