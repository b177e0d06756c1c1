import threading
from datetime import timedelta
from decimal import Decimal

import duckdb
import pytest
from django.utils import timezone

from governance import release
from governance.effects import webhook
from governance.models import Agent, Approval, Proposal, QueueUserGrant, Route
from governance.operations import moving
from governance.services import agents, executing, rechecking, reviewing, sweep
from tests.support import world
from tests.support.processes import eventually, free_port


def approved(agent, **arguments):
    return world.approve(agent.propose(**arguments)).pk


def settle(proposal_id, how):
    digest = Proposal.objects.get(pk=proposal_id).digest
    return reviewing.settle(proposal_id, how, reviewer=world.add_reviewer(), digest=digest)


def test_the_audit_log_shows_every_step(adjuster, receiver):
    proposal_id = adjuster.propose(amount=Decimal("500.0000000000000000001"), memo="a\r\nb")
    world.approve(proposal_id, world.add_reviewer("ada"))
    assert world.run(proposal_id).status == "executed"
    [request] = receiver.requests
    assert request.json["params"] == {
        "amount": Decimal("500.0000000000000000001"),
        "memo": "a\r\nb",
    }
    assert request.json["ontologiq"]["approved_by"] == ["ada"]
    assert world.events(proposal_id) == [
        "proposal.created",
        "approval.given",
        "proposal.approved",
        "proposal.executing",
        "effect.attempted",
        "proposal.executed",
    ]


def test_twenty_deliveries_of_one_message_and_a_late_one_give_one_effect(adjuster, receiver):
    proposal_id = approved(adjuster)
    assert world.together(*[lambda: executing.execute(proposal_id)] * 20) == [None] * 20
    assert world.run(proposal_id).status == "executed"
    assert len(receiver.requests) == 1


def change_claim(claims):
    release.forget()
    with duckdb.connect(claims / "claims.duckdb") as database:
        database.execute("UPDATE claims SET paid_eur = claimed_eur")


def alter_with_digest(claims):
    proposal = Proposal.objects.get()
    proposal.arguments["amount"] = 9000
    Proposal.objects.update(
        arguments=proposal.arguments, digest=rechecking.request_of(proposal).digest
    )


def forge_unattended(claims):
    Approval.objects.all().delete()
    Route.objects.all().delete()
    Proposal.objects.update(unattended=True, held_for=[])


def publish(**policy):
    rule = {"name": "New", "policy_type": "tool_restriction", "target": "*_pay"}
    return lambda claims: world.load_policies(claims.parent, rule | policy)


SPOILERS = {
    "the precondition fails": change_claim,
    "arguments altered": lambda _: Proposal.objects.update(
        arguments={"claim_id": "501", "amount": 9000}
    ),
    "arguments and digest altered": alter_with_digest,
    "no approval row": lambda _: Approval.objects.all().delete(),
    "marked unattended": forge_unattended,
    "the right was withdrawn": lambda _: QueueUserGrant.objects.all().delete(),
    "the approver now owns the agent": lambda _: Agent.objects.update(
        owner=Approval.objects.get().reviewer
    ),
    "the role changed": lambda _: Agent.objects.update(roles=["supervisor"]),
    "the agent is suspended": lambda _: Agent.objects.update(suspended=True),
    "a policy denies it": publish(effect="deny"),
    "a policy needs another queue": publish(queue="tax"),
    "the action changed": lambda claims: world.edit(
        claims / "objects/claim.yml", "/payments", "/payouts"
    ),
    "the ontology is gone": lambda claims: world.load(claims, forget=True),
}


@pytest.mark.parametrize("spoil", SPOILERS.values(), ids=SPOILERS)
def test_what_is_no_longer_valid_never_runs(adjuster, claims, receiver, spoil):
    proposal_id = approved(adjuster)
    spoil(claims)
    proposal = world.run(proposal_id)
    assert (proposal.status, receiver.requests) == ("stale", [])
    assert proposal.detail


@pytest.mark.parametrize("status", ["pending_approval", "expired", "cancelled"])
def test_what_is_not_approved_and_in_time_never_runs(adjuster, receiver, status):
    proposal_id = adjuster.propose() if status == "pending_approval" else approved(adjuster)
    if status == "expired":
        Proposal.objects.update(expires_at=timezone.now())
    elif status == "cancelled":
        agents.set_suspended(adjuster.agent, True, actor="test")
    assert (world.run(proposal_id).status, receiver.requests) == (status, [])


def test_expiry_holds_in_the_claim_itself(adjuster, receiver, monkeypatch):
    proposal_id, recheck = approved(adjuster), rechecking.recheck

    def slow_recheck(*arguments):
        Proposal.objects.update(expires_at=timezone.now())
        return recheck(*arguments)

    monkeypatch.setattr(rechecking, "recheck", slow_recheck)
    world.run(proposal_id)
    sweep.expire()
    assert (adjuster.status(proposal_id), receiver.requests) == ("expired", [])


