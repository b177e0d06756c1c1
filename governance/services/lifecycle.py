"""The one table of legal moves, and the one function that makes them."""

from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from governance import statements
from governance.audit import log
from governance.errors import Refusal
from governance.models import OPEN, RUN_BY_WORKER, Proposal, Status
from governance.operations import broker

MOVES: dict[str, set[Status]] = {
    Status.PENDING: {Status.APPROVED, Status.REJECTED, Status.CANCELLED, Status.EXPIRED},
    Status.APPROVED: {
        Status.EXECUTING,
        Status.REDEEMED,
        Status.STALE,
        Status.CANCELLED,
        Status.EXPIRED,
        Status.UNKNOWN,  # In place of the last three, when it had been sent before.
    },
    # Back to approved only when a worker died and provably sent nothing.
    Status.EXECUTING: {Status.EXECUTED, Status.FAILED, Status.UNKNOWN, Status.APPROVED},
    Status.UNKNOWN: {Status.EXECUTED, Status.FAILED, Status.APPROVED},
    Status.REJECTED: {Status.PENDING},
}
_BEFORE_SENDING = {Status.PENDING, Status.APPROVED, Status.REJECTED}
_NEED_TIME_LEFT = {Status.PENDING, Status.APPROVED, Status.EXECUTING, Status.REDEEMED}
_SAY_NOT_APPLIED = {Status.STALE, Status.CANCELLED, Status.EXPIRED, Status.FAILED}


def as_read(proposal: Proposal) -> dict[str, Any]:
    """Matches the row only if nobody has moved or claimed it since `proposal` was read."""
    return {name: getattr(proposal, name) for name in ("id", "status", "in_doubt", "lease")}


def move(
    proposal: Proposal, to: Status, *, actor: log.Actor, event: str = "", **changes: Any
) -> bool:
    """Move `proposal` on, unless its row has changed since it was read. True if it moved.

    The UPDATE's condition picks the winner among racing callers, and holds the expiry.
    """
    if to not in MOVES.get(proposal.status, ()):
        raise ValueError(f"no move from {proposal.status} to {to}")
    now = timezone.now()
    condition = as_read(proposal)
    if proposal.status in _BEFORE_SENDING and to in _NEED_TIME_LEFT:
        condition["expires_at__gt"] = now
    if proposal.in_doubt and to in _SAY_NOT_APPLIED and proposal.status != Status.UNKNOWN:
        cause = changes.get("detail") or to.label
        changes["detail"] = f"Sending again settled nothing: {cause}"
        to, event = Status.UNKNOWN, ""

    runnable = to == Status.APPROVED and proposal.kind in RUN_BY_WORKER
    changes = {"detail": "", **changes, "status": to, "due_at": now if runnable else None}
    changes["finished_at"] = None if to in (*OPEN, Status.UNKNOWN) else now
    if to != Status.EXECUTING:
        changes |= {"lease": None, "lease_until": None}
    in_doubt = changes.get("in_doubt", proposal.in_doubt)
    if changes["finished_at"] or (to == Status.APPROVED and not in_doubt):
        changes["record_lock"] = None

    with transaction.atomic(savepoint=False):
        if not statements.update(Proposal, condition, **changes):
            return False
        said = {key: changes[key] for key in ("detail", "note") if changes.get(key)}
        log.record(event or f"proposal.{to}", actor=actor, proposal=proposal, status=to, **said)
        if runnable:
            nudge_worker(proposal.pk)
    for name, value in changes.items():
        setattr(proposal, name, value)
    return True


def nudge_worker(proposal_id: UUID) -> None:
    """After commit, tell a worker. With no broker, the worker finds the row by itself."""
    if settings.BROKER_URL:
        transaction.on_commit(partial(broker.send_soon, proposal_id))


def locked(proposal_id: UUID, **conditions: Any) -> Proposal:
    """The current row, held until this transaction ends."""
    rows = Proposal.objects.select_for_update(of=["self"]).select_related("agent")
    if proposal := rows.filter(pk=proposal_id, **conditions).first():
        return proposal
    raise Refusal("not_found", "There is no such proposal.")


def expire_if_overdue(proposal: Proposal) -> Proposal:
    """So that whoever looks sees the truth, whether or not a sweep is running."""
    if proposal.overdue and not move(proposal, Status.EXPIRED, actor="secondkey"):
        proposal.refresh_from_db()
    return proposal
