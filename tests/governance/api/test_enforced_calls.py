from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from governance.models import Call, IdempotentCall, Proposal
from governance.services import reviewing
from tests.support import world

PAY = "tools/propose_claim_pay"
SMALL = {"claim_id": "501", "amount": 100}
CLAIMS_ARE_HELD = {"name": "Claims", "policy_type": "table_restriction", "target": "claims"}


@pytest.fixture
def unattended(claims, worker):
    return world.add_agent("adjuster", unattended=True)


def test_asking_again_returns_the_open_proposal(adjuster):
    ids = world.together(*[adjuster.propose] * 10, lambda: adjuster.propose(claim_id=501))
    assert set(ids) == {str(Proposal.objects.get().pk)}


def test_a_rejection_stands_until_the_proposal_would_have_expired(adjuster):
    proposal_id = adjuster.propose()
    reviewing.reject(proposal_id, reviewer=world.add_reviewer(), note="No invoice")
    reply = adjuster.call("propose_claim_pay", claim_id="501", amount=900.0).json()
    assert (reply["error"], reply["note"]) == ("rejected", "No invoice")
    Proposal.objects.update(expires_at=timezone.now())
    assert adjuster.propose() != proposal_id


def test_the_same_call_is_refused_while_its_outcome_is_unknown(unattended, receiver):
    receiver.script = ["reset"]
    assert unattended.post(PAY, SMALL).json()["outcome"] == "unknown"
    assert unattended.post(PAY, SMALL, Idempotency_Key="new").json()["error"] == "outcome_unknown"


def test_a_repeat_waits_for_a_person_unless_it_carries_a_new_key(unattended, receiver):
    assert unattended.post(PAY, SMALL).json()["outcome"] == "executed"
    assert unattended.post(PAY, SMALL, Idempotency_Key="two").json()["outcome"] == "executed"
    repeat = unattended.post(PAY, SMALL).json()
    assert repeat["outcome"] == "pending_approval"
    assert "already ran" in repeat["reasons"][0]
    assert len(receiver.requests) == 2


def test_a_key_replays_its_reply_and_fits_one_call(unattended, receiver):
    first = unattended.post(PAY, SMALL, Idempotency_Key='"k"')
    again = unattended.post(PAY, SMALL, Idempotency_Key="k")
    assert (again.status_code, again.json()) == (first.status_code, first.json())
    assert unattended.post(PAY, SMALL | {"amount": 1}, Idempotency_Key="k").status_code == 422
    assert len(receiver.requests) == 1
    other = world.add_agent("adjuster").post(PAY, SMALL, Idempotency_Key="k")
    assert other.json()["proposal_id"] != first.json()["proposal_id"]


def test_a_key_whose_gateway_died_does_not_pay_twice(unattended, receiver):
    first = unattended.post(PAY, SMALL, Idempotency_Key="k").json()
    IdempotentCall.objects.update(reply=None)
    assert unattended.post(PAY, SMALL, Idempotency_Key="k").json()["error"] == "in_progress"
    hour_ago = timezone.now() - timedelta(hours=1)
    IdempotentCall.objects.update(started_at=hour_ago)
    Proposal.objects.update(finished_at=hour_ago)
    assert unattended.post(PAY, SMALL, Idempotency_Key="k").json() == first
    assert len(receiver.requests) == 1


def test_a_negative_amount_needs_a_person(unattended):
    assert unattended.post(PAY, SMALL | {"amount": -5000}).json()["outcome"] == "pending_approval"


def test_a_held_read_returns_its_rows_once(adjuster, tmp_path):
    world.load_policies(tmp_path, CLAIMS_ARE_HELD)
    proposal_id = adjuster.propose("get_claim", claim_id="501")
    world.approve(proposal_id)
    assert adjuster.call("get_claim", claim_id="501").json()["count"] == 1
    assert adjuster.propose("get_claim", claim_id="501") != proposal_id


