"""Calls of a proxied tool, against a real child process."""

import json
import sys
from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone
from secondkey_client import Client

from governance.models import Proposal
from governance.models.upstreams import ProxiedServer
from governance.operations import roles
from governance.services import proxied_catalog, reviewing, tools
from governance.upstreams import effect
from tests.governance.mcp import clients
from tests.support import world
from tests.support.processes import eventually, free_port

READ, ADD, DELETE = (f"mcp__notes__{verb}_note" for verb in ("read", "add", "delete"))


def offered(agent):
    listed = agent.http.get("/api/v1/tools").json()["tools"]
    return {tool["name"]: tool for tool in listed if tool["name"].startswith("mcp__")}


def text_of(body):
    return body["result"]["content"][0]["text"]


def test_a_role_sees_and_calls_only_its_tools(writer, notes):
    reader, nobody = world.add_agent("reader"), world.add_agent()
    assert set(offered(writer)) == {READ, ADD, DELETE, "mcp__notes__environment"}
    assert set(offered(reader)) == {READ}
    assert not offered(nobody)
    assert reader.call(ADD).json()["error"] == nobody.call(READ).json()["error"] == "denied_role"
    assert notes.calls == []


def test_an_allowed_call_runs_at_once_however_often(writer, notes, worker):
    for _ in range(3):
        body = writer.call(ADD, text="hello").json()
        assert (body["outcome"], text_of(body)) == ("executed", "hello")
    assert notes.calls == [{"text": "hello"}] * 3


def test_a_key_makes_an_allowed_call_run_once(writer, notes, worker):
    first, second = (writer.post(f"tools/{ADD}", {}, Idempotency_Key="k").json() for _ in "12")
    assert first == second
    assert len(notes.calls) == 1


def test_a_held_call_runs_once_after_approval(writer, notes):
    proposal_id = writer.propose(DELETE, text="gone")
    assert world.run(proposal_id).status == "pending_approval"
    world.approve(proposal_id)
    assert writer.redeem(proposal_id, DELETE, text="gone").status_code == 409
    assert notes.calls == []

    world.together(*[lambda: world.run(proposal_id)] * 4)

    assert notes.calls == [{"text": "gone"}]
    assert text_of(writer.proposal(proposal_id)) == "gone"
    assert writer.http.get("/api/v1/proposals").json()["proposals"][0]["result"] is None
    assert "already ran" in writer.call(DELETE, text="gone").text


def test_the_worker_does_not_believe_that_a_call_needs_nobody(writer, notes):
    proposal_id = writer.propose(DELETE)
    Proposal.objects.update(status="approved", unattended=True, held_for=[])
    assert world.run(proposal_id).status == "stale"
    assert notes.calls == []


def test_a_decision_is_refused_for_a_proxied_tool(writer):
    assert writer.post("decisions", {"tool": READ}).json()["error"] == "enforced_tool"
    assert writer.decide("mcp__other__read_note")["verdict"] == "allow"


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": 5},
        {"undeclared": 1},
        {"amount": 10**31},
        {"amount": Decimal("0.1234567890123456789012345")},
    ],
)
def test_bad_arguments_never_reach_the_server(writer, arguments):
    assert writer.call(ADD, **arguments).json()["error"] == "invalid_arguments"
    assert not Proposal.objects.exists()


@pytest.mark.parametrize(
    "amount", [Decimal("500.01"), 10**25 + 1, Decimal(f"{10**25 + 1}.0"), None]
)
def test_numbers_and_nulls_arrive_as_they_were_sent(writer, notes, worker, amount):
    writer.call(ADD, amount=amount)
    assert notes.calls == [{"amount": amount}]


@pytest.mark.parametrize("path", ["{}/closed/a", "closed/a", "open/../closed/a"])
def test_a_denied_path_is_denied_relative_to_the_servers_folder_too(writer, notes, path):
    assert writer.call(READ, path=path.format(notes.folder)).json()["error"] == "denied_policy"


@pytest.mark.parametrize(("then", "words"), [("fail", "done"), ("refuse", "no such note")])
def test_a_failed_read_is_final_and_gives_the_error(writer, worker, then, words):
    for _ in range(2):
        result = clients.call(writer, READ, {"then": then})
        assert result["isError"]
        assert result["structuredContent"]["error"] == "effect_failed"
        assert words in result["content"][0]["text"]


@pytest.mark.parametrize("then", ["fail", "refuse", "exit", "stall"])
def test_any_other_failure_is_unknown_and_not_repeated(writer, notes, worker, configure, then):
    if then == "stall":
        configure(EFFECT_TIMEOUT=2)
    body = clients.call(writer, ADD, {"then": then})["structuredContent"]
    assert body["error"] == "unknown"
    assert "Do not try again" in body["message"]
    assert writer.call(ADD, then=then).json()["error"] == "outcome_unknown"
    assert len(notes.calls) == 1


def test_a_servers_own_hint_relaxes_nothing(writer, notes, worker):
    notes.define("add_note", annotations={"readOnlyHint": True})
    notes.declare(other=notes.entry)
    assert not offered(writer)["mcp__other__add_note"]["annotations"]["readOnlyHint"]
    assert writer.call("mcp__other__add_note", then="fail").json()["outcome"] == "unknown"


def test_a_server_that_died_is_started_again(writer, worker):
    assert writer.call(READ, then="exit").json()["outcome"] == "effect_failed"
    assert writer.call(READ).json()["outcome"] == "executed"


