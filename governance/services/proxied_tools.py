"""Proxied tools as agents meet them: which are offered, and what a call of one needs."""

from typing import Any

from django.db.models import F

from governance.errors import Refusal
from governance.models import Agent, Kind
from governance.models.upstreams import PREFIX, ProxiedTool
from governance.release import Compiled
from governance.services import judging
from governance.services.judging import Judgement, Request
from governance.upstreams import arguments as schemas
from guardrails import Verdict
from secondkey_common import jsontext

_STRICTNESS = {Verdict.ALLOW: 0, Verdict.ASK: 1, Verdict.DENY: 2}


def exists(name: str) -> bool:
    return name.startswith(PREFIX) and ProxiedTool.objects.filter(name=name, listed=True).exists()


def offered(release: Compiled, agent: Agent) -> list[dict[str, Any]]:
    accepted = ProxiedTool.objects.filter(listed=True, fingerprint=F("accepted_fingerprint"))
    return [
        _described(tool)
        for tool in (accepted.defer("definition") if agent.roles else ())
        if release.role_verdict(tool.name, agent.roles) is not Verdict.DENY
    ]


def _described(tool: ProxiedTool) -> dict[str, Any]:
    definition = jsontext.loads_own(tool.accepted_definition)
    return {
        "name": tool.name,
        "description": definition.get("description", ""),
        "input_schema": schemas.input_schema(definition),
        # A client may skip its own prompt on this hint, so it is the operator's word.
        "annotations": definition.get("annotations", {}) | {"readOnlyHint": tool.read_only},
    }


def judge(release: Compiled, agent: Agent, name: str, arguments: dict[str, Any]) -> Judgement:
    tool = ProxiedTool.objects.select_related("server").filter(name=name, listed=True).first()
    if tool is None:
        raise Refusal("unknown_tool", f"There is no tool called {name!r}.")
    if not agent.roles:
        raise Refusal("denied_role", f"An agent with no role may not call {name}.")
    judging.require_role(release, agent, name)
    if tool.held:
        raise held(name)
    schemas.check(tool.accepted_definition, arguments)
    # Which folder the server would read a relative path in is not known, so each one counts.
    decisions = [
        release.decide(name, arguments, agent.roles, folder)
        for folder in tool.server.folders or [""]
    ]
    strictest = max(decisions, key=lambda decision: _STRICTNESS[decision.verdict])
    judgement = Judgement(Request(Kind.PROXIED, agent, name, arguments), strictest, proxied=tool)
    if strictest.verdict is Verdict.ASK:
        for decision in decisions:
            judgement.add_holds(decision)
    return judgement


def held(name: str) -> Refusal:
    return Refusal(
        "tool_held",
        f"{name} is new or has changed on its server, and cannot be used until staff accept that. "
        "Tell the user; do not work around it.",
    )


def unreachable(server: str, cause: object) -> Refusal:
    return Refusal("unavailable", f"The server {server} cannot be used: {cause}.")
