import subprocess
import sys
import traceback
from datetime import datetime
from decimal import Decimal
from http.server import BaseHTTPRequestHandler

import pytest
from secondkey_client import Client, Denied, Gate, Misconfigured, Proposed, Refused, Unavailable

from governance.models import Proposal
from governance.services import own_proposals
from tests.client.setting import Impostor, once_held
from tests.governance.effects.certificates import self_signed
from tests.support import world

ALLOW = {"verdict": "allow", "reasons": [], "targets": [], "call_id": "c"}
ASK = {"verdict": "ask", "reasons": [], "targets": [], "proposal_id": "p"}
APPROVED = dict.fromkeys(["id", "tool", "note", "detail", "message"], "") | {
    "kind": "guarded",
    "status": "approved",
    "created_at": "2027-01-01T00:00:00Z",
    "expires_at": "2027-01-02T00:00:00Z",
    "reasons": [],
    "outcome": None,
    "result": None,
}
TOO_FAST = (429, {"error": "rate_limited", "message": "Slow down."}, {"Retry-After": "0"})


def test_an_enforced_call_from_listing_to_outcome(claims, connect, receiver, worker):
    connect("adjuster")
    client = Client()
    assert client.health()["status"] == "ok"
    assert "propose_claim_pay" in [tool.name for tool in client.tools()]
    assert client.call("get_claim", {"claim_id": 501})["count"] == 1

    payment = {"claim_id": "501", "amount": Decimal("900.10")}
    proposed = client.call("propose_claim_pay", payment, reason="Für\n100%", idempotency_key='a"b')
    assert isinstance(proposed, Proposed) and isinstance(proposed.expires_at, datetime)
    assert Proposal.objects.get().reason == "Für\n100%"
    assert client.wait(proposed.proposal_id, 0.05).status == "pending_approval"
    assert once_held(world.approve, lambda: client.wait(proposed.proposal_id)).status == "executed"
    assert client.call("propose_claim_pay", payment, idempotency_key='a"b') == proposed
    assert len(receiver.requests) == 1


def test_a_refusal_carries_the_gateways_code(agent):
    with pytest.raises(Refused) as caught:
        Client().call("../decisions", {"tool": "x"})
    assert (caught.value.code, caught.value.status) == ("unknown_tool", 404)


def test_numbers_keep_every_digit(agent):
    numbers = {"amount": Decimal("900.000000000000000000000000000000001"), "id": 2**70 + 1}
    Client().decide("pay", numbers | {"rate": 0.1})
    assert Proposal.objects.get().arguments == numbers | {"rate": Decimal("0.1")}


def test_proposals_are_listed_across_pages_and_cancelled(agent, monkeypatch):
    monkeypatch.setattr(own_proposals, "PAGE", 2)
    client = Client()
    ids = [client.decide("pay", {"amount": 900 + n}).proposal_id for n in range(5)]
    assert client.cancel(ids[0]).status == "cancelled"
    assert {proposal.id for proposal in client.proposals()} == set(ids)
    assert {proposal.id for proposal in client.proposals("pending_approval")} == set(ids[1:])


FORKING = """
import os, sys
from secondkey_client import Client

client = Client(sys.argv[1], "token")
client.health()
if not os.fork():
    client.health()
    os._exit(0)
os.wait()
client.health()
"""


def test_a_forked_process_never_uses_its_parents_connection():
    ports = []

    class KeptAlive(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            ports.append(self.client_address[1])
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}")

    with Impostor() as server:
        server.RequestHandlerClass = KeptAlive
        subprocess.run([sys.executable, "-c", FORKING, server.url], check=True, timeout=60)
    parent, child, parent_again = ports
    assert parent == parent_again != child


def test_a_token_can_come_from_a_function(agent):
    tokens = iter(["old", agent.token])
    client = Client(token=lambda: next(tokens))
    with pytest.raises(Refused):
        client.tools()
    assert client.tools()


