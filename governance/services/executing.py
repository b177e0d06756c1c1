"""The worker's one job: run an approved proposal's effect, at most once.

Reserve the proposal and its record; check everything again; commit the intent; send; commit the
outcome. Every write is conditional on the lease, so a worker that has lost it changes nothing.
"""

import logging
from copy import copy
from datetime import timedelta
from time import monotonic, sleep
from typing import Any
from uuid import UUID, uuid4

from django.conf import settings
from django.db import IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from governance import release, statements, store
from governance.audit import log
from governance.effects import kinds, table
from governance.effects.table import Effect, Result
from governance.errors import Refusal
from governance.masking import mask
from governance.models import RUN_BY_WORKER, Agent, Attempt, Kind, Outcome, Proposal, Status
from governance.operations import heartbeats
from governance.services import lifecycle, rechecking
from governance.statements import Query, Slot

logger = logging.getLogger(__name__)

ACTOR = "worker"
TRY_AGAIN_AFTER = timedelta(seconds=2)

_APPROVED = Proposal.objects.filter(status=Status.APPROVED, kind__in=RUN_BY_WORKER, lease=None)
_RUNNABLE = Query(lambda: _APPROVED.filter(pk=Slot("id")))
_NEXT_ON_RECORD = Query(
    lambda: _APPROVED.filter(record_key=Slot("key")).order_by("due_at").values_list("pk")[:1]
)
_AGENT = Query(lambda: Agent.objects.filter(pk=Slot("id")))
_ATTEMPTS = Query(lambda: Attempt.objects.filter(proposal_id=Slot("id")))


def execute(proposal_id: UUID) -> None:
    """Safe to call any number of times, at any time, from any number of workers."""
    proposal = _reserve(proposal_id)
    if proposal is None:
        return
    try:
        active = release.active()
        store.release_connection()
        effect = kinds.prepare(active, proposal, rechecking.recheck(active, proposal))
    except Refusal as refusal:
        if refusal.code in ("unavailable", "effect_misconfigured", "internal_error"):
            # The operator can mend these, and the approval should not be lost meanwhile.
            _put_back(proposal, refusal.message)
            return
        lifecycle.move(proposal, Status.STALE, actor=ACTOR, detail=refusal.message)
    else:
        _carry_out(proposal, effect)
    _wake_next(proposal)


def _reserve(proposal_id: UUID) -> Proposal | None:
    found = _RUNNABLE(id=proposal_id)
    if not found:
        return None
    [proposal] = found
    reservation = {
        "lease": uuid4(),
        "lease_until": timezone.now() + settings.LEASE,
        "due_at": None,
        "record_lock": proposal.record_key or None,
    }
    try:
        with transaction.atomic():
            if not _while_held(proposal, **reservation):
                return None
    except IntegrityError:
        return None  # Another proposal has the record; this one is woken when that one ends.
    vars(proposal).update(reservation)
    if proposal.overdue:
        lifecycle.expire_if_overdue(proposal)
        return None
    [proposal.agent] = _AGENT(id=proposal.agent_id)
    return proposal


def _while_held(proposal: Proposal, **changes: Any) -> bool:
    return statements.update(Proposal, lifecycle.as_read(proposal), **changes)


@transaction.atomic
def _put_back(proposal: Proposal, cause: str) -> None:
    if unreserve(proposal, TRY_AGAIN_AFTER, detail=cause) and cause != proposal.detail:
        log.record("effect.postponed", actor=ACTOR, proposal=proposal, detail=cause)


def unreserve(proposal: Proposal, pause: timedelta, **changes: str) -> bool:
    """Give up a reservation under which nothing was sent."""
    return _while_held(
        proposal,
        lease=None,
        lease_until=None,
        due_at=timezone.now() + pause,
        record_lock=proposal.record_lock if proposal.in_doubt else None,
        **changes,
    )


