"""The last check before anything happens: is this proposal still what was approved, and valid?"""

from copy import copy

from governance.errors import Refusal
from governance.models import Agent, Kind, Proposal
from governance.release import Compiled
from governance.services import history, judging, proposing, proxied_tools, rights
from governance.services.judging import Judgement, Request


def request_of(proposal: Proposal, agent: Agent | None = None) -> Request:
    return Request(
        proposal.kind,
        agent or proposal.agent,
        proposal.tool,
        proposal.arguments,
        proposal.cwd,
        proposal.dialect,
    )


def recheck(release: Compiled, proposal: Proposal) -> Judgement:
    """Raises a `Refusal` with the cause. Only the code `unavailable` is worth another try."""
    agent = proposal.agent
    if request_of(proposal).digest != proposal.digest:
        raise Refusal("tampered", "The stored call is not the one that was proposed.")
    if agent.suspended:
        raise Refusal("denied_role", "The agent is suspended.")
    judgement = _judge(release, proposal, agent)
    if (agent.roles, agent.attributes) != (proposal.roles, proposal.attributes):
        # Rights gained since do not help, just as rights lost since do count.
        then = copy(agent)
        then.roles, then.attributes = proposal.roles, proposal.attributes
        judgement.holds += _judge(release, proposal, then).holds
    if (judgement.request.digest, judgement.record_key) != (proposal.digest, proposal.record_key):
        raise Refusal("tampered", "The call no longer names the record that it was made for.")
    history.apply_limits(judgement, proposal)
    if proposal.unattended:
        twins = [twin for twin in proposing.twins_of(judgement) if twin != proposal]
        history.hold_if_repeat(judgement, twins, proposal.idempotency_key)
    _require_consent(proposal, judgement)
    return judgement


def _judge(release: Compiled, proposal: Proposal, agent: Agent) -> Judgement:
    if proposal.kind == Kind.GUARDED:
        if release.has_tool(proposal.tool) or proxied_tools.exists(proposal.tool):
            raise Refusal("enforced_tool", "Secondkey now runs this tool itself.")
        judgement = judging.judge_arguments(release, request_of(proposal, agent))
    elif proposal.kind == Kind.PROXIED:
        judgement = proxied_tools.judge(release, agent, proposal.tool, proposal.arguments)
    else:
        judgement = judging.judge_ontology_call(release, agent, proposal.tool, proposal.arguments)
    judging.require_not_denied(judgement)
    if judgement.action:
        judging.assess(release, judgement)
    return judgement


def _require_consent(proposal: Proposal, judgement: Judgement) -> None:
    changed = judgement.fingerprint != proposal.fingerprint
    trusted = proposal.kind == Kind.ACTION and proposal.agent.unattended and not judgement.holds
    if proposal.unattended and not changed and (trusted or judgement.runs_freely):
        return
    routes = rights.stored_routes(proposal)
    if judgement.holds:
        for name, approvers in judgement.routes.items():
            routes[name] = max(approvers, routes.get(name, 1))
    if rights.consented(proposal, routes, judgement.fingerprint):
        return
    if changed and not proposal.approvals.filter(fingerprint=judgement.fingerprint).exists():
        cause = "The action's definition changed, and no reviewer has confirmed the change."
    elif proposal.unattended and judgement.holds:
        cause = f"It now needs a person: {judgement.holds[0]['message']}"
    else:
        cause = "It lacks the approvals it needs now: a right was withdrawn, or a rule added."
    raise Refusal("not_approved", cause)
