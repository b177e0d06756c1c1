"""The keyed hash chain over the audit rows, in the order of their ids. Workers extend it."""

import hmac
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.db.models import Max, TextField
from django.db.models.functions import Cast

from governance import statements, store
from governance.audit import log
from governance.models import AuditEvent
from governance.models.operations import Seal
from secondkey_common import jsontext

logger = logging.getLogger(__name__)

BATCH = 1000


class Head(NamedTuple):
    """The end of the chain at some moment. It vouches for every row up to `id`."""

    id: int = 0
    mac: str = "0" * 64

    def __str__(self) -> str:
        return f"{self.id}:{self.mac}"

    @classmethod
    def parse(cls, text: str) -> "Head":
        if not (match := re.fullmatch(r"([0-9]{1,18}):([0-9a-f]{64})", text.strip().lower())):
            raise ValueError("a head is a row's id, a colon and 64 hexadecimal digits")
        return cls(int(match[1]), match[2])


class Row(NamedTuple):
    """An audit row as text, the same from either store."""

    id: int
    at: str
    proposal_id: str
    event: str
    actor: str
    tool: str
    digest: str
    data: str


def head() -> Head:
    return Head(*Seal.objects.order_by("-id").values_list("id", "mac").first() or ())


def key_id(key: str) -> str:
    return hmac.digest(key.encode(), b"key id", "sha256").hex()[:8]


def link(key: str, previous: Head, row: Row) -> Head:
    message = jsontext.dumps([*previous, *row])
    return Head(row.id, hmac.digest(key.encode(), message, "sha256").hex())


def rows(**conditions: int) -> Iterator[Row]:
    """The first batch that matches. Nothing is decoded, so a mangled row can still be named."""
    columns = [Cast(name, TextField()) for name in Row._fields[1:]]
    found = AuditEvent.objects.filter(**conditions).order_by("id").values_list("id", *columns)
    for pk, at, proposal_id, *rest in found[:BATCH]:
        yield Row(pk, _in_utc(at), (proposal_id or "").replace("-", ""), *rest)


def _in_utc(text: str) -> str:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat()
    return text


class Sealer:
    """Any number may run at once.

    On PostgreSQL a row can commit after one with a higher id. So a sealer notes the highest id
    and who is writing at that moment, and goes that far only once all of them have finished.
    """

    def __init__(self) -> None:
        self._highest = 0
        self._writers: set[str] = set()
        self._last = Head()

    def seal(self) -> Counter[str]:
        """Seal all that can be sealed now. Returns how many rows of each event that was."""
        sealed: Counter[str] = Counter()
        self._notice_a_cut()
        if self._writers:
            self._writers &= store.writers_of(AuditEvent)
            if self._writers:
                return sealed
            sealed += self._catch_up()
        highest = AuditEvent.objects.aggregate(id=Max("id"))["id"] or 0
        self._highest, self._writers = highest, store.writers_of(AuditEvent)
        return sealed if self._writers else sealed + self._catch_up()

    def _catch_up(self) -> Counter[str]:
        sealed: Counter[str] = Counter()
        while self._last.id < self._highest:
            if not (extended := _extend(self._highest)):
                continue
            self._last, batch = extended
            if not batch:
                break
            sealed.update(row.event for row in batch)
        return sealed

    def _notice_a_cut(self) -> None:
        """Whoever removes the newest seals could otherwise have edited rows sealed afresh."""
        last = self._last
        if last.id and not Seal.objects.filter(id=last.id, mac=last.mac).exists():
            logger.error("The audit chain has lost its end, which was %s.", last)
            log.record("audit.chain_cut", actor="worker", lost_row=last.id)
            self._highest, self._writers, self._last = 0, set(), Head()


def _extend(highest: int) -> tuple[Head, list[Row]] | None:
    """None if another sealer got there first. Hashing is done before any lock is taken."""
    key, seals = settings.AUDIT_KEYS[0], []
    name, start = key_id(key), head()
    last, batch = start, list(rows(id__gt=start.id, id__lte=highest))
    for row in batch:
        previous, last = last, link(key, last, row)
        seals.append(Seal(id=row.id, previous_id=previous.id, key_id=name, mac=last.mac))
    inserts = statements.prepare(*seals)
    with transaction.atomic():
        store.lock("audit chain")
        if head() != start:
            return None
        statements.write(inserts)
    return last, batch
