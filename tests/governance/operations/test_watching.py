"""Readiness, metrics and logs."""

import json

import requests
from django.db.models import F
from prometheus_client.parser import text_string_to_metric_families

from governance.models.operations import Heartbeat
from governance.operations import heartbeats
from tests.support import world
from tests.support.processes import Server, eventually, free_port


def test_readiness_notices_a_dead_worker():
    http = world.add_agent().http
    assert http.get("/readyz").status_code == 503
    heartbeats.beat()
    assert http.get("/readyz").status_code == 200
    Heartbeat.objects.update(at=F("at") - heartbeats.DEAD_AFTER * 2)
    assert [http.get(path).status_code for path in ("/readyz", "/healthz")] == [503, 200]


def test_metrics_have_their_own_port_and_logs_are_json(claims, receiver):
    def sample(name, **labels):
        text = requests.get(f"http://127.0.0.1:{port}/metrics").text
        samples = (s for family in text_string_to_metric_families(text) for s in family.samples)
        return sum(s.value for s in samples if (s.name, s.labels) == (f"secondkey_{name}", labels))

    port = free_port()
    env = {"METRICS": str(port), "LOG_FORMAT": "json", "LOG_LEVEL": "info"}
    with Server(env={f"SECONDKEY_{name}": value for name, value in env.items()}) as server:
        agent = world.add_agent("adjuster", url=server.gateway)
        first, _ = agent.propose(), agent.propose(memo="private")
        world.approve(first)
        assert agent.http.get("/metrics").status_code == 404
        eventually(lambda: sample("events_total", event="proposal.executed") == 1)
        eventually(lambda: sample("workers") == 1)
        assert sample("proposals", status="pending_approval") == 1
        labels = {"process": "gateway", "route": "/api/v1/tools", "status": "202"}
        assert sample("request_seconds_count", **labels) == 2
    lines = [json.loads(line) for line in server.log.splitlines() if line.startswith("{")]
    assert any(line.get("status") == 202 and line["level"] == "INFO" for line in lines)
    assert any(line.get("proposal") == first and line["outcome"] == "applied" for line in lines)
    assert agent.token not in server.log
    assert "private" not in server.log
