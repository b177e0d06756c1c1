"""One installation's life: moved from SQLite, a role for each process, backed up, restored."""

import json
import os
import re
import shutil
import subprocess
from uuid import uuid4

import psycopg
import pytest
import requests
from standardwebhooks import Webhook

from tests.faults.servers import Postgres, postgres_program
from tests.governance.api.test_oidc import AUDIENCE, Issuer
from tests.governance.mcp import clients
from tests.governance.upstreams.conftest import Notes
from tests.support import world
from tests.support.processes import ROOT, Server, eventually, secondkey
from tests.support.receiver import Receiver

PROCESSES = ("gateway", "console", "worker")
PAYMENT = {"claim_id": "501", "amount": 900}


class Installation:
    def __init__(self, postgres, home):
        self.postgres, self.home = postgres, home
        self.embedded = {"SECONDKEY_HOME": str(home), "SECONDKEY_DATABASE_URL": ""}
        self.embedded |= {"SECONDKEY_PASSWORD": world.PASSWORD}

    def url(self, role, database="secondkey"):
        return f"postgresql://secondkey_{role}@127.0.0.1:{self.postgres.port}/{database}"

    def env(self, role="owner", database="secondkey"):
        env = {"SECONDKEY_DATABASE_URL": self.url(role, database), "SECONDKEY_AUDIT_KEY": ""}
        env["SECONDKEY_SECRET_KEY"] = role * 10
        if role in ("owner", "worker"):
            env["SECONDKEY_AUDIT_KEY"] = (self.home / "audit_key.key").read_text()
        return env

    def sql(self, role, statement, database="secondkey"):
        with psycopg.connect(self.url(role, database), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else cursor.rowcount


def run(*arguments, env):
    result = secondkey(*arguments, env=env)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture(scope="module")
def site(tmp_path_factory, _seeded_claims):
    """Used on SQLite, with a proposal left waiting, and then moved by the documented steps."""
    with Postgres() as postgres:
        site = Installation(postgres, tmp_path_factory.mktemp("home"))
        run("load", _seeded_claims, env=site.embedded)
        run("reviewer", "add", "ada", env=site.embedded)
        site.token = run("agent", "add", "bot", "--role", "adjuster", env=site.embedded)
        with Server(env=site.embedded) as server:
            agent = world.AgentClient(site.token, server.gateway)
            site.waiting = agent.post("tools/propose_claim_pay", PAYMENT).json()["proposal_id"]
            eventually(lambda: agent.http.get("/readyz").status_code == 200)
        site.head = run("audit", "head", env=site.embedded)

        passwords = {f"{role.upper()}_PASSWORD": "unused" for role in ("owner", *PROCESSES)}
        psql = [postgres_program("psql"), postgres.url, "-f", ROOT / "deploy/roles.sql"]
        subprocess.run(psql, env=os.environ | passwords, check=True)
        run("migrate", env=site.env())
        move = ("database", "import", site.home / "secondkey.db")
        site.without_key = secondkey(*move, env=site.env() | {"SECONDKEY_AUDIT_KEY": ""})
        run(*move, env=site.env())
        run("database", "grant", env=site.env())
        yield site


def approve_in_console(console, proposal_id):
    browser = requests.Session()
    page = f"{console}/admin/governance/proposal/{proposal_id}"

    def post(url, **fields):
        fields["csrfmiddlewaretoken"] = browser.cookies["secondkey_csrf"]
        browser.post(url, fields).raise_for_status()

    browser.get(f"{console}/admin/login/")
    post(f"{console}/admin/login/?next=/admin/", username="ada", password=world.PASSWORD)
    digest = re.search(r'name="digest" value="(\w+)"', browser.get(f"{page}/change/").text)[1]
    post(f"{page}/approve/", digest=digest)


def test_a_move_keeps_the_chain_and_needs_its_key_and_an_unused_database(site):
    assert "Nothing was imported" in site.without_key.stderr
    assert "intact" in run("audit", "verify", "--head", site.head, env=site.env())
    again = secondkey("database", "import", site.home / "secondkey.db", env=site.env())
    assert "This database is in use" in again.stderr
    with pytest.raises(psycopg.Error, match="append-only"):
        site.sql("owner", "DELETE FROM governance_auditevent")


def test_a_command_under_a_process_role_says_which_role_it_needs(site):
    result = secondkey("agent", "add", "another", env=site.env("gateway"))
    assert result.stderr.startswith("secondkey: The database refused this role")


def test_each_process_works_under_its_own_role_and_a_restore_runs_nothing_twice(
    site, receiver, tmp_path
):
    gateway, console, worker = (Server("--only", p, env=site.env(p)) for p in PROCESSES)
    with gateway, console:
        agent = world.AgentClient(site.token, gateway.gateway)
        approve_in_console(console.console, site.waiting)
        dump = [postgres_program("pg_dump"), "-Fc", "-f", tmp_path / "dump", site.url("owner")]
        subprocess.run(dump, check=True)
        with worker:
            assert agent.status(site.waiting, wait=60) == "executed"
            assert agent.call("get_claim", claim_id="501").status_code == 200
            other = agent.post("tools/propose_claim_pay", PAYMENT, Idempotency_Key="k").json()
            assert agent.post(f"proposals/{other['proposal_id']}/cancel").status_code == 200
            held = agent.decide("write_file", path="/etc/passwd")["proposal_id"]
            approve_in_console(console.console, held)
            call = agent.redeem(held, "write_file", path="/etc/passwd").json()["call_id"]
            assert agent.post("outcomes", {"call_id": call, "succeeded": True}).status_code == 200

            # The gateway's role can make a spent approval look new, but not to the worker.
            replay = "UPDATE governance_proposal SET status = 'approved', due_at = now()"
            site.sql("gateway", f"{replay} WHERE status = 'executed'")
            assert agent.status(site.waiting, wait=60) == "unknown"
    assert len(receiver.requests) == 1
    assert "permission denied" not in gateway.log + console.log + worker.log

    with psycopg.connect(site.postgres.url, autocommit=True) as server:
        server.execute("CREATE DATABASE restored OWNER secondkey_owner")
    restore = [postgres_program("pg_restore"), "-1", "-d", site.url("owner", "restored")]
    subprocess.run([*restore, tmp_path / "dump"], check=True)
    assert run("database", "restored", env=site.env(database="restored")).endswith(": 1")
    run("audit", "verify", "--head", site.head, env=site.env(database="restored"))
    assert site.sql("gateway", "SELECT status FROM governance_proposal", "restored") == [
        ("unknown",)
    ]


def test_every_kind_of_call_works_under_the_roles(site, receiver, _seeded_claims, tmp_path):
    claims = shutil.copytree(_seeded_claims, tmp_path / "claims")
    claim, limit = claims / "objects/claim.yml", "    limits: [{maximum: 1, per: [agent]}]\n"
    claim.write_text(claim.read_text().replace("    approval: none", f"{limit}    approval: none"))
    writer = {"allow": ["mcp__*", "get_time"], "ask": ["delete_note"]}
    (tmp_path / "roles.json").write_text(json.dumps({"roles": {"writer": writer}}))
    run("load", claims, tmp_path / "roles.json", env=site.env())
    token = run("agent", "add", "alone", "--role", "adjuster", "--unattended", env=site.env())
    notes = Notes(tmp_path / "notes")
    notes.file.write_text(json.dumps({"mcpServers": {"notes": notes.entry}}))
    secrets = [f"whsec_{letter * 64}" for letter in "AB"]

    with Issuer() as issuer, Receiver() as chat:
        own = {
            "gateway": {"AGENT_OIDC_ISSUER": issuer.url, "AGENT_OIDC_AUDIENCE": AUDIENCE},
            "console": {},
            "worker": {
                "PROXY_FILE": str(notes.file),
                "NOTICE_URLS": f"json://127.0.0.1:{chat.server_port}",
                "WEBHOOK_SECRET": ",".join(secrets),
            },
        }
        gateway, console, worker = (
            Server("--only", p, env=site.env(p) | {f"SECONDKEY_{k}": v for k, v in own[p].items()})
            for p in PROCESSES
        )
        with worker, gateway, console:
            agent = world.AgentClient(issuer.client(roles=["writer"]).token, gateway.gateway)
            eventually(lambda: "mcp__notes__add_note" in agent.http.get("/api/v1/tools").text)
            for _ in "12":
                added = clients.call(
                    agent, "mcp__notes__add_note", {"text": "kept"}, Idempotency_Key="k"
                )
                assert added["content"][0]["text"] == "kept"

            held = clients.call(agent, "mcp__notes__delete_note", {"text": "gone"})
            proposal_id = held["structuredContent"]["proposal_id"]
            eventually(lambda: any(proposal_id.encode() in post.body for post in chat.requests))
            approve_in_console(console.console, proposal_id)
            assert agent.status(proposal_id, wait=60) == "executed"
            assert notes.calls == [{"text": "kept"}, {"text": "gone"}]

            changed = issuer.client(roles=["writer", "adjuster"]).token
            agent = world.AgentClient(changed, gateway.gateway)
            report = {"call_id": agent.decide("get_time")["call_id"], "succeeded": True}
            assert [agent.post("outcomes", report).status_code for _ in "12"] == [200, 409]

            # Not claim 501, which an earlier unknown outcome keeps locked.
            alone = world.AgentClient(token, gateway.gateway)
            first, second = (
                alone.propose("propose_claim_add_note", claim_id="502", text=text) for text in "ab"
            )
            assert alone.status(first, wait=60) == "executed"
            assert "over the limit" in alone.proposal(second)["reasons"][0]
        issuer.shutdown()

    [sent] = receiver.requests
    for secret in secrets:
        Webhook(secret).verify(sent.body, dict(sent.headers))
    logs = gateway.log + console.log + worker.log
    assert not re.search("permission denied|Traceback", logs), logs
    assert "intact" in run("audit", "verify", env=site.env())


@pytest.mark.parametrize("role", ["gateway", "worker"])
@pytest.mark.parametrize(
    "table",
    [
        *("governance_approval", "governance_release", "governance_policynode", "governance_queue"),
        *(
            "governance_queueusergrant",
            "governance_queuegroupgrant",
            "auth_user",
            "auth_user_groups",
        ),
    ],
)
def test_only_the_console_writes_what_gives_consent(site, role, table):
    for write in ("INSERT INTO {} DEFAULT VALUES", "UPDATE {} SET id = 0", "DELETE FROM {}"):
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            site.sql(role, write.format(table))


def new_agent(token_hash="NULL", unattended="false"):
    return (
        "INSERT INTO governance_agent "
        "(name, roles, attributes, suspended, created_at, issuer, token_hash, unattended) "
        f"VALUES ('{uuid4()}', '[]', '{{}}', false, now(), 'x', {token_hash}, {unattended})"
    )


@pytest.mark.parametrize(
    ("role", "statement"),
    [
        ("gateway", "INSERT INTO governance_attempt DEFAULT VALUES"),
        ("gateway", "DELETE FROM governance_attempt"),
        ("gateway", "UPDATE governance_agent SET token_hash = 'x'"),
        ("gateway", "UPDATE governance_agent SET unattended = true"),
        pytest.param("gateway", new_agent(token_hash="'x'"), id="an agent with a token"),
        pytest.param("gateway", new_agent(unattended="true"), id="an unattended agent"),
        ("gateway", "UPDATE governance_proposal SET arguments = '{}'"),
        ("gateway", "UPDATE governance_proposal SET expires_at = now()"),
        ("gateway", "DELETE FROM governance_route"),
        ("gateway", "INSERT INTO governance_auditevent (id) VALUES (0)"),
        ("gateway", "INSERT INTO governance_seal DEFAULT VALUES"),
        ("gateway", "SELECT password FROM auth_user"),
        ("gateway", "SELECT * FROM django_session"),
        ("gateway", "SELECT * FROM otp_totp_totpdevice"),
        ("worker", "UPDATE governance_agent SET token_hash = 'x'"),
        ("worker", "SELECT * FROM django_session"),
        ("console", "DELETE FROM governance_attempt"),
        ("console", "INSERT INTO governance_seal DEFAULT VALUES"),
        ("console", "ALTER TABLE governance_auditevent DISABLE TRIGGER USER"),
    ],
)
def test_a_role_cannot_do_anothers_work(site, role, statement):
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        site.sql(role, statement)


def test_the_gateway_changes_only_agents_that_an_issuer_vouches_for(site):
    assert site.sql("gateway", new_agent()) == 1
    changed = site.sql("gateway", "UPDATE governance_agent SET roles = '[]' RETURNING issuer")
    assert ("x",) in changed
    assert (None,) not in changed


def test_a_role_that_grants_would_not_limit_is_refused(site):
    result = secondkey("database", "grant", "--gateway", "secondkey_owner", env=site.env())
    assert "grants would not limit it" in result.stderr


def test_djangos_deployment_checks_pass(site):
    env = {"SECONDKEY_CONSOLE_URL": "https://console.example.com", "DJANGO_ALLOW_ASYNC_UNSAFE": ""}
    env["SECONDKEY_SECRET_KEY"] = uuid4().hex * 2
    run("check", "--deploy", "--fail-level", "WARNING", env=site.env() | env)
