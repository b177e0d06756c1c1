"""Random walks over a proposal's life, judged by what the receiver saw."""

import random
from contextlib import suppress
from itertools import pairwise

import pytest
from django.utils import timezone

from governance.errors import Refusal
from governance.models import AuditEvent, Proposal
from governance.services import lifecycle, reviewing, sweep
from tests.support import world


@pytest.mark.parametrize("seed", range(12))
def test_any_order_of_events_keeps_the_promises(adjuster, receiver, seed):
    rng, person, applied = random.Random(seed), world.add_reviewer(), set()

    def answer(request):
        reply = rng.choice([200, 200, 400, 503, 504, "reset"])
        if reply == 200 or (reply != 400 and rng.random() < 0.5):
            applied.add(request.headers["Idempotency-Key"])
        return reply

    def settle(pk):
        how = rng.choice(["resend", "applied" if pk in applied else "not_applied"])
        reviewing.settle(pk, how, reviewer=person, digest=Proposal.objects.get(pk=pk).digest)

    receiver.otherwise = answer
    steps = [
        *[lambda pk: world.approve(pk, person), world.run, settle] * 4,
        lambda pk: reviewing.reject(pk, reviewer=person),
        lambda pk: reviewing.lift_rejection(pk, reviewer=person),
        lambda pk: adjuster.post(f"proposals/{pk}/cancel"),
        lambda pk: Proposal.objects.filter(pk=pk).update(expires_at=timezone.now()),
        lambda pk: (sweep.expire(), sweep.recover()),
    ]
    ids = [adjuster.propose(memo=str(n)) for n in range(6)]
    for _ in range(100):
        with suppress(Refusal):
            rng.choice(steps)(rng.choice(ids))
        assert Proposal.objects.filter(status__in=["executing", "unknown"]).count() <= 1

    for proposal in Proposal.objects.all():
        pk = str(proposal.pk)
        if any(request.headers["Idempotency-Key"] == pk for request in receiver.requests):
            assert proposal.approvals.exists()
        if proposal.status not in ("unknown", "approved"):
            assert (proposal.status == "executed") == (pk in applied)
        rows = AuditEvent.objects.filter(proposal_id=pk).order_by("id")
        path = ["pending_approval", *(row.data["status"] for row in rows if "status" in row.data)]
        assert path[-1] == proposal.status
        assert all(b in lifecycle.MOVES[a] for a, b in pairwise(path))
