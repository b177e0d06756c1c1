"""Checking the audit rows against the chain, a batch at a time."""

import heapq
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from django.conf import settings

from governance.audit import chain
from governance.audit.chain import Head, Row
from governance.errors import Refusal
from governance.models import AuditEvent
from governance.models.operations import Seal


class Broken(Refusal):
    def __init__(self, row_id: int, how: str) -> None:
        super().__init__("tampered", f"Audit row {row_id} {how}.")
        self.row_id = row_id


@dataclass(frozen=True, slots=True)
class Verified:
    sealed: int
    unsealed: int
    head: Head


def verify(
    exported: Collection[Head] = (), reached: Callable[[int], object] = lambda row_id: None
) -> Verified:
    """Raises `Broken` for the first row that is wrong. Workers may go on sealing meanwhile."""
    keys = {chain.key_id(key): key for key in settings.AUDIT_KEYS}
    awaited = sorted(set(exported) - {Head()}, reverse=True)
    end, last, count = chain.head(), Head(), 0
    merged = heapq.merge(_all(chain.rows, end.id), _all(_seals, end.id), key=attrgetter("id"))
    for row_id, found in groupby(merged, attrgetter("id")):
        pair = {isinstance(item, Row): item for item in found}
        last, count = _follow(last, row_id, pair.get(True), pair.get(False), keys), count + 1
        while awaited and awaited[-1].id <= row_id:
            if (expected := awaited.pop()) != last:
                how = "is not the one in the exported head: the log was rewritten at or before it"
                raise Broken(expected.id, how)
        if not count % chain.BATCH:
            reached(row_id)
    if awaited:
        how = f"is in an exported head, but the chain ends at row {last.id}: its tail was cut"
        raise Broken(awaited[-1].id, how)
    return Verified(count, AuditEvent.objects.filter(id__gt=end.id).count(), last)


def _follow(last: Head, row_id: int, row: Row | None, seal: Any, keys: dict[str, str]) -> Head:
    if seal is None:
        raise Broken(row_id, "has no seal: it was inserted among sealed rows, or its seal removed")
    if seal.previous_id != last.id and last.id < seal.previous_id < row_id:
        raise Broken(
            seal.previous_id, f"was removed with its seal, as was any other after row {last.id}"
        )
    if row is None:
        raise Broken(row_id, "was removed")
    if seal.key_id not in keys:
        raise Broken(row_id, "is sealed with a key that SECONDKEY_AUDIT_KEY does not hold")
    following = chain.link(keys[seal.key_id], last, row)
    if (seal.previous_id, seal.mac) != (last.id, following.mac):
        raise Broken(row_id, "does not match its seal: it was edited, or moved from another place")
    return following


def _seals(**conditions: int) -> Iterator[Any]:
    return iter(
        Seal.objects.filter(**conditions).order_by("id").values_list(named=True)[: chain.BATCH]
    )


def _all(batch_of: Callable[..., Iterator[Any]], highest: int) -> Iterator[Any]:
    # No lower bound at first: a forged row may have a negative id.
    after: dict[str, int] = {}
    while batch := list(batch_of(id__lte=highest, **after)):
        yield from batch
        after = {"id__gt": batch[-1].id}
