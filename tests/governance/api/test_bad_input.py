import pytest
from django.db import OperationalError

from governance import statements
from governance.models import AuditEvent, Proposal
from tests.support import world

PAY = "tools/propose_claim_pay"


@pytest.mark.parametrize(
    ("path", "body", "status", "code", "cause"),
    [
        (PAY, b'{"claim_id": "501",', 400, "malformed_json", "line 1"),
        (PAY, b'{"claim_id":"501","amount":1,"amount":9}', 400, "malformed_json", "twice"),
        (PAY, b'{"claim_id":"501","amount":NaN}', 400, "malformed_json", "NaN"),
        (PAY, b"[]", 400, "invalid_arguments", "object"),
        (PAY, b'{"claim_id":"501","amount":"9"}', 400, "invalid_arguments", "amount"),
        (PAY, b'{"claim_id":"501","amount":9,"dryrun":true}', 400, "invalid_arguments", "dry_run"),
        pytest.param(PAY, b'{"a":' * 1000, 400, "malformed_json", "nested", id="deep"),
        pytest.param(PAY, b" " * 5_000_000, 413, "too_large", "4 MB", id="large"),
        ("tools/get_nothing", b"{}", 404, "unknown_tool", "get_nothing"),
        ("tools/get_claims", b"{}", 404, "unknown_tool", "Did you mean 'get_claim'?"),
        (f"{PAY}?dry_run=true", b'{"claim_id":"501","amount":9}', 400, "invalid_arguments", "URL"),
        ("tools/proposal_cancel", b'{"proposal_id": 7}', 400, "invalid_arguments", "proposal_id"),
        ("decisions", b"{}", 400, "invalid_arguments", "tool"),
        ("decisions", b'{"tool":"a","arguments":[]}', 400, "invalid_arguments", "arguments"),
        ("decisions", b'{"tool":"a","cwd":"\\u0000"}', 400, "invalid_arguments", "cwd"),
        ("decisions", b'{"tool":"a","args":{}}', 400, "invalid_arguments", "args"),
        ("decisions", b'{"tool":"get_claim"}', 400, "enforced_tool", "/tools/get_claim"),
        ("tools", b"{}", 405, "method_not_allowed", "POST"),
    ],
)
def test_the_error_names_the_cause_and_nothing_changes(adjuster, path, body, status, code, cause):
    reply = adjuster.post(path, body)
    assert reply.headers["Content-Type"] == "application/problem+json"
    assert (reply.status_code, reply.json()["error"]) == (status, code)
    assert cause in reply.json()["detail"]
    assert not Proposal.objects.exists()
    assert [row.data["error"] for row in AuditEvent.objects.filter(event="call.refused")] == [code]


@pytest.mark.parametrize(
    ("fault", "status"), [(OperationalError("disk s3cret"), 503), (KeyError("s3cret"), 500)]
)
def test_a_call_that_cannot_be_audited_is_not_answered(adjuster, monkeypatch, fault, status):
    def fail(*rows):
        raise fault

    monkeypatch.setattr(statements, "insert", fail)
    for reply in (
        adjuster.call("get_claim", claim_id="501"),
        adjuster.post("decisions", {"tool": "get_time"}),
    ):
        assert reply.status_code == status
        assert "s3cret" not in reply.text
        assert not {"rows", "verdict"} & reply.json().keys()


def test_a_suggestion_names_no_tool_of_another_role(adjuster):
    reply = world.add_agent().post("tools/propose_claim_pays", b"{}")
    assert reply.status_code == 404
    assert "'propose_claim_pay'" not in reply.text


def test_a_listing_passes_over_blank_parameters_and_sees_what_is_overdue(adjuster):
    proposal = adjuster.propose()
    Proposal.objects.update(expires_at="2020-01-01T00:00Z")
    for query in ("status=expired&before=", "status=&before="):
        [listed] = adjuster.http.get(f"/api/v1/proposals?{query}").json()["proposals"]
        assert (listed["id"], listed["status"]) == (str(proposal), "expired")


def test_a_flooding_agent_is_slowed_and_another_is_not(configure):
    configure(RATE_LIMIT=2)
    flood, calm = world.add_agent(), world.add_agent()
    replies = [flood.http.get("/api/v1/tools") for _ in range(30)]
    refused = [reply for reply in replies if reply.status_code == 429]
    assert refused[0].headers["Retry-After"] == "1"
    assert calm.http.get("/api/v1/tools").status_code == 200
    assert world.events().count("call.refused") == 1 < len(refused)


def test_open_proposals_are_limited_per_agent(adjuster, configure):
    configure(MAX_OPEN_PROPOSALS=2)
    first, _ = adjuster.propose(memo="a"), adjuster.propose(memo="b")
    reply = adjuster.call("propose_claim_pay", claim_id="501", amount=900, memo="c")
    assert (reply.status_code, reply.json()["error"]) == (429, "too_many_open_proposals")
    assert adjuster.propose(memo="a") == first
    adjuster.call("proposal_cancel", proposal_id=first)
    assert adjuster.propose(memo="c") != first


@pytest.mark.parametrize("header", ["Café ✓".encode(), b"Caf%C3%A9 %E2%9C%93"])
def test_the_reason_is_read_as_utf8(adjuster, header):
    adjuster.post(PAY, {"claim_id": 501, "amount": 900}, Secondkey_Reason=header)
    assert Proposal.objects.get().reason == "Café ✓"
