"""Short runs of the harness, its control, and the judge's own rules."""

import json
import subprocess
import sys

import pytest

from tests.faults import judge, servers
from tests.faults.judge import Case, Request
from tests.support.processes import ROOT


def run(options):
    command = [sys.executable, "-m", "tests.faults", "--seconds", "400", *options.split()]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def test_the_embedded_default_survives_kills():
    report = run("--store sqlite --broker none --proposals 60 --faults 2")
    assert report["violations"] == []
    assert {"executed", "unknown"} <= set(report["statuses"])


def test_postgresql_and_a_broker_survive_kills_and_restarts():
    servers.postgres_program("postgres")
    servers.program("redis-server")
    report = run("--proposals 80 --faults 4")
    assert report["violations"] == []
    assert report["faults"]["postgresql crashes"] == report["faults"]["broker crashes"] == 1
    assert {"executed", "unknown"} <= set(report["statuses"])


def test_without_the_claims_condition_an_effect_is_sent_twice():
    servers.program("redis-server")
    report = run("--store sqlite --proposals 60 --faults 0 --control")
    assert any("a second request after 200" in line for line in report["violations"])


def request(reply, approvals=1, amount=1):
    return Request({"amount": amount}, "p", 0, reply, True, approvals)


@pytest.mark.parametrize(
    ("requests", "status", "fault"),
    [
        ([request(200, approvals=0)], "executed", "without an approval"),
        ([request(200, amount=2)], "executed", "other arguments"),
        ([request("reset"), request(200)], "executed", "a second request"),
        ([request(500)] * 4, "unknown", "too many attempts"),
        ([request("stall")], "executed", "never said so"),
        ([request(500), request(409)], "effect_failed", "may have applied"),
        ([], "approved", "lost or stuck"),
        ([], None, "lost or stuck"),
    ],
)
def test_the_judge_finds_each_kind_of_fault(requests, status, fault):
    case = Case("approve", False, {"amount": 1}, "p", requests=requests)
    [found] = judge.faults_of(case, status)
    assert fault in found