def test_a_dry_run_does_not_show_a_record_that_policy_holds(adjuster, tmp_path):
    assert "record" in adjuster.post(PAY, SMALL | {"dry_run": True}).json()
    world.load_policies(tmp_path, CLAIMS_ARE_HELD)
    assert "record" not in adjuster.post(PAY, SMALL | {"dry_run": True}).json()
    assert not Proposal.objects.exists()


def test_one_class_policy_covers_the_tool_and_raw_sql(adjuster, claims, tmp_path):
    health = "https://corp.example.test/ns#Health"
    (tmp_path / "c.ttl").write_text(f"<{health}> a <http://www.w3.org/2002/07/owl#Class> .")
    world.load(tmp_path / "c.ttl")
    world.edit(
        claims / "objects/claim.yml", "column: summary}", f"column: summary, class: {health}}}"
    )
    policy = {"name": "H", "policy_type": "class_restriction", "target": health, "effect": "deny"}
    world.load_policies(tmp_path, policy)
    assert adjuster.call("get_claim", claim_id="501").json()["error"] == "denied_policy"
    assert adjuster.call("traverse_policy_claims", policy_no="HOME-1001").status_code == 403
    assert adjuster.decide("run_sql", sql="select summary from claims")["verdict"] == "deny"
    assert adjuster.decide("run_sql", sql="select region from claims")["verdict"] == "allow"


@pytest.mark.parametrize(
    ("lists", "read", "pay"),
    [
        pytest.param({"allow": ["run_sql"]}, 200, 202, id="lists about other tools"),
        pytest.param({"deny": ["propose_*"]}, 200, 403, id="a deny list"),
        pytest.param({"allow": ["get_*"]}, 200, 403, id="an allow list about these tools"),
        pytest.param({"ask": ["get_*"]}, 202, 202, id="an ask list"),
    ],
)
def test_a_role_has_the_ontologys_tools_unless_its_lists_say_otherwise(
    adjuster, tmp_path, lists, read, pay
):
    world.load_policies(tmp_path, roles={"adjuster": lists})
    assert adjuster.call("get_claim", claim_id="501").status_code == read
    assert adjuster.post(PAY, SMALL).status_code == pay


def test_the_role_is_checked_before_the_warehouse_is_touched(claims):
    (claims / "claims.duckdb").unlink()
    assert world.add_agent("supervisor").post(PAY, SMALL).json()["error"] == "denied_role"
    assert world.add_agent("adjuster").post(PAY, SMALL).status_code == 503


def test_an_agent_follows_and_withdraws_its_proposal_with_tools(adjuster):
    proposal_id = adjuster.propose()
    assert adjuster.call("proposal_status").json()["proposals"][0]["id"] == proposal_id
    assert adjuster.call("proposal_cancel", proposal_id=proposal_id).status_code == 200
    assert adjuster.call("proposal_status", proposal_id=proposal_id).json()["status"] == "cancelled"
    assert adjuster.call("proposal_cancel", proposal_id=proposal_id).status_code == 409


def test_a_key_does_not_replay_rows_after_the_right_to_read_them_is_gone(adjuster, tmp_path):
    read = partial(adjuster.post, "tools/get_claim", {"claim_id": 501}, Idempotency_Key="k")
    assert read().json() == read().json()
    world.load_policies(tmp_path, roles={"adjuster": {"deny": ["get_*"]}})
    assert read().status_code == 403


def test_a_failed_precondition_does_not_tell_the_state_of_a_forbidden_record(adjuster, tmp_path):
    world.load_policies(tmp_path, roles={"adjuster": {"deny": ["get_*"]}})
    reply = adjuster.post(PAY, SMALL | {"claim_id": "504"})
    assert reply.json()["error"] == "precondition_failed"
    assert "referred" not in reply.text


def test_a_refused_repeat_is_recorded_as_part_of_its_proposal(unattended, receiver):
    """The console shows a call with no proposal to every auditor, whatever their queues."""
    receiver.script = ["reset"]
    for _ in "12":
        unattended.post(PAY, SMALL)
    proposal = Proposal.objects.get()
    assert list(Call.objects.values_list("proposal_id", flat=True)) == [proposal.pk] * 2
    assert world.events(proposal.pk)[-1] == "call.refused"
