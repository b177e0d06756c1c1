"""Real processes: the gateway, the console and a Celery worker."""

import os
import signal
import socket
import threading
from urllib.parse import urlsplit

import pytest

from governance.audit import verifying
from governance.operations import heartbeats
from governance.processes import web
from tests.support import world
from tests.support.processes import Server, eventually, free_port, secondkey


def listening(url):
    return web.answers((urlsplit(url).hostname, urlsplit(url).port))


def test_a_proposal_survives_a_restart_and_runs_once(claims, receiver):
    server = Server()
    with server:
        agent = world.add_agent("adjuster", url=server.gateway)
        proposal_id = agent.propose()
        assert "another OS user" in eventually(lambda: server.log)
    assert server.process.returncode == 0
    assert not listening(server.gateway)

    with server:
        world.approve(proposal_id)
        assert agent.status(proposal_id, wait=60) == "executed"
        assert len(receiver.requests) == 1
        assert "Traceback" not in server.log

        os.kill(server.process.pid, signal.SIGKILL)
        eventually(lambda: not listening(server.gateway) and not listening(server.console))


def test_stopping_lets_a_running_effect_finish(adjuster, receiver):
    finish = threading.Event()
    receiver.script = [lambda _: finish.wait(120) and 200]
    proposal = world.approve(adjuster.propose())
    with Server(env={"SECONDKEY_EFFECT_TIMEOUT": "120"}) as server:
        eventually(lambda: receiver.requests)
        server.process.send_signal(signal.SIGINT)
        eventually(lambda: not listening(server.gateway))
        finish.set()
        assert server.process.wait(120) == 0
    assert (verifying.verify().unsealed, heartbeats.alive()) == (0, 0)
    assert adjuster.status(proposal.pk) == "executed"
    assert "terminate called" not in server.log


def test_another_applications_broker_is_ignored(adjuster, receiver):
    proposal = world.approve(adjuster.propose())
    with Server("--only", "worker", env={"CELERY_BROKER_URL": f"redis://127.0.0.1:{free_port()}"}):
        assert adjuster.status(proposal.pk, wait=60) == "executed"


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        result = secondkey("serve", "--gateway", address)
    assert result.returncode == 1
    assert f"Cannot listen on {address}" in result.stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PROPOSAL_TTL", "1h"),
        ("CALL_RETENTION_DAYS", "999999"),
        ("TIME_ZONE", "Europe/Berln"),
        ("CA_BUNDLE", __file__),
        ("WEBHOOK_SECRET", "short"),
        ("WEBHOOK_SECRET", "whsec_" + "A" * 41),
        ("CONSOLE_URL", "console.example.com"),
        ("CONSOLE_URL", "https://console.example.com:44x3"),
        ("DATABASE_URL", "mysql://x/y"),
        ("DATABASE_URL", "postgresql://x"),
        ("DATABASE_URL", "postgresql://host/name?pool=5"),
        ("DATABASE_URL", "postgresql://user:hunter2/x@host/name"),
        ("BROKER_URL", "reddis://:hunter2@host"),
        ("BROKER_URL", "redis://:hunter2/x@host"),
    ],
)
def test_a_bad_setting_is_named(name, value):
    result = secondkey("webhook-secret", env={f"SECONDKEY_{name}": value})
    assert result.returncode == 1
    assert result.stderr.startswith(f"secondkey: SECONDKEY_{name}")
    assert "hunter2" not in result.stderr
