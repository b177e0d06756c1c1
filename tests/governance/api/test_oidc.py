"""Bearer tokens from an issuer on loopback."""

import json
import threading
import time
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

from governance.api.oidc import keys, tokens
from governance.errors import Refusal
from governance.models import Agent, AuditEvent, Proposal
from governance.services import agents
from tests.governance.mcp import clients
from tests.support import world
from tests.support.processes import secondkey

AUDIENCE = "secondkey-gateway"
RSA = rsa.generate_private_key(65537, 2048)
SHARED = "a-secret-that-both-sides-know-of-32-bytes"


class Issuer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Documents)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.keys, self.fetches, self.up = {"one": ("RS256", RSA)}, 0, True
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def client(self, kid="one", signer=None, **claims):
        algorithm, key = signer or self.keys[kid]
        key = key and jwt.Key.load(key, algorithm)
        usual = {"iss": self.url, "aud": AUDIENCE, "sub": "bot-7", "roles": ["adjuster"]}
        claims = usual | {"iat": int(time.time()), "exp": int(time.time()) + 600} | claims
        payload = json.dumps({name: value for name, value in claims.items() if value is not None})
        return world.AgentClient(jwt.PyJWS().encode(payload.encode(), key, algorithm, {"kid": kid}))

    def published(self):
        for kid, (algorithm, key) in self.keys.items():
            public = key if isinstance(key, str) else key.public_key()
            yield jwt.get_algorithm_by_name(algorithm).to_jwk(public, as_dict=True) | {"kid": kid}


class _Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server
        document = {"keys": list(issuer.published())}
        if self.path == "/.well-known/openid-configuration":
            issuer.fetches += 1
            document = {"issuer": issuer.url, "jwks_uri": f"{issuer.url}/keys"}
        self.send_response(200 if issuer.up else 503)
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def issuer(claims, configure):
    tokens.keyring.cache_clear()
    with Issuer() as server:
        configure(AGENT_OIDC_ISSUER=server.url, AGENT_OIDC_AUDIENCES=[AUDIENCE])
        yield server
        server.shutdown()


@pytest.fixture
def clock(monkeypatch):
    """The seconds on the keyring's clock, which only the test moves."""
    now = [0]
    monkeypatch.setattr(keys, "monotonic", lambda: now[0])
    return now


def status(client):
    return client.http.get("/api/v1/tools").status_code


@pytest.mark.parametrize(
    "signer",
    [
        ("RS256", RSA),
        ("PS256", RSA),
        ("ES256", ec.generate_private_key(ec.SECP256R1())),
        ("EdDSA", ed25519.Ed25519PrivateKey.generate()),
    ],
    ids=lambda signer: signer[0],
)
def test_a_token_works_over_rest_and_mcp_beside_issued_ones(issuer, signer):
    issuer.keys["one"] = signer
    assert status(issuer.client()) == status(world.add_agent("adjuster")) == 200
    assert not clients.call(issuer.client(), "get_claim", {"claim_id": "501"})["isError"]


@pytest.mark.parametrize(
    "fault",
    [
        {"aud": "another"},
        {"aud": None},
        {"iss": "https://other.example.test"},
        {"exp": 1},
        {"exp": None},
        {"exp": [1]},
        {"nbf": 2**40},
        {"sub": None},
        {"sub": 7},
        {"sub": "a\0b"},
        {"padding": "x" * 20_000},
        {"signer": ("none", None)},
        {"signer": ("HS256", SHARED), "kid": "shared"},
        {"signer": ("RS256", rsa.generate_private_key(65537, 2048))},
        {"signer": ("ES256", ec.generate_private_key(ec.SECP256R1()))},
    ],
    ids=lambda fault: str(fault)[:22],
)
def test_a_faulty_token_is_refused(issuer, fault):
    issuer.keys["shared"] = ("HS256", SHARED)
    assert status(issuer.client(**fault)) == 401
    assert not Agent.objects.exists()


def test_text_that_is_no_token_is_refused(issuer):
    assert {status(world.AgentClient(text)) for text in (".", "a.b.c", "e30.e30.", "W10.e30.")} == {
        401
    }


def test_a_token_that_was_accepted_still_expires(issuer, monkeypatch):
    client = issuer.client()
    assert status(client) == 200
    monkeypatch.setattr(tokens, "LEEWAY", -601)
    assert status(client) == 401


@pytest.mark.parametrize(
    ("setting", "given"),
    [
        ("roles", {"roles": ["finance", "offline_access", "adjuster", {}]}),
        ("realm_access.roles", {"realm_access": {"roles": ["adjuster", "finance"]}}),
        ("https://example.test/roles", {"https://example.test/roles": ["adjuster", "finance"]}),
        ("scope", {"scope": "openid adjuster finance"}),
    ],
)
def test_several_roles_add_up(issuer, configure, setting, given):
    configure(AGENT_OIDC_ROLES_CLAIM=setting)
    listed = issuer.client(**given).http.get("/api/v1/tools").text
    assert "propose_claim_decline" in listed and "propose_payment_recall" in listed
    assert Agent.objects.get().roles == ["adjuster", "finance"]


