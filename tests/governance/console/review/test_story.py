"""The main job, through real processes and a real browser."""

import pytest
from django.conf import settings
from playwright.sync_api import expect
from standardwebhooks import Webhook

from tests.support import world
from tests.support.processes import Server


@pytest.fixture
def server(claims):
    with Server() as running:
        yield running
        assert "Traceback" not in running.log


def test_an_agent_proposes_a_person_approves_and_the_effect_happens_once(server, receiver, visit):
    agent = world.add_agent("adjuster", url=server.gateway, name="claims-bot")
    assert agent.call("get_claim", claim_id="501").json()["rows"][0]["state"] == "accepted"
    payment = {"claim_id": "501", "amount": 900}
    reply = agent.post("tools/propose_claim_pay", payment, Secondkey_Reason="The invoice matches.")
    proposal_id = reply.json()["proposal_id"]
    assert not receiver.requests

    page = visit(world.add_reviewer("rita"), url=server.console, java_script_enabled=False)
    page.get_by_role("link", name="Open the inbox").click()
    page.get_by_role("link", name="claims-bot wants to pay claim 501 with amount 900").click()
    assert page.url == f"{server.console}/admin/governance/proposal/{proposal_id}/change/"
    for words in ("amount > 500", "The invoice matches.", "Unverified", "23 h 5", "Outstanding"):
        expect(page.locator("main")).to_contain_text(words)
    page.get_by_label("Note (optional)").fill("Checked against the invoice")
    page.get_by_role("button", name="Approve").click()

    assert agent.status(proposal_id, wait=60) == "executed"
    [request] = receiver.requests
    Webhook(settings.WEBHOOK_SECRETS[0]).verify(request.body, dict(request.headers))
    assert request.json["ontologiq"]["approved_by"] == ["rita"]

    page.reload()
    expect(page.locator("#timeline")).to_contain_text("Checked against the invoice")
    page.get_by_role("link", name="Every audit entry").click()
    assert page.locator("#found td a").all_inner_texts()[::-1] == [
        *("Proposed", "Approval given", "Fully approved"),
        *("Checked again and started", "Attempt: applied", "Done"),
    ]
