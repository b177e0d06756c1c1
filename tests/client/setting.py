"""An agent that the environment names, and what a reviewer can do."""

import json
import os
import subprocess
import sys
import threading
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.utils import timezone

from governance.models import AuditEvent, Proposal, Status
from governance.services import reviewing
from tests.support import world
from tests.support.processes import eventually

COMMAND = [sys.executable, "-m", "secondkey_client"]
POLICIES = [
    {"name": "Large", "policy_type": "tool_restriction", "target": "pay*", "when": "amount > 500"},
    {
        "name": "Vault",
        "policy_type": "filesystem_restriction",
        "target": "/vault",
        "effect": "deny",
    },
    {"name": "Forcing", "policy_type": "command_restriction", "target": "git push --force"},
    {
        "name": "Intranet",
        "policy_type": "network_restriction",
        "target": "intranet.example.test",
        "effect": "deny",
    },
]


@pytest.fixture
def connect(gateway_url, monkeypatch, tmp_path):
    """`connect(role)` makes a new agent the one that this process and its children act as."""
    for name in ("LANGSMITH_TRACING", "LANGSMITH_TRACING_V2", "LANGCHAIN_TRACING_V2"):
        monkeypatch.setenv(name, "false")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("SECONDKEY_URL", gateway_url)

    def connect(role=None, **options):
        agent = world.add_agent(role, **options)
        monkeypatch.setenv("SECONDKEY_TOKEN", agent.token)
        return agent

    return connect


@pytest.fixture
def agent(store, connect, tmp_path):
    world.load_policies(tmp_path, *POLICIES)
    return connect()


class Impostor(ThreadingHTTPServer):
    """Stands where the gateway should be. `script` holds its replies; the last one repeats.

    A reply is `(status, body)`, `(status, body, headers)`, "hang up" or "stall".
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _ImpostorHandler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.script, self.paths, self.closing = ["hang up"], [], threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _ImpostorHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.paths.append(self.path)
        script = self.server.script
        reply = script.pop(0) if len(script) > 1 else script[0]
        if reply == "stall":
            self.server.closing.wait()
        elif reply != "hang up":
            status, body, headers = (*reply, {})[:3]
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    do_GET = do_POST

    def log_message(self, *_):
        pass


@pytest.fixture
def impostor(monkeypatch, agent):
    with Impostor() as server:
        monkeypatch.setenv("SECONDKEY_URL", server.url)
        yield server


def command(*arguments, input=b"", env=None):
    return subprocess.run(
        [*COMMAND, *arguments],
        input=input,
        env=os.environ | (env or {}),
        capture_output=True,
        timeout=120,
    )


def waiting():
    return eventually(Proposal.objects.filter(status=Status.PENDING).first)


def reject(proposal_id, note="Not today."):
    reviewing.reject(proposal_id, reviewer=world.add_reviewer(), note=note)


def expire(proposal_id):
    Proposal.objects.filter(pk=proposal_id).update(expires_at=timezone.now() - timedelta(seconds=1))


def once_held(act, job):
    """Run `job`, and `act` on its proposal as soon as there is one."""
    result, acted = world.together(job, lambda: act(waiting().pk))
    assert not isinstance(acted, Exception), acted
    return result


def reported():
    rows = AuditEvent.objects.filter(event="call.reported").order_by("id")
    return [row.data["succeeded"] for row in rows]


__all__ = ["agent", "connect", "impostor"]