def _carry_out(proposal: Proposal, effect: Effect) -> None:
    earlier = _ATTEMPTS(id=proposal.pk)
    if _approval_is_spent(proposal, earlier):
        detail = "It was sent before, and nobody has approved sending it again."
        lifecycle.move(proposal, Status.UNKNOWN, actor=ACTOR, detail=detail)
        return
    # A receiver may refuse a known key with a new body, so every attempt repeats the first.
    body = earlier[0].body if earlier else effect.body
    results = [] if proposal.in_doubt else [Result(Outcome.NOT_SENT, a.detail) for a in earlier]
    while attempt := _begin_attempt(proposal, body):
        store.release_connection()
        results.append(effect.send(body))
        pause = table.pause_before_retry(results, effect.idempotent)
        _record_patiently(proposal, attempt, results, last=pause is None)
        if pause is None:
            return
        store.release_connection()
        sleep(pause)


def _approval_is_spent(proposal: Proposal, earlier: list[Attempt]) -> bool:
    """A gateway can write a status, but no attempt or approval, so only those are believed."""
    sent = [attempt.started_at for attempt in earlier if attempt.outcome != Outcome.NOT_SENT]
    return bool(sent) and not proposal.approvals.filter(created_at__gt=max(sent)).exists()


def _record_patiently(
    proposal: Proposal, attempt: Attempt, results: list[Result], *, last: bool
) -> None:
    """Only this thread knows the outcome, so it waits a while for a store that is restarting."""
    deadline = monotonic() + settings.LEASE.total_seconds()
    while True:
        try:
            with transaction.atomic():
                # A commit that seemed to fail may have gone through.
                if _end_attempt(proposal, attempt, results[-1]) and last:
                    _conclude(copy(proposal), results)
            break
        except (OperationalError, InterfaceError):
            if monotonic() > deadline:
                raise
            connection.close()
            sleep(0.5)
    facts = {"proposal": str(proposal.pk), "tool": proposal.tool, "outcome": results[-1].outcome}
    logger.info("Attempt for %s: %s", proposal.pk, results[-1].detail, extra=facts)


@transaction.atomic
def _begin_attempt(proposal: Proposal, body: str) -> Attempt | None:
    """The claim. Only a worker whose UPDATE matched may send."""
    until = timezone.now() + settings.LEASE
    if proposal.status == Status.APPROVED:
        claimed = lifecycle.move(proposal, Status.EXECUTING, actor=ACTOR, lease_until=until)
    else:
        claimed = _while_held(proposal, lease_until=until)
    if not claimed:
        return None
    attempt = Attempt(proposal_id=proposal.pk, worker=heartbeats.own_name(), body=body)
    statements.insert_and_read_id(attempt)
    return attempt


def _end_attempt(proposal: Proposal, attempt: Attempt, result: Result) -> bool:
    said = {"outcome": result.outcome, "detail": result.detail}
    unfinished = {"id": attempt.pk, "finished_at": None}
    if not statements.update(Attempt, unfinished, finished_at=timezone.now(), **said):
        return False
    log.record("effect.attempted", actor=ACTOR, proposal=proposal, attempt=attempt.pk, **said)
    return True


def _conclude(proposal: Proposal, results: list[Result]) -> None:
    last, status = results[-1], table.conclusion(results)
    detail = last.detail if len(results) == 1 else f"{last.detail}, after {len(results)} attempts"
    changes = {"detail": detail, "result": last.value}
    if proposal.kind == Kind.PROXIED and proposal.unattended and status != Status.UNKNOWN:
        # An allowed call's secrets were needed only to make it.
        changes["arguments"] = mask(proposal.arguments)
    if lifecycle.move(proposal, status, actor=ACTOR, **changes):
        return
    # A slow success outlived its lease. It is still a success, unless a person has spoken since.
    current = lifecycle.locked(proposal.pk)
    if status == Status.EXECUTED and current.status == Status.UNKNOWN:
        lifecycle.move(current, status, actor=ACTOR, **changes)


def _wake_next(proposal: Proposal) -> None:
    if settings.BROKER_URL and proposal.record_key:
        for (pk,) in _NEXT_ON_RECORD(key=proposal.record_key):
            lifecycle.nudge_worker(pk)
