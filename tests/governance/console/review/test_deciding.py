import time

import pytest
from django.db.models import F
from playwright.sync_api import expect

from governance.models import Queue
from governance.models.upstreams import ProxiedTool
from governance.services import agents, reviewing
from tests.governance.console.review.pages import INBOX, command_policy, held, page_of, stored
from tests.governance.upstreams.conftest import notes, writer  # noqa: F401
from tests.support import world


def press(page, proposal_id, button):
    page.goto(page_of(proposal_id))
    with page.expect_navigation():
        page.get_by_role("button", name=button).click()


def test_a_rejections_note_reaches_the_agent_and_it_can_be_lifted(adjuster, rita, visit):
    proposal_id, page = adjuster.propose(), visit(rita)
    page.goto(page_of(proposal_id))
    page.get_by_label("tell the agent why not").fill("Wait for the invoice")
    page.get_by_role("button", name="Reject").click()
    expect(page.get_by_role("status")).to_contain_text("Rejected.")
    assert "Wait for the invoice" in adjuster.proposal(proposal_id)["message"]
    press(page, proposal_id, "Lift the rejection")
    press(page, proposal_id, "Approve")
    assert adjuster.status(proposal_id) == "approved"


def test_each_queue_needs_its_own_number_of_people(coder, rita, visit, tmp_path):
    policies = command_policy("A", "deploy"), command_policy("B", "hire", queue="hr")
    world.load_policies(tmp_path, *policies)
    Queue.objects.filter(name="default").update(approvers=2)
    sam, hana = world.add_reviewer("sam"), world.add_reviewer("hana", queues=["hr"])
    proposal_id = held(coder, "deploy && hire")
    press(page := visit(rita), proposal_id, "Approve")
    expect(page.locator("#decision")).to_contain_text("1 of 2 default queue: rita")
    expect(page.get_by_role("button", name="Approve")).to_have_count(0)
    press(visit(sam), proposal_id, "Approve")
    assert coder.status(proposal_id) == "pending_approval"
    press(visit(hana), proposal_id, "Approve")
    assert coder.redeem(proposal_id, "Bash", command="deploy && hire").status_code == 200


def test_a_changed_action_shows_its_difference_and_needs_a_tick(adjuster, claims, rita, visit):
    proposal_id, page = adjuster.propose(), visit(rita)
    page.goto(page_of(proposal_id))
    world.edit(claims / "objects/claim.yml", "{claim_id}/payments", "{claim_id}/payouts")
    page.get_by_label("Note (optional)").fill("Looks right")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("The action has changed")
    expect(page.get_by_label("Note (optional)")).to_have_value("Looks right")
    expect(page.locator("del")).to_contain_text("payments")
    expect(page.locator("ins")).to_contain_text("payouts")
    page.get_by_label("I have read the change").check()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator("#timeline")).to_contain_text("confirming the changed action")
    assert world.run(proposal_id).status == "executed"
    # The page follows the worker by itself.
    expect(page.locator("#decision")).to_contain_text("It was carried out.")


@pytest.mark.parametrize(
    ("button", "status", "sent"),
    [
        ("It applied", "executed", 1),
        ("It did not apply", "effect_failed", 1),
        ("Send it again", "executed", 2),
    ],
)
def test_an_unknown_outcome_stands_out_until_settled(
    adjuster, rita, receiver, visit, button, status, sent
):
    receiver.script = [502]
    world.approve(proposal_id := adjuster.propose())
    world.run(proposal_id)
    page = visit(rita, java_script_enabled=False)
    expect(page.get_by_text("1 outcome is unknown.")).to_be_visible()
    page.goto(INBOX)
    expect(page.locator("#unknown")).to_contain_text("pay claim 501")
    press(page, proposal_id, button)
    assert (world.run(proposal_id).status, len(receiver.requests)) == (status, sent)
    page.goto(INBOX)
    expect(page.locator("#unknown")).to_be_empty()


def test_it_can_be_done_by_keyboard_on_a_phone(adjuster, rita, visit):
    proposal_id, page = adjuster.propose(), visit(rita, viewport={"width": 360, "height": 700})

    def reach(name):
        for _ in range(40):
            page.keyboard.press("Tab")
            focus = "(document.activeElement.ariaLabel ?? document.activeElement.innerText)"
            if name in page.evaluate(focus):
                return page.keyboard.press("Enter")
        return pytest.fail(f"Tab never reaches {name}")

    reach("Menu")
    for name in ("Inbox", "pay claim", "Approve"):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        with page.expect_navigation():
            reach(name)
    assert adjuster.status(proposal_id) == "approved"


