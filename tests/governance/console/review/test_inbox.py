from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from governance.admin.review import inbox
from governance.models import Proposal, Queue
from governance.models.notices import Message
from governance.notices import composing
from tests.governance.console.review.pages import (
    AUDIT,
    INBOX,
    command_policy,
    held,
    listed,
    page_of,
    stored,
)
from tests.support import world


@pytest.fixture(autouse=True)
def policies(store, tmp_path):
    world.load_policies(
        tmp_path,
        command_policy("Deploys", "deploy", severity="critical"),
        command_policy("Tidying", "tidy", severity="low"),
        command_policy("Hiring", "hire", queue="hr"),
    )


def test_the_most_severe_come_first_then_the_soonest_to_expire(coder, rita, client_of):
    low, later, sooner, over = (held(coder, c) for c in ("tidy", "deploy a", "deploy b", "tidy x"))
    Proposal.objects.filter(pk=sooner).update(expires_at=timezone.now() + timedelta(minutes=30))
    Proposal.objects.filter(pk=over).update(expires_at=timezone.now())
    reply = client_of(rita).get(INBOX)
    assert listed(reply) == [sooner, later, low]
    assert ">29 min left<" in reply.text


def test_filters_and_search(coder, client_of):
    deploy, tidy, hire = (held(coder, c) for c in ('deploy "café"', "tidy up", "hire ann"))
    client = client_of(person := world.add_reviewer(queues=["default", "hr"]))
    world.approve(tidy, person)
    for query, wanted in [
        ({"queue": "hr"}, [hire]),
        ({"severity": "3"}, [deploy]),
        ({"status": "approved"}, [tidy]),
        ({"status": "all", "q": "CODER"}, [hire, tidy, deploy]),
        ({"q": '"café"'}, [deploy]),
        ({"q": "hiring"}, [hire]),
        ({"q": tidy}, [tidy]),
        ({"q": "%"}, []),
    ]:
        assert listed(client.get(INBOX, query)) == wanted, query


@pytest.mark.parametrize("query", [{"status": "x"}, {"q": "a\0"}, {"skip": "-1"}, {"queue": "hr"}])
def test_a_bad_filter_is_explained(coder, rita, client_of, query):
    held(coder, "tidy")
    reply = client_of(rita).get(INBOX, query)
    assert 'role="alert"' in reply.text
    assert not listed(reply)


def test_search_cannot_find_out_a_hidden_secret(coder, rita, client_of):
    proposal_id = held(coder, "deploy --password=Tr0ub4dor")
    assert listed(client_of(rita).get(INBOX, {"q": "--password="})) == [proposal_id]
    assert not listed(client_of(rita).get(INBOX, {"q": "--password=T"}))


@pytest.mark.parametrize("query", ["", "?q=tidy"])
def test_pages_miss_nothing_and_make_no_more_queries(coder, rita, client_of, query):
    client, ids = client_of(rita), [held(coder, f"tidy {n}") for n in range(2)]

    def queries():
        counts = []
        for url in (INBOX + query, "/admin/", AUDIT + query, page_of(ids[0])):
            with CaptureQueriesContext(connection) as captured:
                assert client.get(url).status_code == 200
            counts.append(len(captured))
        return counts

    queries()
    few = queries()
    ids += [held(coder, f"tidy {n}") for n in range(2, 55)]
    assert queries() == few
    first = client.get(INBOX + query)
    second = client.get(f"{INBOX}{query or '?'}&skip={first.context_data['following']}")
    assert listed(first) + listed(second) == ids


def test_search_goes_on_by_itself_past_the_first_stretch(coder, rita, visit, monkeypatch):
    monkeypatch.setattr(inbox, "FIRST_SEARCH", 2)
    monkeypatch.setattr(inbox, "LATER_SEARCH", 2)
    for word in ("a", "b", "c", "d", "needle", "e"):
        held(coder, f"tidy {word}")
    page = visit(rita)
    page.goto(INBOX)
    page.get_by_role("searchbox").fill("needle")
    page.keyboard.press("Enter")
    expect(page.locator("#found li")).to_have_count(1)
    expect(page.locator("#found")).to_contain_text("tidy needle")


def test_counts_and_the_list_keep_up_without_a_reload(coder, rita, visit):
    page = visit(rita)
    page.clock.install()
    page.goto(INBOX)
    expect(page.get_by_text("Nothing is waiting for you.")).to_be_visible()
    held(coder, "deploy now")
    page.clock.fast_forward(11_000)
    expect(page.get_by_role("link", name="Waiting 1")).to_be_visible()
    expect(page.locator("#found")).to_contain_text("deploy now")


def test_several_can_be_rejected_at_once_but_not_approved(coder, rita, visit):
    ids = [held(coder, f"tidy {name}") for name in ("one", "two", "three")]
    page = visit(rita, java_script_enabled=False)
    page.goto(INBOX)
    page.get_by_role("checkbox", name="tidy one").check()
    page.get_by_role("checkbox", name="tidy three").check()
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    page.get_by_label("Tell the agents why").fill("Not today")
    page.get_by_role("button", name="Reject selected").click()
    expect(page.get_by_role("status")).to_have_text("Rejected 2 proposals.")
    assert [coder.status(pk) for pk in ids] == ["rejected", "pending_approval", "rejected"]
    assert coder.proposal(ids[0])["note"] == "Not today"
    assert page.request.post(f"{INBOX}approve/").status in (403, 404)


def test_bulk_rejection_leaves_other_queues_alone(coder, rita, client_of):
    mine, theirs = held(coder, "tidy"), held(coder, "hire")
    reply = client_of(rita).post(f"{INBOX}reject/", {"selected": [mine, theirs]}, follow=True)
    assert "1 left alone" in reply.text
    assert [stored(pk).status for pk in (mine, theirs)] == ["rejected", "pending_approval"]


def test_a_proposal_that_nobody_can_approve_is_flagged(coder, rita, client_of):
    proposal_id, client = held(coder, "tidy"), client_of(rita)
    assert "Too few people" not in client.get(INBOX).text
    Queue.objects.filter(name="default").update(approvers=2)
    assert "Too few people" in client.get(INBOX).text
    assert "Nobody can approve this" in client.get(page_of(proposal_id)).text
    manager = world.add_reviewer(queues=[], groups=["Rights managers"])
    assert "Nobody can approve proposals in the hr queue" in client_of(manager).get("/admin/").text


def test_an_inbox_left_open_asks_for_a_sign_in_when_the_session_ends(rita, visit):
    page = visit(rita)
    page.clock.install()
    page.goto(INBOX)
    page.context.clear_cookies(name="secondkey_session")
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_a_notice_names_each_queue(coder, rita, configure, tmp_path):
    configure(SEND_MAIL=True)
    policies = command_policy("A", "deploy"), command_policy("B", "hire", queue="hr")
    world.load_policies(tmp_path, *policies)
    held(coder, "deploy && hire")
    composing.compose()
    assert "Medium severity, in the default and hr queues. It" in Message.objects.get().body
