"""Trying a call, replay, hits and lint."""

from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from governance.models import AuditEvent, Call, Proposal, Queue
from governance.models.replays import Replay
from governance.models.upstreams import ProxiedServer, ProxiedTool
from governance.services import access, replaying, rights
from tests.support import world
from tests.support.processes import Server

FILES = "filesystem_restriction"


def test_trying_a_call_shows_targets_verdict_and_reasons(visit, console, drafter):
    console(drafter).add_policy("Releases", "/srv/releases", policy_type=FILES, effect="deny")
    page = visit(drafter)
    page.get_by_role("link", name="Try a call").click()
    page.get_by_label("Tool").fill("Bash")
    page.get_by_label("Arguments").fill("command = cd /srv && rm -r releases/old")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#result dd")).to_have_text(["Denied", "Allowed"])
    expect(page.locator("#result li")).to_contain_text('falls under "Releases"')
    expect(page.get_by_role("row", name="/srv/releases/old")).to_contain_text("delete")
    assert not (Call.objects.exists() or Proposal.objects.exists())


@pytest.mark.parametrize(
    ("arguments", "roles", "verdict", "said"),
    [
        ("claim_id = 501\namount = 900", "adjuster", "deny", "Large"),
        ('{"claim_id": "501", "amount": 5}', "adjuster", "allow", "own precondition"),
        ("claim_id = 501\namount = 5", "nobody", "deny", "role"),
        ("claim_id = 501\namont = 5", "adjuster", "deny", "amont"),
    ],
)
def test_trying_an_ontology_call(console, drafter, claims, arguments, roles, verdict, said):
    desk = console(drafter)
    desk.add_policy(
        "Large", "propose_*", policy_type="tool_restriction", when="amount > 500", effect="deny"
    )
    reply = desk.send("trial/", tool="propose_claim_pay", arguments=arguments, roles=roles)
    assert (reply.context_data["decision"].verdict, said in reply.text) == (verdict, True)


@pytest.mark.parametrize("arguments", ["{oops", "no equals sign", "a = 1\na = 2"])
def test_bad_arguments_are_explained(console, drafter, arguments):
    reply = console(drafter).send("trial/", tool="a", arguments=arguments)
    assert list(reply.context_data["form"].errors) == ["arguments"]


def test_an_observed_policy_counts_hits_and_stops_nothing(visit, console, editor):
    desk = console(editor)
    desk.add_policy("Watch", "/srv/a", policy_type=FILES, effect="deny", observe="on")
    desk.add_policy("Wide", "/srv/b", policy_type=FILES)
    desk.add_policy("Idle", "/srv/b/c", policy_type=FILES)
    desk.publish()
    agent = world.add_agent()
    assert {agent.decide("read_file", path=f"/srv/a/{n}")["verdict"] for n in "xyz"} == {"allow"}
    page = visit(editor)
    page.get_by_role("link", name="Policies").click()
    expect(page.get_by_role("row", name="Watch").locator("[data-label=Hits]")).to_have_text("3")
    page.get_by_role("link", name="Draft").click()
    expect(page.get_by_role("listitem").filter(has_text="Idle")).to_contain_text('by "Wide"')


def test_a_real_worker_replays_while_the_page_follows(visit, console, drafter, adjuster):
    adjuster.call("get_claim", claim_id="501")
    adjuster.decide("read_file", path="/srv/a/<img src=x>", token="hunter2-hunter2")
    adjuster.decide("read_file", path="/srv/b")
    desk = console(drafter)
    desk.add_policy("Files", "/srv/a", policy_type=FILES, effect="deny")
    desk.add_policy("Reads", "get_claim", policy_type="tool_restriction")
    desk.add_policy("Watch", "/srv", policy_type=FILES, observe="on")
    page = visit(drafter)
    page.get_by_role("link", name="Replay").click()
    page.get_by_role("button", name="Start a replay").click()
    expect(page.get_by_text("Waiting for the worker")).to_be_visible()
    with Server("--only", "worker"):
        expect(page.locator("#result li")).to_have_text(
            [
                "1 would go from Allowed to Held for a person",
                "1 would go from Allowed to Denied",
                "2 would match “Watch” Observe only",
            ]
        )
    expect(page.get_by_role("row", name="read_file")).to_contain_text("/srv/a/<img src=x>")
    assert "hunter2" not in page.content()
    assert not Proposal.objects.exists()
    desk.add_policy("Later", "x")
    assert "Start a new replay" in desk.open("replay/").text


