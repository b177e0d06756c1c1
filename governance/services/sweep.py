"""What keeps proposals moving when a message is lost or a worker dies."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from governance.models import WAITING, Call, IdempotentCall, Outcome, Proposal, Status
from governance.services import executing, lifecycle
from governance.services.proposing import KEY_LIFETIME

ACTOR = "sweep"
BATCH = 500


def due(
    older_than: timedelta = timedelta(), but_not: Collection[str] = ()
) -> list[tuple[UUID, str]]:
    """Approved proposals that a worker could take now, oldest first, each with its tool."""
    blocker = Proposal.objects.filter(record_lock=OuterRef("record_key")).exclude(pk=OuterRef("pk"))
    rows = Proposal.objects.filter(~Exists(blocker), due_at__lte=timezone.now() - older_than)
    rows = rows.exclude(tool__in=but_not).order_by("due_at")
    return list(rows.values_list("pk", "tool")[:BATCH])


def expire() -> None:
    overdue = Proposal.objects.filter(status__in=WAITING, expires_at__lte=timezone.now())
    for proposal in overdue[:BATCH]:
        lifecycle.move(proposal, Status.EXPIRED, actor=ACTOR)


def recover() -> None:
    """Take over from workers whose lease ran out."""
    lapsed = Proposal.objects.filter(lease_until__lte=timezone.now())
    for pk in list(lapsed.values_list("pk", flat=True)[:BATCH]):
        with transaction.atomic():
            # Locked and looked at again: its worker may have renewed the lease meanwhile.
            if proposal := lapsed.select_for_update().filter(pk=pk).first():
                _recover(proposal)


def _recover(proposal: Proposal) -> None:
    if proposal.status == Status.APPROVED:
        executing.unreserve(proposal, timedelta())
    elif proposal.attempts.exclude(outcome=Outcome.NOT_SENT).exists():
        detail = "The worker stopped before it learned the outcome."
        lifecycle.move(proposal, Status.UNKNOWN, actor=ACTOR, detail=detail)
    else:
        detail = "The worker stopped; nothing had been sent."
        lifecycle.move(
            proposal, Status.APPROVED, actor=ACTOR, event="effect.requeued", detail=detail
        )


def purge() -> None:
    """Delete old arguments and replies, in batches that keep the write lock only briefly."""
    now = timezone.now()
    _delete(Call.objects.filter(at__lt=now - settings.CALL_RETENTION))
    _delete(IdempotentCall.objects.filter(started_at__lt=now - KEY_LIFETIME))


def _delete(old: QuerySet[Any]) -> None:
    while batch := list(old.values_list("pk", flat=True)[:BATCH]):
        old.filter(pk__in=batch).delete()
