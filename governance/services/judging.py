"""Working out what a call needs, without changing anything.

The gateway does this when a call arrives and the worker does it again before it acts, so that
nothing the gateway stored has to be believed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import ontologiq
from governance import store
from governance.digests import digest_of
from governance.errors import Refusal
from governance.models import DEFAULT_QUEUE, Agent, Kind
from governance.models.upstreams import ProxiedTool
from governance.release import Compiled
from guardrails import Decision, Verdict

# Why a person is needed: a policy engine's reason, or one of ours in the same shape.
Hold = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """A call, by everything that its digest covers."""

    kind: str
    agent: Agent
    tool: str
    arguments: dict[str, Any]
    cwd: str = ""
    dialect: str = ""

    @cached_property
    def digest(self) -> str:
        return digest_of(
            self.kind, self.agent.pk, self.tool, self.arguments, self.cwd, self.dialect
        )


@dataclass
class Judgement:
    request: Request
    decision: Decision
    call: ontologiq.ReadCall | ontologiq.ActionCall | None = None
    action: ontologiq.Action | None = None
    assessment: ontologiq.Assessment | None = None
    holds: list[Hold] = field(default_factory=list)
    proxied: ProxiedTool | None = None
    record_key: str = ""

    def __post_init__(self) -> None:
        self.add_holds(self.decision)

    def add_holds(self, decision: Decision) -> None:
        if decision.verdict is Verdict.ASK:
            self.holds += [h for r in decision.reasons if (h := r.as_dict()) not in self.holds]

    def hold(self, policy: str, message: str) -> None:
        self.holds.append({"policy": policy, "effect": "ask", "message": message})

    @property
    def fingerprint(self) -> str:
        if self.proxied:
            return self.proxied.accepted_fingerprint
        return self.action.fingerprint if self.action else ""

    @property
    def definition(self) -> str:
        if self.proxied:
            return self.proxied.accepted_definition
        return self.action.definition if self.action else ""

    @property
    def runs_freely(self) -> bool:
        """A proxied call that policy allows: like an allowed guarded call, it needs no person."""
        return bool(self.proxied) and not self.holds

    @property
    def routes(self) -> dict[str, int]:
        """Queue name -> approvers. A call that needs nobody still belongs to a queue."""
        home = (self.action and self.action.queue) or DEFAULT_QUEUE
        wanted = self.action.approvers if self.action else 1
        names = {hold.get("queue") or home for hold in self.holds} or {home}
        return {name: wanted if name == home else 1 for name in names}


@contextmanager
def ontology_refusals() -> Iterator[None]:
    try:
        yield
    except ontologiq.ToolError as error:
        raise Refusal(error.code, error.message, **error.extra) from None
    except (ontologiq.WarehouseUnavailable, ontologiq.UnsetVariable) as error:
        raise Refusal("unavailable", str(error)) from None


def caller_of(agent: Agent) -> ontologiq.Caller:
    return ontologiq.Caller(tuple(agent.roles), agent.attributes)


def require_role(release: Compiled, agent: Agent, tool: str) -> None:
    if release.role_verdict(tool, agent.roles) is Verdict.DENY:
        raise Refusal("denied_role", f"The role {', '.join(agent.roles)} may not call {tool}.")


def require_not_denied(judgement: Judgement) -> None:
    decision = judgement.decision
    if decision.verdict is Verdict.DENY:
        denials = [reason for reason in decision.reasons if reason.effect == Verdict.DENY]
        message = " ".join(reason.message for reason in denials)
        raise Refusal("denied_policy", message, reasons=[r.as_dict() for r in denials])


def judge_arguments(release: Compiled, request: Request) -> Judgement:
    """For a tool that the ontology does not describe."""
    decision = release.decide(
        request.tool, request.arguments, request.agent.roles, request.cwd, request.dialect
    )
    return Judgement(request, decision)


def judge_ontology_call(
    release: Compiled, agent: Agent, tool: str, arguments: dict[str, Any]
) -> Judgement:
    """Role, arguments and policies. The warehouse is not touched."""
    ontology = release.ontology_of(tool)
    require_role(release, agent, tool)
    with ontology_refusals():
        call = ontology.prepare(tool, arguments, caller_of(agent))
    if isinstance(call, ontologiq.ActionCall):
        request, action = Request(Kind.ACTION, agent, tool, dict(call.arguments)), call.action
    else:
        request, action = Request(Kind.READ, agent, tool, arguments), None
    decision = release.decide(tool, request.arguments, agent.roles, touches=call.touches)
    return Judgement(request, decision, call, action)


def may_read_record(release: Compiled, judgement: Judgement) -> bool:
    """An action must not be a way round a rule that holds or forbids reading its record."""
    request, action = judgement.request, judgement.action
    assert action
    columns = release.project_of(request.tool).objects[action.object].identity
    identity = {column: request.arguments[column] for column in columns}
    try:
        read = judge_ontology_call(release, request.agent, f"get_{action.object}", identity)
    except Refusal:
        return False
    return read.decision.verdict is Verdict.ALLOW


def assess(release: Compiled, judgement: Judgement) -> ontologiq.Assessment:
    """Add what an action's own rules say about the record as it is now."""
    request, call = judgement.request, judgement.call
    assert isinstance(call, ontologiq.ActionCall)
    store.release_connection()  # The warehouse may keep us waiting.
    try:
        with ontology_refusals():
            assessment = judgement.assessment = release.ontology_of(request.tool).assess(call)
    except Refusal as refusal:
        if refusal.extra.get("state") and not may_read_record(release, judgement):
            message = "The record does not satisfy the action's precondition."
            raise Refusal(refusal.code, message, state=None) from None
        raise
    # By table, since two objects can describe one row.
    table = release.project_of(request.tool).objects[call.action.object].table
    judgement.record_key = digest_of(table, assessment.identity)
    # The stored key, so that two spellings of one record make one call.
    arguments = request.arguments | dict(assessment.identity)
    judgement.request = Request(request.kind, request.agent, request.tool, arguments)
    if arguments != request.arguments:
        decision = release.decide(
            request.tool, arguments, request.agent.roles, "", "", call.touches
        )
        judgement.decision = decision
        require_not_denied(judgement)
        judgement.add_holds(decision)
    name = f"{call.action.object}.{call.action.name}"
    for sentence in assessment.needs_person:
        judgement.hold(name, sentence)
    if not (assessment.needs_person or request.agent.unattended):
        judgement.hold(name, "This agent may not act without a person.")
    return assessment