def test_held_calls_are_for_those_with_a_grant(console, editor, keeper, tmp_path):
    world.load_policies(tmp_path, {"name": "Pay", "target": "payroll", "queue": "people"})
    world.add_agent().decide("read_file", path="/payroll/ada-lovelace")
    desk, queue = console(editor), Queue.objects.get(name="people")
    editor.is_superuser = True
    editor.save()
    desk.add_policy("Stop", "payroll", effect="deny")

    def replayed():
        desk.send("replay/", days=1)
        replaying.run_replays()
        return desk.open("replay/")

    def hits():
        return [
            policy.hits for policy in desk.open("policynode/", q="payroll").context_data["page"]
        ]

    reply = replayed()
    assert (reply.context_data["replay"].total, reply.context_data["moves"], hits()) == (
        0,
        [],
        [0, 0],
    )
    assert "lovelace" not in reply.text and "“people” are left out" in reply.text
    access.grant(queue, editor, rights.VIEW, actor=keeper)
    assert ("lovelace" in replayed().text, hits()) == (True, [1, 0])
    access.grant(queue, editor, "", actor=keeper)
    assert "lovelace" not in desk.open("replay/").text


def test_a_replay_goes_on_from_where_its_worker_died(console, drafter, monkeypatch):
    now = timezone.now()
    call = {"agent_id": 1, "kind": "guarded", "tool": "read_file", "arguments": {"path": "/srv/a"}}
    Call.objects.bulk_create(Call(at=now, **call) for _ in range(7))
    Call.objects.create(at=now - timedelta(days=2), **call)
    desk = console(drafter)
    desk.add_policy("Files", "/srv/a")
    desk.send("replay/", days=1)
    monkeypatch.setattr(replaying, "BATCH", 3)
    monkeypatch.setattr(replaying, "MAX_LISTED", 5)
    batch = replaying._batch

    def dying(replay, *rest):
        if replay.done:
            raise SystemExit
        return batch(replay, *rest)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(replaying, "_batch", dying)
        replaying.run_replays()
    replaying.run_replays()
    assert "Replayed 3 of 7 calls" in desk.open("replay/").text
    Replay.objects.update(lease_until=now)
    replaying.run_replays()
    replay = Replay.objects.get()
    assert (replay.done, replay.changed, replay.draft) == (7, {"allow ask": 7}, None)
    assert len({change.call_id for change in replay.changes.all()}) == 5
    assert AuditEvent.objects.filter(event="replay.started", actor="user:drafter").exists()


def test_replaying_a_broken_draft_says_why(console, drafter):
    desk = console(drafter)
    desk.add_policy("Health", "corp:Nowhere", policy_type="class_restriction")
    desk.send("replay/", days=1)
    replaying.run_replays()
    assert "corp:Nowhere" in desk.open("replay/").text
    assert "corp:Nowhere" in desk.send("trial/", tool="a").text


def test_a_proxied_tools_relative_path_is_tried_in_its_servers_folders(console, drafter):
    server = ProxiedServer.objects.create(name="files", folders=["/srv/open", "/srv/closed"])
    ProxiedTool.objects.create(server=server, name="mcp__files__read_file")
    desk = console(drafter)
    desk.add_policy("Closed", "/srv/closed", policy_type=FILES, effect="deny")
    reply = desk.send("trial/", tool="mcp__files__read_file", arguments="path = notes.txt")
    assert reply.context_data["decision"].verdict == "deny"
