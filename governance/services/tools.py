"""Enforced calls: the tools that Secondkey itself runs. REST and MCP both come through here."""

from dataclasses import dataclass
from typing import Any

import ontologiq
from governance import store
from governance.audit import calls
from governance.errors import Refusal
from governance.models import Kind, Proposal, Status
from governance.models.upstreams import PREFIX
from governance.release import Compiled
from governance.services import (
    history,
    judging,
    own_proposals,
    proposal_tools,
    proposing,
    proxied_tools,
)
from governance.services.agents import Principal
from governance.services.judging import Judgement
from guardrails import Verdict
from secondkey_common.problems import nearest

UNATTENDED_WAIT = 15


@dataclass(frozen=True, slots=True)
class Reply:
    body: dict[str, Any]
    status: int = 200


def offered(principal: Principal) -> list[dict[str, Any]]:
    """Only what this agent may call."""
    agent, release = principal.agent, principal.release
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": tool.input_schema,
            "annotations": tool.annotations,
        }
        for ontology in release.ontologies.values()
        for tool in ontology.tools_for(judging.caller_of(agent))
        if release.role_verdict(tool.name, agent.roles) is not Verdict.DENY
    ]
    return tools + proxied_tools.offered(release, agent) + proposal_tools.DESCRIPTIONS


def call(
    principal: Principal, tool: str, arguments: dict[str, Any], *, reason: str = "", key: str = ""
) -> Reply:
    """Raises `Refusal`. Either way, the audit row is committed before this returns."""
    agent, release = principal.agent, principal.release
    try:
        if tool in proposal_tools.NAMES:
            return Reply(proposal_tools.call(agent, tool, arguments))
        judge = proxied_tools.judge if tool.startswith(PREFIX) else judging.judge_ontology_call
        judgement = judge(release, agent, tool, arguments)
    except Refusal as refusal:
        if refusal.code == "unknown_tool":
            # Only among this agent's own, so that a guess shows it no other tool.
            match = nearest(tool, [each["name"] for each in offered(principal)])
            refusal.message += f" Did you mean '{match}'?" if match else ""
        calls.record_refusal(agent, tool, refusal)
        raise
    with calls.refusals_recorded(release, judgement):
        judging.require_not_denied(judgement)
        if isinstance(judgement.call, ontologiq.ActionCall):
            return _act(release, judgement, judgement.call, reason, key)
        if judgement.proxied:
            server = judgement.proxied.server
            if server.problem and judgement.runs_freely:
                raise proxied_tools.unreachable(server.name, server.problem)
            return proposal_reply(_proposed(release, judgement, reason, key))
        return _read(release, judgement, reason)


def _read(release: Compiled, judgement: Judgement, reason: str) -> Reply:
    if not judgement.holds:
        rows = _rows(release, judgement)
        calls.record(release, judgement, "call.read", rows=rows["count"])
        return Reply(rows)
    proposal = proposing.propose(release, judgement, reason=reason)
    if proposal.status == Status.APPROVED:
        # Read first, so that a warehouse fault does not use the approval up.
        own_proposals.require_valid(release, proposal)
        rows = _rows(release, judgement)
        own_proposals.spend(release, judgement, proposal)
        return Reply(rows)
    return proposal_reply(proposal)


def _rows(release: Compiled, judgement: Judgement) -> dict[str, Any]:
    assert isinstance(judgement.call, ontologiq.ReadCall)
    store.release_connection()  # The warehouse may keep us waiting.
    with judging.ontology_refusals():
        return release.ontology_of(judgement.request.tool).read(judgement.call)


def _act(
    release: Compiled, judgement: Judgement, call: ontologiq.ActionCall, reason: str, key: str
) -> Reply:
    assessment = judging.assess(release, judgement)
    if call.dry_run:
        return Reply(_dry_run(release, judgement, call.action, assessment))
    return proposal_reply(_proposed(release, judgement, reason, key), would=call.action.would)


def _proposed(release: Compiled, judgement: Judgement, reason: str, key: str) -> Proposal:
    proposal = proposing.propose(release, judgement, reason=reason, key=key)
    if proposal.unattended:
        return own_proposals.get(judgement.request.agent, proposal.pk, wait=UNATTENDED_WAIT)
    return proposal


def _dry_run(
    release: Compiled,
    judgement: Judgement,
    action: ontologiq.Action,
    assessment: ontologiq.Assessment,
) -> dict[str, Any]:
    history.apply_limits(judgement)
    history.hold_if_repeat(judgement, proposing.twins_of(judgement), "")
    calls.record(release, judgement, "call.dry_run")
    body = {
        "outcome": "dry_run",
        "would": action.would,
        "approval_required": bool(judgement.holds),
        "reasons": [hold["message"] for hold in judgement.holds],
        "note": "Nothing was done. Call again without dry_run to propose it.",
    }
    if judging.may_read_record(release, judgement):
        body["record"] = assessment.record
        if assessment.redacted_properties:
            body["redacted_properties"] = list(assessment.redacted_properties)
    return body


def proposal_reply(proposal: Proposal, **extra: Any) -> Reply:
    if proposal.status == Status.REJECTED:
        refusal = own_proposals.refusal("rejected", proposal)
        refusal.extra["outcome"] = Status.REJECTED
        refusal.audited = True  # As `call.repeated`.
        raise refusal
    body = {
        "outcome": proposal.status,
        "proposal_id": str(proposal.pk),
        "kind": proposal.kind,
        "status": proposal.status,
        "expires_at": proposal.expires_at,
        "reasons": [hold["message"] for hold in proposal.held_for],
        "note": own_proposals.advice(proposal),
        **extra,
    }
    if proposal.kind == Kind.PROXIED and proposal.result:
        body["result"] = proposal.result
    return Reply(body | ({"detail": proposal.detail} if proposal.detail else {}), 202)
