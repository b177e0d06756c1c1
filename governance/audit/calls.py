"""The record of what agents ask for: an audit row, and the arguments in a table of their own."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from uuid import UUID

from governance import statements
from governance.audit import log
from governance.errors import Refusal
from governance.masking import mask
from governance.models import Agent, Call, Proposal

if TYPE_CHECKING:
    from governance.release import Compiled
    from governance.services.judging import Judgement

MAX_TARGETS = 50
MAX_TEXT = 500


def record(
    release: "Compiled",
    judgement: "Judgement",
    event: str,
    proposal: Proposal | None = None,
    **data: Any,
) -> UUID:
    """Commits before it returns, unless inside a transaction. Returns the call's id."""
    request, decision = judgement.request, judgement.decision
    policies = list(dict.fromkeys(reason.policy for reason in decision.reasons))
    observed = list(dict.fromkeys(reason.policy for reason in decision.observed))
    call = Call(
        agent_id=request.agent.pk,
        kind=request.kind,
        tool=request.tool,
        arguments=mask(request.arguments),
        cwd=request.cwd,
        dialect=request.dialect,
        roles=request.agent.roles,
        verdict=decision.verdict,
        policies=policies + observed,
        proposal_id=proposal.pk if proposal else None,
    )
    data |= {"call": call.pk, "release": release.id, "verdict": decision.verdict}
    # An ontology tool's columns follow from its name and the release.
    targets = [t for t in decision.targets if not (judgement.call and t.kind == "column")]
    described = [f"{t.kind} {_shortened(t.value)}" for t in targets[:MAX_TARGETS]]
    lists = {"targets": described, "policies": policies, "observed": observed}
    data |= {key: items for key, items in lists.items() if items}
    data |= {"proposal": proposal, "tool": request.tool, "digest": request.digest}
    statements.insert(call, log.row(event, actor=request.agent, **data))
    return call.pk


def _shortened(text: str) -> str:
    """Masked before it is cut, since half a secret is not recognised."""
    return text if len(text) <= MAX_TEXT else mask(text)[:MAX_TEXT]


def record_refusal(agent: Agent, tool: str, refusal: Refusal) -> None:
    """The message may quote the agent's arguments, which do not belong in a permanent row."""
    log.record("call.refused", actor=agent, tool=tool, error=refusal.code)
    refusal.audited = True


@contextmanager
def refusals_recorded(release: "Compiled", judgement: "Judgement") -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if not refusal.audited:
            # Tied to the proposal that it repeats, so that only that one's queues can read it.
            twin_id = refusal.extra.get("proposal_id")
            twin = Proposal.objects.get(pk=twin_id) if twin_id else None
            record(release, judgement, "call.refused", twin, error=refusal.code)
            refusal.audited = True
        raise
