"""What an agent can do with its own proposals: look, wait, cancel, and spend an approval."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Case, Q, When
from django.utils import timezone

from governance.audit import calls
from governance.errors import Refusal
from governance.models import OPEN, RUN_BY_WORKER, WAITING, Agent, Kind, Proposal, Status
from governance.release import Compiled
from governance.services import lifecycle, rechecking, waiting
from governance.services.judging import Judgement

PAGE = 100

# For the model, which must know whether to wait, give up or change the call.
_ADVICE = {
    Status.PENDING: "A person must approve this before anything happens, and you cannot approve "
    "it yourself. Tell the user the proposal id, then wait or go on with other work.",
    Status.APPROVED: "Approved. Secondkey will carry it out; check the proposal for the outcome.",
    Status.EXECUTING: "Secondkey is carrying it out; check the proposal for the outcome.",
    Status.EXECUTED: "The effect was applied.",
    Status.FAILED: "The effect was not applied.",
    Status.UNKNOWN: "It was sent, and may or may not have applied. Do not try again: a person "
    "will settle it.",
    Status.REDEEMED: "The approval has been used. Another run needs a new one.",
    Status.STALE: "Nothing was done, because it is no longer valid. Check the facts before you "
    "ask again.",
    Status.REJECTED: "A person rejected this. Do not repeat it; give up, or change the call.",
    Status.CANCELLED: "It was cancelled, and nothing was done.",
    Status.EXPIRED: "Time ran out, and nothing was done. Ask again only if it is still needed.",
}


def advice(proposal: Proposal) -> str:
    if proposal.status == Status.APPROVED and proposal.kind not in RUN_BY_WORKER:
        return "Approved for one run. Make the very same call again."
    said = f" The reviewer's note: {proposal.note}" if proposal.status == Status.REJECTED else ""
    return _ADVICE[Status(proposal.status)] + (said if proposal.note else "")


def describe(proposal: Proposal) -> dict[str, Any]:
    finished = proposal.status not in OPEN
    return {
        "id": str(proposal.pk),
        "proposal_id": str(proposal.pk),
        "kind": proposal.kind,
        "tool": proposal.tool,
        "status": proposal.status,
        "created_at": proposal.created_at,
        "expires_at": proposal.expires_at,
        "reasons": [hold["message"] for hold in proposal.held_for],
        "note": proposal.note,
        "outcome": proposal.status if finished else None,
        "detail": proposal.detail,
        "result": proposal.result,
        "message": advice(proposal),
    }


def get(agent: Agent, proposal_id: UUID, *, wait: float = 0) -> Proposal:
    """With `wait`, returns early once there is nothing left for the agent to wait for."""
    proposal = Proposal.objects.filter(pk=proposal_id, agent_id=agent.pk).first()
    if proposal is None:
        raise Refusal("not_found", "There is no such proposal.")
    if wait and waiting.unsettled(proposal.kind, proposal.status, proposal.expires_at):
        waiting.until_settled(proposal, wait)
        proposal.refresh_from_db()
    return lifecycle.expire_if_overdue(proposal)


def page(agent: Agent, *, status: str = "", before: UUID | None = None) -> dict[str, Any]:
    """Newest first. `next`, where present, is the `before` of the following page."""
    rows = Proposal.objects.filter(agent_id=agent.pk).order_by("-id")
    if status:
        # With no worker running, one that is overdue still has its old status.
        overdue = Q(status__in=WAITING, expires_at__lte=timezone.now())
        rows = rows.filter(Q(status=status) | (overdue if status == Status.EXPIRED else Q()))
    if before:
        rows = rows.filter(pk__lt=before)
    # A page of proxied results could be a hundred megabytes, so each is fetched by its id.
    small = Case(When(~Q(kind=Kind.PROXIED), then="result"))
    found = list(rows.defer("result").annotate(small_result=small)[: PAGE + 1])
    for row in found:
        row.result = row.small_result
    current = [lifecycle.expire_if_overdue(proposal) for proposal in found[:PAGE]]
    listed = {"proposals": [describe(p) for p in current if status in ("", p.status)]}
    return listed | ({"next": str(found[PAGE - 1].pk)} if len(found) > PAGE else {})


def cancel(agent: Agent, proposal_id: UUID) -> Proposal:
    get(agent, proposal_id)
    with transaction.atomic():
        proposal = lifecycle.locked(proposal_id)
        # Sending again was a person's decision, about something that may already have happened.
        if proposal.status not in WAITING or proposal.in_doubt:
            raise refusal("not_open", proposal, "It is too late to cancel.")
        lifecycle.move(proposal, Status.CANCELLED, actor=agent)
    return proposal


def require_valid(release: Compiled, proposal: Proposal) -> Judgement:
    """The last check on a call that the agent itself will complete; failing it is final."""
    if proposal.status != Status.APPROVED:
        raise refusal("not_approved", proposal)
    try:
        return rechecking.recheck(release, proposal)
    except Refusal as cause:
        lifecycle.move(proposal, Status.STALE, actor="secondkey", detail=cause.message)
        proposal.refresh_from_db()
        raise refusal("not_approved", proposal, cause.message) from None


def spend(release: Compiled, judgement: Judgement, proposal: Proposal) -> UUID:
    """Use up the approval. Of any number of racing callers, one gets the call's id."""
    assert proposal.kind in (Kind.GUARDED, Kind.READ)
    with transaction.atomic():
        if lifecycle.move(proposal, Status.REDEEMED, actor=proposal.agent):
            return calls.record(release, judgement, "call.allowed", proposal)
    raise refusal("not_approved", get(proposal.agent, proposal.pk))


def refusal(code: str, proposal: Proposal, cause: str = "") -> Refusal:
    return Refusal(
        code,
        f"{cause} {advice(proposal)}".strip(),
        proposal_id=str(proposal.pk),
        proposal_status=proposal.status,
        note=proposal.note,
    )
