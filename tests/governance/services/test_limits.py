from datetime import timedelta

import pytest
from django.utils import timezone

from governance.models import Proposal
from tests.support import world


@pytest.fixture
def limited(claims, worker):
    def limited(limit):
        rule = f"    limits:\n      - {limit}\n    approval:"
        world.edit(claims / "objects/claim.yml", "    approval:", rule)
        return world.add_agent("adjuster", unattended=True)

    return limited


def pay(agent, amount=500, memo=""):
    reply = agent.call("propose_claim_pay", claim_id="501", amount=amount, memo=memo).json()
    return reply.get("outcome") or reply["error"]


def test_of_eight_simultaneous_payments_two_fit_the_daily_limit(limited, receiver):
    agent = limited("{sum: amount, maximum: 1000, period: 1d}")
    outcomes = world.together(*[lambda n=n: pay(agent, memo=str(n)) for n in range(8)])
    assert sorted(outcomes) == ["executed"] * 2 + ["pending_approval"] * 6
    assert len(receiver.requests) == 2


def test_open_proposals_count_until_they_are_withdrawn(limited):
    agent = limited("{sum: amount, maximum: 1000, exceeded: deny}")
    waiting = agent.propose(amount=-900)
    assert pay(agent) == "limit_exceeded"
    agent.call("proposal_cancel", proposal_id=waiting)
    assert pay(agent) == "executed"


def test_a_count_is_kept_per_agent_and_period(limited):
    agent = limited("{maximum: 1, per: [agent], period: 1h, exceeded: deny}")
    assert [pay(agent, memo=memo) for memo in "ab"] == ["executed", "limit_exceeded"]
    assert pay(world.add_agent("adjuster", unattended=True)) == "executed"
    Proposal.objects.update(finished_at=timezone.now() - timedelta(minutes=61))
    assert pay(agent, memo="b") == "executed"


def test_a_limit_does_not_tell_what_others_asked_for(limited):
    limited("{sum: amount, maximum: 10}").propose(amount=7431)
    reply = world.add_agent("adjuster").call("propose_claim_pay", claim_id=501, amount=0)
    reasons = " ".join(reply.json()["reasons"])
    assert "over the limit" in reasons
    assert "7431" not in reasons
