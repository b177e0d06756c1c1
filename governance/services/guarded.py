"""Guarded calls: the agent's host asks first, and runs the tool itself."""

from typing import Any
from uuid import UUID

from django.db import transaction

from governance.audit import calls, log
from governance.errors import Refusal
from governance.masking import mask
from governance.models import Call, Kind, Proposal, Status
from governance.services import judging, own_proposals, proposing, proxied_tools
from governance.services.agents import Principal
from governance.services.judging import Request
from guardrails import Verdict


def decide(principal: Principal, request: Request, *, reason: str = "") -> dict[str, Any]:
    release = principal.release
    if release.has_tool(request.tool) or proxied_tools.exists(request.tool):
        raise Refusal(
            "enforced_tool",
            f"Secondkey runs {request.tool} itself. Call POST /api/v1/tools/{request.tool}.",
        )
    judgement = judging.judge_arguments(release, request)
    reply = judgement.decision.as_dict()
    if judgement.decision.verdict is Verdict.ALLOW:
        return reply | {"call_id": calls.record(release, judgement, "call.allowed")}
    if judgement.decision.verdict is Verdict.DENY:
        calls.record(release, judgement, "call.denied")
        advice = "Policy forbids this call. Do not retry it or work around it; change it or stop."
        return reply | {"message": advice}
    with calls.refusals_recorded(release, judgement):
        proposal = proposing.propose(release, judgement, reason=reason)
    return reply | {
        "verdict": Verdict.DENY if proposal.status == Status.REJECTED else Verdict.ASK,
        "proposal_id": str(proposal.pk),
        "status": proposal.status,
        "expires_at": proposal.expires_at,
        "note": proposal.note,
        "message": own_proposals.advice(proposal),
    }


def redeem(principal: Principal, proposal_id: UUID, request: Request) -> dict[str, Any]:
    """Succeeds once for each approval, and only for the call that was reviewed."""
    proposal = own_proposals.get(principal.agent, proposal_id)
    try:
        if proposal.kind != Kind.GUARDED:
            raise Refusal("not_approved", "Secondkey runs this call itself; it cannot be redeemed.")
        if request.digest != proposal.digest:
            raise Refusal(
                "arguments_differ", "This is not the call that was reviewed. Ask for a decision."
            )
        judgement = own_proposals.require_valid(principal.release, proposal)
        call_id = own_proposals.spend(principal.release, judgement, proposal)
    except Refusal as refusal:
        log.record("redeem.refused", actor=principal.agent, proposal=proposal, error=refusal.code)
        refusal.audited = True
        raise
    return own_proposals.describe(proposal) | {"verdict": Verdict.ALLOW, "call_id": call_id}


@transaction.atomic
def report_outcome(principal: Principal, call_id: UUID, succeeded: bool, detail: str) -> None:
    """The host's own, unverified word on how a call that it was allowed to run ended."""
    agent = principal.agent
    own = Call.objects.select_for_update().filter(pk=call_id, agent_id=agent.pk, kind=Kind.GUARDED)
    call = own.first()
    held = call.proposal_id if call else None
    proposal = Proposal.objects.filter(pk=held, status=Status.REDEEMED).first() if held else None
    if call is None or not (proposal or call.verdict == Verdict.ALLOW):
        raise Refusal("not_found", "This agent was allowed no call with that id.")
    if call.reported or (proposal and proposal.result):
        raise Refusal("already_reported", "This call's outcome has already been reported.")
    own.update(reported=True)
    result = {"succeeded": succeeded, "detail": mask(detail)}
    if proposal:
        Proposal.objects.filter(pk=proposal.pk).update(result=result)
    log.record(
        "call.reported", actor=agent, proposal=proposal, tool=call.tool, call=call_id, **result
    )
