"""A store that goes away, and endpoints that never answer."""

import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

from django.db import OperationalError

from governance import release
from governance.processes.lanes import Lanes
from governance.services import executing
from ontologiq.warehouses.duckdb import DuckDB
from tests.faults.servers import Postgres
from tests.support import world
from tests.support.processes import Server, eventually, secondkey


def test_without_postgresql_the_gateway_answers_503_and_all_come_back_by_themselves():
    with Postgres() as postgres:
        env = {"SECONDKEY_DATABASE_URL": postgres.url, "SECONDKEY_SECRET_KEY": "k" * 32}
        secondkey("migrate", env=env)
        token = secondkey("agent", "add", "bot", env=env).stdout.strip()
        with Server(env=env | {"SECONDKEY_GATEWAY_PROCESSES": "1"}) as server:
            agent = world.AgentClient(token, server.gateway)
            eventually(lambda: agent.http.get("/readyz").status_code == 200)
            postgres.crash()
            assert agent.post("decisions", {"tool": "t", "arguments": {}}).status_code == 503
            postgres.start()
            with postgres.connect() as store:
                store.execute("DELETE FROM governance_heartbeat")
            eventually(lambda: agent.http.get("/readyz").status_code == 200)


def test_an_outcome_is_kept_until_the_store_is_back(adjuster, receiver, monkeypatch):
    conclude, outages = executing._conclude, [OperationalError()]

    def fail_once(*arguments):
        conclude(*arguments)
        if outages:
            raise outages.pop()

    monkeypatch.setattr(executing, "_conclude", fail_once)
    proposal = world.run(world.approve(adjuster.propose()).pk)
    assert (proposal.status, len(receiver.requests)) == ("executed", 1)
    assert world.events(proposal.pk).count("effect.attempted") == 1


def test_however_many_tools_stall_another_gets_a_thread():
    finish, healthy, ran = threading.Event(), uuid4(), threading.Event()
    lanes = Lanes(8, lambda pk: ran.set() if pk == healthy else finish.wait())
    with ThreadPoolExecutor(8 + 11) as pool:
        try:
            for number in range(200):
                pool.submit(lanes.run, f"stalled {number // 20}", uuid4())
            pool.submit(lanes.run, "healthy", healthy)
            assert ran.wait(60)
        finally:
            finish.set()


def test_a_stalled_endpoint_holds_up_no_other_effect(adjuster, receiver):
    finish = threading.Event()
    receiver.otherwise = lambda request: 200 if "notes" in request.path else finish.wait() and 200
    payment = world.approve(adjuster.propose())
    env = {"SECONDKEY_WORKER_THREADS": "1", "SECONDKEY_EFFECT_TIMEOUT": "600"}
    with Server("--only", "worker", env=env):
        try:
            eventually(lambda: receiver.requests)
            note = world.approve(
                adjuster.propose("propose_claim_add_note", claim_id="502", text="x")
            )
            assert adjuster.status(note.pk, wait=60) == "executed"
            assert adjuster.status(payment.pk) == "executing"
        finally:
            finish.set()


def test_a_stalled_warehouse_holds_up_no_other_call(adjuster, monkeypatch):
    finish, connect = threading.Event(), DuckDB.connect
    release.forget()
    monkeypatch.setattr(DuckDB, "connect", lambda *a, **k: finish.wait() and connect(*a, **k))
    calls = [("get_claim", {}), ("propose_claim_pay", {"amount": 900})] * 40
    with ThreadPoolExecutor(len(calls)) as pool:
        try:
            waiting = [pool.submit(adjuster.call, t, claim_id="501", **more) for t, more in calls]
            refused = eventually(lambda: [call.result() for call in waiting if call.done()])
            assert "warehouse is busy" in refused[0].text
            assert adjuster.http.get("/api/v1/proposals").status_code == 200
        finally:
            finish.set()
