import json

import pytest
from django.conf import settings

import guardrails
from governance.models import AuditEvent, Call, PolicyNode, Proposal
from governance.services import publishing, reviewing
from tests.support import world
from tests.support.processes import ROOT


@pytest.fixture
def agent():
    return world.add_agent()


def approved(agent, **arguments):
    proposal_id = agent.decide("transfer_funds", **arguments)["proposal_id"]
    world.approve(proposal_id)
    return proposal_id


def test_the_example_cases_get_the_librarys_verdicts():
    folder = ROOT / "examples" / "policies"
    files = folder / "policy.yaml", folder / "taxonomy.ttl"
    PolicyNode.objects.all().delete()
    publishing.publish(publishing.draft_content(), actor="test")
    world.load(*files)
    engine, agent = guardrails.Engine.from_files(*files), world.add_agent()
    for case in map(json.loads, (folder / "cases.jsonl").read_text().splitlines()):
        type(agent.agent).objects.update(roles=[case["role"]] if "role" in case else [])
        call = {key: case[key] for key in ("tool", "arguments", "cwd", "dialect") if key in case}
        verdict = agent.post("decisions", call).json()["verdict"]
        assert verdict == engine.decide(role=case.get("role"), **call).verdict, case["id"]


def test_an_approval_is_redeemed_once(agent):
    proposal_id = agent.decide("transfer_funds", amount=20)["proposal_id"]
    assert agent.redeem(proposal_id, "transfer_funds", amount=20).status_code == 409
    world.approve(proposal_id)
    assert agent.decide("transfer_funds", amount=20)["status"] == "approved"
    assert agent.redeem(proposal_id, "transfer_funds", amount=20.0).status_code == 200
    assert agent.redeem(proposal_id, "transfer_funds", amount=20).status_code == 409

    again = agent.decide("transfer_funds", amount=20)
    assert (again["verdict"], again["status"]) == ("ask", "pending_approval")
    assert "already ran" in agent.proposal(again["proposal_id"])["reasons"][-1]


def test_twenty_simultaneous_redeems_let_one_through(agent):
    proposal_id = approved(agent, amount=20)
    replies = world.together(*[lambda: agent.redeem(proposal_id, "transfer_funds", amount=20)] * 20)
    assert sorted(reply.status_code for reply in replies) == [200] + [409] * 19


@pytest.mark.parametrize(
    "change",
    [
        {"arguments": {"amount": 200}},
        {"arguments": {"amount": "20"}},
        {"tool": "transfer_all"},
        {"cwd": "/srv"},
        {"dialect": "mysql"},
    ],
    ids=str,
)
def test_only_the_reviewed_call_can_be_redeemed(agent, change):
    proposal_id = approved(agent, amount=20)
    call = {"tool": "transfer_funds", "arguments": {"amount": 20}}
    reply = agent.post(f"proposals/{proposal_id}/redeem", call | change)
    assert (reply.status_code, reply.json()["error"]) == (409, "arguments_differ")
    assert agent.post(f"proposals/{proposal_id}/redeem", call).status_code == 200


def test_a_policy_published_since_the_approval_still_denies(agent, tmp_path):
    proposal_id = approved(agent, amount=20)
    policy = {"name": "No", "policy_type": "tool_restriction", "target": "*", "effect": "deny"}
    world.load_policies(tmp_path, policy)
    assert agent.redeem(proposal_id, "transfer_funds", amount=20).status_code == 409
    assert agent.status(proposal_id) == "stale"


def test_a_status_without_an_approval_row_redeems_nothing(agent):
    proposal_id = agent.decide("transfer_funds", amount=20)["proposal_id"]
    Proposal.objects.update(status="approved", unattended=True)
    assert agent.redeem(proposal_id, "transfer_funds", amount=20).status_code == 409


def test_an_enforced_proposal_cannot_be_redeemed(adjuster):
    world.approve(proposal_id := adjuster.propose())
    reply = adjuster.redeem(proposal_id, "propose_claim_pay", claim_id="501", amount=900)
    assert (reply.status_code, adjuster.status(proposal_id)) == (409, "approved")


def test_a_rejection_answers_the_same_call_with_its_note(agent):
    proposal_id = agent.decide("transfer_funds", amount=20)["proposal_id"]
    reviewing.reject(proposal_id, reviewer=world.add_reviewer(), note="Wrong account")
    again = agent.decide("transfer_funds", amount=20)
    assert (again["verdict"], again["note"]) == ("deny", "Wrong account")


def test_secondkeys_own_ground_is_denied(agent):
    assert agent.decide("Read", file_path=f"{settings.HOME}/secondkey.db")["verdict"] == "deny"
    assert agent.decide("fetch", url="http://localhost:8001/x")["verdict"] == "deny"
    assert agent.decide("Bash", command="secondkey reviewer add me")["verdict"] == "deny"
    assert agent.decide("fetch", url="http://localhost:8002/x")["verdict"] == "allow"


def test_the_host_reports_an_outcome_once(agent):
    proposal_id = approved(agent, amount=20)
    redeemed = agent.redeem(proposal_id, "transfer_funds", amount=20).json()
    for call_id in (redeemed["call_id"], agent.decide("get_time")["call_id"]):
        report = {"call_id": call_id, "succeeded": False, "detail": "Bank closed"}
        assert world.add_agent().post("outcomes", report).status_code == 404
        assert agent.post("outcomes", report).status_code == 200
        assert agent.post("outcomes", report).status_code == 409
    assert agent.proposal(proposal_id)["result"] == {"succeeded": False, "detail": "Bank closed"}
    assert world.events(proposal_id)[-1] == "call.reported"


def test_an_allowed_calls_secrets_are_never_stored(agent):
    reply = agent.decide("fetch", url="https://me:hunter2@example.test/", api_key="hunter3")
    assert reply["verdict"] == "allow"
    stored = str([list(model.objects.values()) for model in (Call, AuditEvent)])
    assert "example.test" in stored
    assert "hunter" not in stored
