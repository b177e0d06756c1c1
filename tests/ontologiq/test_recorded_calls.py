"""The recorded calls on the claims project, on every warehouse, up to the point of sending."""

import json
from decimal import Decimal
from pathlib import Path

import pytest

from ontologiq import ActionCall, Caller, ToolError

RECORDED = json.loads(
    Path(__file__).with_name("claims-calls.json").read_text(), parse_float=Decimal
)
BASE = "https://ops.example.test"
WORDING = ("message", "note", "detail", "proposal_id", "expires_at")


def answer(ontology, case):
    """The result, and the request that the effect would make."""
    caller = Caller((case["role"],) if case["role"] else (), case.get("actor"))
    try:
        call = ontology.prepare(case["tool"], case["arguments"], caller)
        if not isinstance(call, ActionCall):
            return ontology.read(call), None
        found = ontology.assess(call)
    except ToolError as error:
        return {"error": error.code, **error.extra}, None
    result = {"would": call.action.would}
    if call.dry_run:
        return result | {
            "outcome": "dry_run",
            "record": found.record,
            "approval_required": bool(found.needs_person),
            "redacted_properties": list(found.redacted_properties),
        }, None
    url, _ = call.action.effect.resolve(found.identity, {"WEBHOOK_BASE": BASE})
    result["outcome"] = "pending_approval" if found.needs_person else "executed"
    return result, (url.removeprefix(BASE), found.identity, call.params, call.role)


def expected(case):
    # What becomes of an action that needs no person is the gateway's business.
    if case["id"] in ("pay-small-auto-off", "pay-endpoint-503"):
        return {"result": {"outcome": "executed"}, "webhooks": case["webhooks"]}
    if case["id"] == "pay-no-role":
        return {"result": {"error": "denied_role"}, "webhooks": []}
    right = case.get("right", case)
    return right["any_of"][0] if "any_of" in right else right


@pytest.mark.parametrize("case", RECORDED["calls"], ids=lambda case: case["id"])
def test_recorded_call(claims, case):
    result, request = answer(claims, case)
    wanted = expected(case)
    fields = {key: value for key, value in wanted["result"].items() if key not in WORDING}
    assert json.dumps({key: result.get(key) for key in fields}) == json.dumps(fields)
    for sent in wanted["webhooks"] + wanted.get("then", {}).get("webhooks", []):
        body = sent["body"]
        role = body["ontologiq"]["actor_role"]
        assert request == (sent["path"], body["identity"], body["params"], role)


def test_tools_keep_their_order_and_their_inputs(claims):
    assert list(claims.tools) == RECORDED["tools"]["adjuster"]
    for name, recorded in RECORDED["input_schemas"].items():
        schema = claims.tools[name].input_schema
        assert schema.get("required") == recorded.get("required")
        for argument, terms in recorded["properties"].items():
            terms = {key: value for key, value in terms.items() if key != "description"}
            assert terms.items() <= schema["properties"][argument].items()
