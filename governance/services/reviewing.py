"""What a signed-in person can do to a proposal. Only the console calls these."""

from typing import Any, Literal
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from governance import release
from governance.audit import log
from governance.errors import Refusal
from governance.models import Approval, Kind, Proposal, Queue, Status
from governance.models.upstreams import ProxiedTool
from governance.services import lifecycle, rechecking, rights

Settlement = Literal["applied", "not_applied", "resend"]


def current_definition(proposal: Proposal) -> tuple[str, str]:
    """The fingerprint and text of the action or proxied tool as it is now; else no text."""
    if proposal.kind == Kind.PROXIED:
        tools = ProxiedTool.objects.filter(name=proposal.tool)
        accepted = tools.values_list("accepted_fingerprint", "accepted_definition").first()
        return accepted or (proposal.fingerprint, "")
    action = release.active().action_of(proposal.tool) if proposal.kind == Kind.ACTION else None
    return (action.fingerprint, action.definition) if action else (proposal.fingerprint, "")


@transaction.atomic
def approve(
    proposal_id: UUID,
    *,
    reviewer: User,
    digest: str,
    confirmed: str = "",
    with_totp: bool = False,
    note: str = "",
) -> Proposal:
    """`digest` is what the reviewer saw; `confirmed`, the changed action's new fingerprint."""
    proposal = lifecycle.locked(proposal_id)
    _require_right(proposal, reviewer, with_totp=with_totp)
    _require_status(proposal, Status.PENDING)
    fingerprint = _consent(proposal, reviewer, digest, confirmed, with_totp, note)
    if rights.consented(proposal, rights.stored_routes(proposal), fingerprint):
        _move(proposal, Status.APPROVED, reviewer, note=note, decided_at=timezone.now())
    return proposal


@transaction.atomic
def reject(proposal_id: UUID, *, reviewer: User, note: str = "") -> Proposal:
    proposal = lifecycle.locked(proposal_id)
    _queues_of(reviewer, proposal)
    _require_status(proposal, Status.PENDING)
    _move(proposal, Status.REJECTED, reviewer, note=note, decided_at=timezone.now())
    return proposal


@transaction.atomic
def lift_rejection(proposal_id: UUID, *, reviewer: User, with_totp: bool = False) -> Proposal:
    """Back to the queue. Approvals from before the rejection stand, but one more must act."""
    proposal = lifecycle.locked(proposal_id)
    _require_right(proposal, reviewer, with_totp=with_totp)
    _require_status(proposal, Status.REJECTED)
    if proposal.agent.suspended:
        raise Refusal("conflict", "This agent is suspended, so the rejection cannot be lifted.")
    _move(proposal, Status.PENDING, reviewer, "proposal.reopened", note="", decided_at=None)
    return proposal


@transaction.atomic
def settle(
    proposal_id: UUID,
    settlement: Settlement,
    *,
    reviewer: User,
    digest: str,
    confirmed: str = "",
    with_totp: bool = False,
    note: str = "",
) -> Proposal:
    """Say what became of an effect whose outcome is unknown, or send it again."""
    proposal = lifecycle.locked(proposal_id)
    _require_right(proposal, reviewer, with_totp=with_totp)
    _require_status(proposal, Status.UNKNOWN)
    if settlement == "resend":
        _consent(proposal, reviewer, digest, confirmed, with_totp, note, again=True)
        expires_at = timezone.now() + settings.PROPOSAL_TTL
        changes = {"note": note, "in_doubt": True, "expires_at": expires_at}
        _move(proposal, Status.APPROVED, reviewer, "proposal.resent", **changes)
    else:
        to = {"applied": Status.EXECUTED, "not_applied": Status.FAILED}[settlement]
        _move(proposal, to, reviewer, "proposal.settled", note=note, detail="Settled by a person.")
    return proposal


def obstacle(proposal: Proposal, reviewer: User, *, with_totp: bool) -> str:
    """Why this person could not approve or settle it; empty if they could."""
    try:
        _require_right(proposal, reviewer, with_totp=with_totp)
    except Refusal as refusal:
        return refusal.message
    return ""


def _queues_of(reviewer: User, proposal: Proposal) -> list[Queue]:
    granted = rights.granted_queues(reviewer, rights.APPROVE)
    if queues := list(granted.filter(routes__proposal=proposal)):
        return queues
    raise Refusal("not_permitted", "You have no right to decide on this proposal's queues.")


def _require_right(proposal: Proposal, reviewer: User, *, with_totp: bool) -> None:
    queues = _queues_of(reviewer, proposal)
    if proposal.agent.owner_id == reviewer.pk:
        raise Refusal("not_permitted", "You own this agent, so someone else must decide.")
    if not with_totp and any(queue.requires_totp for queue in queues):
        raise Refusal("not_permitted", "This queue needs a code from your authenticator app.")


def _require_status(proposal: Proposal, status: Status) -> None:
    if proposal.overdue:
        raise Refusal("not_open", "This proposal has expired.")
    if proposal.status != status:
        now = Status(proposal.status).label.lower()
        raise Refusal("not_open", f"Nothing was changed: this proposal is already marked “{now}”.")


def _consent(
    proposal: Proposal,
    reviewer: User,
    digest: str,
    confirmed: str,
    with_totp: bool,
    note: str,
    again: bool = False,
) -> str:
    if not digest == proposal.digest == rechecking.request_of(proposal).digest:
        raise Refusal("tampered", "This is not the call that you were shown. Open it again.")
    fingerprint, _ = current_definition(proposal)
    changed = fingerprint != proposal.fingerprint
    if changed and confirmed != fingerprint:
        raise Refusal("conflict", "The action has changed. Read the difference and confirm it.")
    consent = {"reviewer": reviewer, "digest": digest, "fingerprint": fingerprint}
    earlier = proposal.approvals.filter(with_totp__gte=with_totp, **consent).exists()
    routes = rights.stored_routes(proposal)
    # Rules can loosen while it waits; then an earlier approver may finish it.
    if earlier and not again and not rights.consented(proposal, routes, fingerprint):
        raise Refusal("conflict", "You have already approved this; it needs someone else too.")
    Approval.objects.create(proposal=proposal, with_totp=with_totp, note=note, **consent)
    said: dict[str, Any] = {"note": note}
    if changed:
        said["confirmed_change"] = [proposal.fingerprint, fingerprint]
    log.record("approval.given", actor=reviewer, proposal=proposal, **said)
    return fingerprint


def _move(proposal: Proposal, to: Status, reviewer: User, event: str = "", **changes: Any) -> None:
    # The row is locked, so only the clock can have refused the move.
    if not lifecycle.move(proposal, to, actor=reviewer, event=event, **changes):
        raise Refusal("not_open", "This proposal has expired.")