def test_two_proposals_on_one_record_never_run_at_once(adjuster, claims, receiver):
    first, second = approved(adjuster, memo="a"), approved(adjuster, memo="b")
    finish = threading.Event()
    receiver.script = [lambda _: finish.wait(30) and 200]
    running = threading.Thread(target=world.together, args=[lambda: world.run(first)])
    running.start()
    eventually(lambda: receiver.requests)

    assert (world.run(second).status, sweep.due()) == ("approved", [])
    change_claim(claims)
    finish.set()
    running.join()

    assert (world.run(second).status, len(receiver.requests)) == ("stale", 1)


def test_what_a_restore_holds_back_blocks_its_record(adjuster, receiver):
    for memo in ("first", "second"):
        world.approve(adjuster.propose(memo=memo))
    assert moving.after_restore(actor="test") == 2
    later = world.approve(adjuster.propose(memo="later"))
    assert (world.run(later.pk).status, receiver.requests) == ("approved", [])


def test_an_unknown_outcome_blocks_its_record_until_settled(adjuster, receiver):
    first, second = approved(adjuster, memo="a"), approved(adjuster, memo="b")
    receiver.script = ["reset"]
    assert [world.run(pk).status for pk in (first, second)] == ["unknown", "approved"]
    assert settle(first, "not_applied").status == "effect_failed"
    assert world.run(second).status == "executed"


def test_sending_again_repeats_the_key_and_the_body(adjuster, receiver):
    proposal_id = approved(adjuster)
    receiver.script = [504]
    world.run(proposal_id)
    settle(proposal_id, "resend")
    assert adjuster.post(f"proposals/{proposal_id}/cancel").status_code == 409
    assert world.run(proposal_id).status == "executed"
    assert len({(r.headers["Idempotency-Key"], r.body) for r in receiver.requests}) == 1


@pytest.mark.parametrize("hitch", ["refused", "precondition"])
def test_sending_again_never_claims_that_the_first_did_not_apply(adjuster, claims, receiver, hitch):
    proposal_id = approved(adjuster)
    receiver.script = [504, 409]
    world.run(proposal_id)
    settle(proposal_id, "resend")
    if hitch == "precondition":
        change_claim(claims)
    assert world.run(proposal_id).status == "unknown"
    assert settle(proposal_id, "applied").status == "executed"


@pytest.mark.parametrize("missing", ["variable", "warehouse"])
def test_an_approval_outlasts_a_fault_that_the_operator_can_mend(
    adjuster, claims, receiver, monkeypatch, missing
):
    proposal_id = approved(adjuster)
    release.forget()
    if missing == "variable":
        monkeypatch.delenv("WEBHOOK_BASE")
    else:
        (claims / "claims.duckdb").rename(claims / "away")
    world.run(proposal_id)
    proposal = world.run(proposal_id)
    assert (proposal.status, bool(proposal.detail)) == ("approved", True)
    assert world.events(proposal_id).count("effect.postponed") == 1

    monkeypatch.setenv("WEBHOOK_BASE", receiver.url)
    if missing == "warehouse":
        (claims / "away").rename(claims / "claims.duckdb")
    assert world.run(proposal_id).status == "executed"


class Killed(BaseException):
    pass


def die(*_):
    raise Killed


@pytest.mark.parametrize(
    ("module", "step", "status"),
    [
        pytest.param(rechecking, "recheck", "approved", id="before the claim"),
        pytest.param(webhook, "post", "unknown", id="while sending"),
        pytest.param(executing, "sleep", "approved", id="after a refused connection"),
    ],
)
def test_the_sweep_takes_over_from_a_dead_worker(
    adjuster, receiver, monkeypatch, module, step, status
):
    proposal_id = approved(adjuster)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setenv("WEBHOOK_BASE", f"http://127.0.0.1:{free_port()}")
        patch.setattr(module, step, die)
        world.run(proposal_id)
    sweep.recover()
    assert sweep.due() == []

    Proposal.objects.update(lease_until=timezone.now() - timedelta(seconds=1))
    sweep.recover()
    assert adjuster.status(proposal_id) == status
    world.run(proposal_id)
    keys = [request.headers["Idempotency-Key"] for request in receiver.requests]
    assert keys == ([str(proposal_id)] if status == "approved" else [])


@pytest.mark.parametrize(("answer", "status"), [(503, "unknown"), (200, "executed")])
def test_a_worker_that_lost_its_lease_sends_no_more(adjuster, receiver, answer, status):
    def outlive_the_lease(_):
        Proposal.objects.update(lease_until=timezone.now())
        world.together(sweep.recover)
        return answer

    receiver.script = [lambda request: world.together(lambda: outlive_the_lease(request))[0]]
    assert world.run(approved(adjuster)).status == status
    assert len(receiver.requests) == 1