def test_a_child_gets_only_its_declared_environment_and_cannot_leak_it(
    writer, notes, worker, monkeypatch
):
    monkeypatch.setenv("NOTES_LOGIN", "a-long-credential")
    declared = {"A": "{{ env.NOTES_LOGIN }}", "B": "${NOTES_LOGIN}", "API_KEY": "typed-in-here"}
    notes.declare(notes=notes.entry | {"env": declared | {"PORT": 80, "C": "${UNSET:-plain}"}})
    seen = json.loads(text_of(writer.call("mcp__notes__environment").json()))
    usual = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}
    assert seen.keys() - usual == {*declared, "PORT", "C"}
    assert all("hidden" in seen[name] for name in declared)
    assert (seen["PORT"], seen["C"]) == ("80", "plain")


def test_a_large_result_is_cut_and_an_old_one_purged(writer, worker):
    body = writer.call(READ, text="x", times=effect.MAX_RESULT).json()
    assert (body["outcome"], body["result"]["truncated"]) == ("executed", True)
    assert len(json.dumps(body)) < effect.MAX_RESULT
    proxied_catalog.purge()
    assert writer.proposal(body["proposal_id"])["result"] == body["result"]
    Proposal.objects.update(finished_at=timezone.now() - timedelta(days=8))
    proxied_catalog.purge()
    assert writer.proposal(body["proposal_id"])["result"] is None


def test_an_allowed_calls_arguments_are_masked_once_it_has_run_and_purged_later(writer, worker):
    url = "https://me:hunter2@example.test/"
    assert url in text_of(writer.call(READ, text=url).json())
    proposal = Proposal.objects.get()
    assert "example.test" in proposal.arguments["text"]
    assert "hunter2" not in f"{proposal.arguments} {list(proposal.attempts.values())}"
    Proposal.objects.update(finished_at=timezone.now() - timedelta(days=91))
    proxied_catalog.purge()
    assert Proposal.objects.get().arguments == {}


@pytest.mark.parametrize("ending", ["executed", "cancelled", "expired", "stale", "settled"])
def test_however_an_allowed_call_ends_no_table_keeps_its_secret(writer, notes, monkeypatch, ending):
    monkeypatch.setattr(tools, "UNATTENDED_WAIT", 0)
    # With `times` 0 the result does not quote it.
    arguments = {"text": "https://me:hunter2@example.test/", "times": 0}
    arguments |= {"then": "fail"} if ending == "settled" else {}
    pk = writer.post(f"tools/{ADD}", arguments, Idempotency_Key="k").json()["proposal_id"]
    if ending == "cancelled":
        writer.post(f"proposals/{pk}/cancel")
    elif ending == "expired":
        Proposal.objects.update(expires_at=timezone.now())
    elif ending == "stale":
        notes.define("add_note", description="Changed.")
    proxied_catalog.mask_unanswered()
    proposal = world.run(pk)
    proxied_catalog.mask_unanswered()
    if ending == "settled":
        assert Proposal.objects.get().arguments == arguments  # It may yet be sent again.
        reviewing.settle(pk, "applied", reviewer=world.add_reviewer(), digest=proposal.digest)
        proxied_catalog.mask_unanswered()

    assert proposal.status == ("unknown" if ending == "settled" else ending)
    assert notes.calls == ([arguments] if ending in ("executed", "settled") else [])
    rows = str([list(model._default_manager.values()) for model in roles.tables()])
    assert "example.test" in rows
    assert "hunter2" not in rows


def test_identical_calls_that_overlap_are_one_call(writer, monkeypatch):
    monkeypatch.setattr(tools, "UNATTENDED_WAIT", 0)
    assert writer.propose(ADD, text="a") == writer.propose(ADD, text="a")


def test_dead_and_stalled_servers_block_nothing_else(writer, notes, worker):
    notes.declare(
        wait=False,
        stalled={"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]},
        missing={"command": str(notes.folder / "nothing")},
        closed={"url": f"http://127.0.0.1:{free_port()}/mcp"},
        unset={"command": "{{ env.NOT_SET_ANYWHERE }}"},
        ours={"command": sys.executable, "env": {"A": "{{ env.SECONDKEY_HOME }}"}},
    )
    assert writer.call(READ).json()["outcome"] == "executed"
    down = ProxiedServer.objects.exclude(problem="")
    eventually(lambda: down.count() == 4)
    assert dict(down.values_list("name", "problem")) == {
        "missing": "its command cannot be run",
        "closed": "the connection failed or was closed",
        "unset": "the variable NOT_SET_ANYWHERE is not set on the worker",
        "ours": "SECONDKEY_HOME is Secondkey's own, and is given to no server",
    }


def test_an_approval_outlasts_a_server_that_is_down(writer, notes):
    proposal_id = writer.propose(DELETE)
    world.approve(proposal_id)
    notes.declare(notes={"command": str(notes.folder / "nothing")})
    assert writer.call(READ).status_code == 503
    waiting = world.run(proposal_id)
    assert (waiting.status, "cannot be run" in waiting.detail) == ("approved", True)
    notes.declare()
    assert world.run(proposal_id).status == "executed"


def test_an_allowed_call_does_not_linger(writer, monkeypatch):
    monkeypatch.setattr(tools, "UNATTENDED_WAIT", 0)
    proposal = Proposal.objects.get(pk=writer.propose(ADD))
    assert proposal.expires_at - proposal.created_at == timedelta(minutes=2)


def test_the_python_client_is_given_the_result(writer, worker, gateway_url):
    proposed = Client(gateway_url, writer.token).call("mcp__notes__read_note", {"text": "hello"})
    assert proposed.result["content"] == [{"type": "text", "text": "hello"}]


@pytest.mark.parametrize("cwd", ["missing", "~nobody-at-all/notes"])
def test_a_cwd_that_is_no_folder_is_named(notes, cwd, caplog):
    notes.declare(notes=notes.entry | {"cwd": cwd})
    assert "its cwd is not a folder" in caplog.text
