"""The two tools with which a model follows up its own proposals. No role can lose them."""

from typing import Any
from uuid import UUID

from governance.audit import log
from governance.errors import Refusal
from governance.models import Agent
from governance.services import own_proposals, waiting

_ID = {"type": "string", "format": "uuid"}
_WAIT = {
    "type": "integer",
    "minimum": 0,
    "maximum": waiting.MAX_WAIT,
    "description": "Seconds to wait for a decision or an outcome.",
}


def _tool(name: str, text: str, read_only: bool, **schema: Any) -> dict[str, Any]:
    return {
        "name": name,
        "description": text,
        "input_schema": {"type": "object", **schema, "additionalProperties": False},
        "annotations": {
            "readOnlyHint": read_only,
            "idempotentHint": True,
            "destructiveHint": False,
            "openWorldHint": False,
        },
    }


DESCRIPTIONS = [
    _tool(
        "proposal_status",
        "See what became of one of your proposals: its status, the reviewer's note and the "
        "outcome. Without an id, lists your latest proposals.",
        True,
        properties={"proposal_id": _ID, "wait": _WAIT},
    ),
    _tool(
        "proposal_cancel",
        "Withdraw one of your proposals that has not started to run.",
        False,
        properties={"proposal_id": _ID},
        required=["proposal_id"],
    ),
]
NAMES = {tool["name"]: tool["input_schema"]["properties"] for tool in DESCRIPTIONS}


def call(agent: Agent, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    if unknown := arguments.keys() - NAMES[tool].keys():
        takes = ", ".join(NAMES[tool])
        raise Refusal("invalid_arguments", f"{tool} takes {takes}, not {min(unknown)[:80]!r}.")
    if tool == "proposal_cancel":
        return own_proposals.describe(own_proposals.cancel(agent, _id(arguments)))
    wait = arguments.get("wait", 0)
    if type(wait) is not int or not 0 <= wait <= waiting.MAX_WAIT:
        raise Refusal("invalid_arguments", f"wait must be a whole number, 0 to {waiting.MAX_WAIT}.")
    proposal = None
    if "proposal_id" in arguments:
        proposal = own_proposals.get(agent, _id(arguments), wait=wait)
    log.record("call.status", actor=agent, proposal=proposal, tool=tool)
    return own_proposals.describe(proposal) if proposal else own_proposals.page(agent)


def _id(arguments: dict[str, Any]) -> UUID:
    try:
        return UUID(str(arguments.get("proposal_id")))
    except ValueError:
        raise Refusal("invalid_arguments", "proposal_id must be a proposal's id.") from None
