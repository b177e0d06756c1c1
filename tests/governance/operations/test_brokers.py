import threading

import kombu
import pytest
from django.db import connection, transaction

from governance.models import Proposal
from governance.operations import broker, heartbeats
from tests.faults.servers import BROKERS
from tests.support import world
from tests.support.processes import Server, eventually


def test_two_stores_never_share_a_queue(monkeypatch):
    ours = broker.queue_name.__wrapped__()
    monkeypatch.setitem(connection.settings_dict, "NAME", "a restored copy")
    assert broker.queue_name.__wrapped__() != ours
    monkeypatch.undo()


def test_a_stalled_broker_delays_no_approval(adjuster, configure, monkeypatch):
    configure(BROKER_URL="redis://127.0.0.1")
    sending, finish = threading.Event(), threading.Event()
    monkeypatch.setattr(broker, "send", lambda _: (sending.set(), finish.wait()))
    try:
        assert world.approve(adjuster.propose()).status == "approved"
        assert sending.wait(60)
    finally:
        finish.set()


@pytest.mark.parametrize("kind", BROKERS)
def test_effects_go_on_without_the_broker_and_the_worker_comes_back_to_it(claims, receiver, kind):
    def run_by_message_alone(memo):
        proposal_id = agent.propose(memo=memo)
        with transaction.atomic():
            world.approve(proposal_id)
            Proposal.objects.update(due_at=None)  # Now the worker cannot find it by itself.
        with kombu.Connection(server.url) as link:
            message = {"id": proposal_id, "task": "secondkey.run_effect", "args": [proposal_id]}
            for _ in range(3):
                link.SimpleQueue(broker.queue_name()).put(message)
        assert agent.status(proposal_id, wait=60) == "executed"

    agent = world.add_agent("adjuster")
    with BROKERS[kind]() as server:
        worker = Server("--only", "worker", env={"SECONDKEY_BROKER_URL": server.url})
        with worker:
            eventually(heartbeats.alive)
            run_by_message_alone("before")
            server.crash()
            meanwhile = world.approve(agent.propose(memo="meanwhile"))
            assert agent.status(meanwhile.pk, wait=60) == "executed"
            server.start()
            run_by_message_alone("after")
    assert (worker.process.returncode, len(receiver.requests)) == (0, 3)