@pytest.mark.parametrize("roles", [None, [], ["stranger"], "not adjuster", {"adjuster": True}])
def test_a_token_with_no_declared_role_gets_nothing(issuer, roles):
    client = issuer.client(roles=roles)
    assert status(client) == client.post("decisions", {"tool": "ls"}).status_code == 403


def test_claims_are_the_actor_here_and_in_the_worker(issuer, claims, receiver):
    path = claims / "objects" / "claim.yml"
    world.edit(
        path, "roles: [adjuster, finance]", "roles: [adjuster]\n      where: actor.cap > 9.5"
    )
    arguments = {"claim_id": "501", "amount": 900}
    assert issuer.client(cap=9.5).call("propose_claim_pay", **arguments).status_code == 403
    proposal_id = issuer.client(cap=9.51).propose()
    assert Proposal.objects.get().attributes["cap"] == Decimal("9.51")
    world.approve(proposal_id)
    assert world.run(proposal_id).status == "executed"


def test_a_role_lost_since_counts_and_an_older_token_does_not_restore_it(issuer):
    older = issuer.client(iat=int(time.time()) - 100)
    proposal_id = older.propose()
    world.approve(proposal_id)
    assert (status(issuer.client(roles=[])), status(older)) == (403, 200)
    assert world.run(proposal_id).status == "stale"


def test_a_subject_is_one_agent_of_its_own(issuer):
    namesake = world.add_agent("adjuster", name="bot-7", unattended=True)
    racing = [issuer.client(jti=str(n), unattended=True) for n in range(4)]
    assert world.together(*(lambda c=client: status(c) for client in racing)) == [200] * 4
    proposal_id = racing[0].propose(amount=5)
    assert racing[1].status(proposal_id) == "pending_approval"
    for other in (namesake, issuer.client(sub="Bot-7")):
        assert other.proposal(proposal_id)["error"] == "not_found"
    assert not AuditEvent.objects.filter(event="agent.claims_changed").exists()

    agent = Agent.objects.get(subject="bot-7")
    with pytest.raises(Refusal):
        agents.issue_token(agent, actor="test")
    with pytest.raises(Refusal):
        agents.add(agent.name + "0", actor="test")
    agents.set_suspended(agent, True, actor="test")
    assert status(racing[0]) == status(issuer.client()) == 401


def test_keys_rotate_and_bad_tokens_cause_few_fetches(issuer, clock):
    old = issuer.client()
    assert status(old) == 200
    issuer.keys = {"two": ("ES256", ec.generate_private_key(ec.SECP256R1()))}
    clock[0] += keys.PAUSE_BETWEEN_FETCHES
    assert (status(issuer.client("two")), status(old)) == (200, 401)
    assert {status(issuer.client(str(n), ("RS256", RSA))) for n in range(10)} == {401}
    assert issuer.fetches == 2


def test_a_withdrawn_key_stops_working_by_itself(issuer, clock):
    client = issuer.client()
    assert status(client) == 200
    issuer.keys = {}
    clock[0] += keys.FRESH_FOR
    assert status(client) == 401


def test_an_issuer_that_is_down_is_ridden_out_for_an_hour(issuer, clock):
    client = issuer.client()
    assert status(client) == 200
    issuer.up = False
    clock[0] += keys.FRESH_FOR
    assert {status(client) for _ in range(5)} == {200}
    clock[0] += keys.USABLE_FOR
    assert {status(client) for _ in range(5)} == {503}
    assert issuer.fetches == 3
    assert status(world.add_agent()) == 200


@pytest.mark.parametrize(("route", "resource"), [("/mcp", "/mcp"), ("/api/v1/decisions", "")])
def test_a_client_is_told_where_to_get_a_token(issuer, route, resource):
    http = world.AgentClient("none").http
    challenge = http.post(route).headers["WWW-Authenticate"]
    document = http.get(challenge.removeprefix("Bearer resource_metadata=").strip('"')).json()
    assert document["resource"] == f"http://127.0.0.1:8000{resource}"
    assert document["authorization_servers"] == [issuer.url]


def test_with_no_issuer_there_is_no_metadata():
    http = world.AgentClient("a.b.c").http
    assert http.get("/.well-known/oauth-protected-resource").status_code == 404
    assert http.get("/api/v1/tools").status_code == 401


@pytest.mark.parametrize(("audience", "words"), [("", "Set both"), ("a", "https://")])
def test_unsafe_settings_stop_the_start(audience, words):
    env = {
        "SECONDKEY_AGENT_OIDC_ISSUER": "http://id.example.test",
        "SECONDKEY_AGENT_OIDC_AUDIENCE": audience,
    }
    assert words in secondkey("webhook-secret", env=env).stderr
