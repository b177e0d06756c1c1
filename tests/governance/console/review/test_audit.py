import csv
import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models import F
from playwright.sync_api import expect

from governance.admin.review import audit
from governance.audit import export, hits, log
from governance.models import AuditEvent, Proposal
from governance.services import reviewing
from tests.governance.console.review.pages import AUDIT, command_policy, downloaded, held
from tests.support import world


@pytest.fixture
def auditor(store):
    return world.add_reviewer("audrey", queues=[], groups=["Auditors"])


def test_an_auditor_searches_far_back_and_exports_what_matches(coder, auditor, visit, monkeypatch):
    monkeypatch.setattr(audit, "FIRST_STRETCH", 2)
    monkeypatch.setattr(audit, "LATER_STRETCH", 3)
    for word in ("marmalade", *"abcdefg"):
        coder.decide("Bash", command=f"echo {word}")
    page = visit(auditor)
    page.get_by_role("link", name="Audit log").click()
    page.get_by_role("searchbox").fill("MARMALADE")
    page.keyboard.press("Enter")
    expect(page.locator("#found")).to_contain_text("echo marmalade")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export JSON Lines").click()
    [line] = download.value.path().read_text().splitlines()
    assert json.loads(line)["data"]["targets"] == ["command echo marmalade"]
    assert AuditEvent.objects.get(event="audit.exported").actor == "user:audrey"


def test_pages_and_dates_miss_no_row(auditor, client_of, monkeypatch):
    monkeypatch.setattr(audit, "FIRST_STRETCH", 7)
    start = datetime(2100, 1, 1, tzinfo=UTC)
    AuditEvent.objects.bulk_create(
        AuditEvent(at=start + timedelta(minutes=20 * n), event="call.allowed", actor=f"agent:{n}")
        for n in range(700)
    )
    client, query, seen = client_of(auditor), {"since": "2100-01-03", "until": "2100-01-04"}, []
    while query.get("before", True):
        context = client.get(AUDIT, query).context_data
        seen += [event.actor for event, *_ in context["rows"]]
        query["before"] = context["following"]
    assert seen == [f"agent:{n}" for n in reversed(range(144, 288))]


@pytest.mark.parametrize("query", [{"since": "soon"}, {"until": "9999-12-31"}, {"q": "\0"}])
def test_a_bad_filter_is_explained_and_exports_nothing(auditor, client_of, query):
    assert 'role="alert"' in client_of(auditor).get(AUDIT, query).text
    assert client_of(auditor).get(f"{AUDIT}export.csv", query).status_code == 400


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "a;=1", "a\n=1", "\t=1"])
def test_formulas_and_line_breaks_stay_text_in_exports(auditor, client_of, text):
    log.record("test", actor=text, tool=text, said=f"{text}\u2028")
    client = client_of(auditor)
    table = downloaded(client.get(f"{AUDIT}export.csv", {"q": "said"}))
    [row] = csv.DictReader(io.StringIO(table))
    assert row["tool"].replace("'", "") == text
    assert json.loads(row["data"]) == {"said": f"{text}\u2028"}
    for delimiter in ",;\t":
        cells = [c for line in csv.reader(io.StringIO(table), delimiter=delimiter) for c in line]
        assert not [cell for cell in cells if cell.strip(' "').startswith(("=", "+", "-", "@"))]
    line = downloaded(client.get(f"{AUDIT}export.jsonl", {"q": "said"})).splitlines()[0]
    assert json.loads(line)["tool"] == text


def test_an_export_streams_every_row_once_and_ends(monkeypatch):
    monkeypatch.setattr(export, "BATCH", 2)
    for _ in range(5):
        log.record("test", actor="test")
    wanted, got = sorted(AuditEvent.objects.values_list("id", flat=True)), []
    for line in export.lines(AuditEvent.objects.all(), "jsonl"):
        got.append(json.loads(line)["id"])
        log.record("written meanwhile", actor="test")
    assert got == wanted


def test_the_charts_count_each_call_once(coder, visit, tmp_path, monkeypatch):
    world.load_policies(
        tmp_path,
        command_policy("Deploys", "deploy"),
        command_policy("Wipes", "wipe", effect="deny"),
        command_policy("Watched", "ls", observe=True),
    )
    person = world.add_reviewer(groups=["Auditors"])
    first, second, _ = held(coder, "deploy a"), held(coder, "deploy b"), held(coder, "deploy b")
    for command in ("ls", "ls", "ls", "wipe"):
        coder.decide("Bash", command=command)
    world.approve(first, person)
    coder.redeem(first, "Bash", command="deploy a")
    Proposal.objects.filter(pk=second).update(created_at=F("created_at") - timedelta(hours=3))
    reviewing.reject(second, reviewer=person)

    wanted = {"Deploys": 2, "Wipes": 1, "Watched": 3}
    assert policy_hits() == wanted
    monkeypatch.setattr(hits, "BATCH", 3)
    assert world.together(hits.roll_up, hits.roll_up) == [None, None]
    assert policy_hits() == wanted
    page = visit(person)
    expect(page.locator("#verdicts ul")).to_have_text("3 Allowed2 Held1 Denied")
    expect(page.locator("#waits")).to_contain_text("Under 5 minutes 1")
    expect(page.locator("#waits")).to_contain_text("2 to 8 hours 1")
    expect(page.locator("#policies li").first).to_have_text("Watched 3")


def policy_hits():
    return {key.name: n for key, n in hits.recent(1).items() if key.measure == hits.POLICY}


def test_a_row_that_commits_late_is_still_counted():
    last = AuditEvent.objects.latest("id").pk
    for number in (last + 2, last + 1):
        AuditEvent.objects.create(id=number, event="call.denied", data={"policies": ["P"]})
        hits.roll_up()
    assert policy_hits() == {"P": 2}