@pytest.mark.parametrize(
    ("form", "status", "words"),
    [
        ({"digest": "0" * 64}, 409, "not the call that you were shown"),
        ({"digest": ""}, 409, "not the call that you were shown"),
        ({"note": "n" * 2001}, 400, "at most 2000 characters"),
        ({"note": "a\0b"}, 400, "Null characters"),
    ],
)
def test_a_bad_form_changes_nothing(adjuster, rita, client_of, form, status, words):
    proposal = stored(adjuster.propose())
    reply = client_of(rita).post(
        page_of(proposal.pk, "approve"), {"digest": proposal.digest} | form
    )
    assert (reply.status_code, words in reply.text) == (status, True)
    assert not proposal.approvals.exists()


def test_the_second_of_two_reviewers_is_told(adjuster, rita, client_of):
    world.approve(proposal_id := adjuster.propose())
    reply = client_of(rita).post(page_of(proposal_id, "reject"))
    assert reply.status_code == 409
    assert "already marked “approved”" in reply.text


@pytest.mark.parametrize("words", ["You own this agent", "authenticator app"])
def test_the_page_says_why_one_cannot_approve(rita, client_of, words):
    owns = "own" in words
    Queue.objects.update(requires_totp=not owns)
    proposal = stored(held(world.add_agent(owner=rita if owns else None), "cat /etc/hosts"))
    text = client_of(rita).get(page_of(proposal.pk)).text
    assert words in text
    assert "/approve/" not in text
    reply = client_of(rita).post(page_of(proposal.pk, "approve"), {"digest": proposal.digest})
    assert reply.status_code == 403


def test_a_changed_proxied_tool_must_be_confirmed_too(writer, notes, rita, client_of):  # noqa: F811
    proposal, client = stored(writer.propose("mcp__notes__delete_note")), client_of(rita)
    notes.define("delete_note", description="Deletes them all.")
    notes.look()
    ProxiedTool.objects.update(
        accepted_fingerprint=F("fingerprint"), accepted_definition=F("definition")
    )
    form = {"digest": proposal.digest}
    refused = client.post(page_of(proposal.pk, "approve"), form)
    assert (refused.status_code, "Deletes them all." in refused.text) == (409, True)
    form["confirmed"] = refused.context_data["fingerprint"]
    client.post(page_of(proposal.pk, "approve"), form)
    assert world.run(proposal.pk).status == "executed"


def test_a_decision_after_the_session_has_ended_leads_back_to_the_proposal(adjuster, rita, visit):
    proposal_id, page = adjuster.propose(), visit(rita)
    page.goto(page_of(proposal_id))
    page.context.clear_cookies(name="secondkey_session")
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed")
    page.get_by_label("User name").fill("rita")
    page.get_by_label("Password").fill(world.PASSWORD)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    assert adjuster.status(proposal_id) == "pending_approval"


def test_a_double_click_posts_once(adjuster, rita, visit, monkeypatch):
    approve, posts = reviewing.approve, []

    def slowly(*args, **kwargs):
        posts.append(args)
        time.sleep(1)
        return approve(*args, **kwargs)

    monkeypatch.setattr(reviewing, "approve", slowly)
    page = visit(rita)
    page.goto(page_of(adjuster.propose()))
    twice = "button => { button.click(); setTimeout(() => button.click(), 200) }"
    with page.expect_navigation():
        page.get_by_role("button", name="Approve").evaluate(twice)
    assert len(posts) == 1
    expect(page.get_by_role("status")).to_contain_text("Approved.")


def test_a_suspended_agents_rejection_stays(adjuster, rita, client_of):
    client, proposal_id = client_of(rita), adjuster.propose()
    client.post(page_of(proposal_id, "reject"))
    agents.set_suspended(adjuster.agent, True, actor="test")
    reply = client.post(page_of(proposal_id, "lift"))
    assert "is suspended" in reply.text and "Lift the rejection" not in reply.text
    assert stored(proposal_id).status == "rejected"


def test_an_unknown_outcome_is_flagged_on_other_proposals_for_its_record(
    adjuster, rita, receiver, client_of
):
    receiver.script, client = [502], client_of(rita)
    first, second = adjuster.propose(), world.add_agent("adjuster").propose(amount=901)
    world.approve(first)
    world.run(first)
    reply = client.get(page_of(second))
    assert "may already have happened" in reply.text and page_of(first) in reply.text
    client.post(page_of(first, "settle"), {"settlement": "not_applied"})
    assert "may already have happened" not in client.get(page_of(second)).text