@pytest.mark.parametrize(
    "reply",
    [
        "hang up",
        (500, ALLOW),
        (503, {"error": "unavailable", "message": "No store."}),
        TOO_FAST,
        (200, b"<html>"),
        (200, b""),
        (200, [ALLOW]),
        (200, {}),
        (200, ALLOW | {"verdict": "ALLOW"}),
        (200, ALLOW | {"verdict": True}),
        (200, ALLOW | {"call_id": None}),
        (200, ASK | {"proposal_id": None}),
        (200, b'{"verdict":"deny","verdict":"allow","reasons":[],"targets":[],"call_id":"c"}'),
        (200, b"[" * 100_000),
        (200, b"{", {"Content-Length": "9"}),
    ],
    ids=lambda reply: str(reply)[:50],
)
def test_anything_but_a_clear_answer_is_a_denial(impostor, reply):
    impostor.script = [reply]
    with pytest.raises(Denied) as caught:
        Gate().check("pay", {})
    assert caught.value.code == "unavailable"


def test_silence_is_a_denial(impostor):
    impostor.script = ["stall"]
    with pytest.raises(Denied, match="ReadTimeout"):
        Gate(Client(timeout=0.1)).check("pay", {})


def test_a_passing_rate_limit_is_waited_out(impostor):
    impostor.script = [TOO_FAST, TOO_FAST, (200, ALLOW)]
    assert Gate().check("pay", {}).call_id == "c"


@pytest.mark.parametrize("reply", ["hang up", (502, b""), (200, APPROVED)], ids=str)
def test_a_redeem_with_no_clear_answer_is_a_denial_and_is_not_repeated(impostor, reply):
    impostor.script = [(200, ASK), (200, APPROVED), reply, (200, ALLOW)]
    with pytest.raises(Denied):
        Gate().check("pay", {})
    assert impostor.paths[2:] == ["/api/v1/proposals/p/redeem"]


def test_the_token_follows_no_redirect_and_no_proxy(impostor, monkeypatch):
    with Impostor() as elsewhere:
        for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, elsewhere.url)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        impostor.script = [(307, b"", {"Location": elsewhere.url})]
        with pytest.raises(Unavailable):
            Client().tools()
    assert impostor.paths and not elsewhere.paths


def test_a_private_certificate_is_trusted_only_through_the_ca_file(agent, monkeypatch, tmp_path):
    with Impostor(self_signed(tmp_path / "gateway.pem")) as secure:
        secure.script = [(200, ALLOW)]
        monkeypatch.setenv("SECONDKEY_URL", secure.url)
        with pytest.raises(Denied, match="SSLError"):
            Gate().check("pay", {})
        monkeypatch.setenv("SECONDKEY_CA_FILE", str(tmp_path / "missing.pem"))
        with pytest.raises(Denied, match="SECONDKEY_CA_FILE"):
            Gate().check("pay", {})
        assert not secure.paths
        monkeypatch.setenv("SECONDKEY_CA_FILE", str(tmp_path / "gateway.pem"))
        assert Gate().check("pay", {}).call_id == "c"


@pytest.mark.parametrize("token", ["s3cr3t", "s3cr3t\nX: y", "s3cr3té"])
def test_no_error_or_log_holds_the_token(impostor, caplog, token):
    caplog.set_level(1)
    with pytest.raises((Unavailable, Misconfigured)) as caught:
        Client(token=token).tools()
    assert "s3cr3t" not in "".join(traceback.format_exception(caught.value)) + caplog.text
    assert caught.value.__context__ is None


@pytest.mark.parametrize(
    "url", ["", "localhost:8000", "http://a:b@127.0.0.1", "http://[", "ftp://a"]
)
def test_an_unusable_address_is_named(url):
    with pytest.raises(Misconfigured, match="SECONDKEY_URL"):
        Client(url, "token")


def test_the_client_imports_no_framework_and_nothing_of_the_server():
    code = "from secondkey_client import *; from secondkey_client import bridge, claude_code, cli"
    listing = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    )
    loaded = {name.partition(".")[0] for name in listing.decode().split()}
    assert "requests" in loaded
    assert not loaded & {
        "django",
        "governance",
        "guardrails",
        "secondkey_common",
        "pydantic",
        "mcp",
    }
