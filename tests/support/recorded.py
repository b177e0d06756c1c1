"""Comparing an answer with one recorded from ontologiq 0.3.0."""

import json
import re
from decimal import Decimal

from tests.support.processes import ROOT

CALLS = json.loads((ROOT / "tests/ontologiq/claims-calls.json").read_text())["calls"]

# Where Secondkey differs on purpose; docs/from-ontologiq.md gives the reasons.
ON_PURPOSE = {
    "pay-no-role": {"is_error": True, "result": {"error": "denied_role"}, "webhooks": []},
    "pay-small-auto-off": {
        "is_error": False,
        "result": {"outcome": "pending_approval"},
        "webhooks": [],
    },
}
_WORDING = {"message", "note", "detail"}


def agent_options(case):
    return {"attributes": case.get("actor"), "unattended": case.get("auto_effects", True)}


def webhooks(requests):
    return [
        {"method": "POST", "path": r.path, "headers": dict(r.headers), "body": json.loads(r.body)}
        for r in requests
    ]


def check(case, is_error, result, requests):
    recorded = {key: case[key] for key in ("is_error", "result", "webhooks")}
    expected = ON_PURPOSE.get(case["id"]) or case.get("right", recorded)
    got = {"is_error": is_error, "result": result, "webhooks": webhooks(requests)}
    assert any(fits(one, got) for one in expected.get("any_of", [expected])), (expected, got)


def fits(expected, got, whole=False):
    """A reply may hold more fields than were recorded, but a row or a parameter list may not."""
    if isinstance(expected, dict):
        return (
            isinstance(got, dict)
            and (not whole or expected.keys() == got.keys())
            and all(
                key in got and fits(value, got[key], key in ("rows", "record", "params"))
                for key, value in expected.items()
                if key not in _WORDING
            )
        )
    if isinstance(expected, list):
        return len(expected) == len(got) and all(
            fits(one, other, whole) for one, other in zip(expected, got, strict=True)
        )
    if isinstance(expected, str) and re.fullmatch(r"-?\d+\.\d+", expected):
        return isinstance(got, str) and Decimal(expected) == Decimal(got)
    return expected == "<any>" or (type(expected), expected) == (type(got), got)
