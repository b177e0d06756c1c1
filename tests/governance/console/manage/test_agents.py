from datetime import timedelta

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from governance.models import Agent, AuditEvent, Proposal
from governance.services import setup
from tests.support import world


def works(token):
    return world.AgentClient(token).http.get("/api/v1/tools").status_code == 200


def test_an_agents_life(visit, steward, claims):
    page = visit(steward)
    page.get_by_role("link", name="Agents").click()
    page.get_by_role("link", name="Add an agent").click()
    page.get_by_label("Name").fill("helper")
    page.get_by_label("adjuster").check()
    page.get_by_label("Attributes").fill("region = north\ncap = 50")
    tomorrow = timezone.localdate() + timedelta(days=1)
    page.get_by_label("Last day of the token").fill(str(tomorrow))
    page.get_by_role("button", name="Add the agent").click()
    first, agent = page.locator("#token").input_value(), Agent.objects.get()
    assert works(first)
    assert (agent.owner, agent.attributes) == (steward, {"region": "north", "cap": 50})
    assert timezone.localdate(agent.token_expires_at) == tomorrow

    def act(link, button):
        page.get_by_role("link", name=link).click()
        with page.expect_navigation():
            page.get_by_role("button", name=button).click()

    page.get_by_role("link", name="I have copied it").click()
    page.get_by_role("link", name="Set expiry").click()
    page.get_by_label("Last day of the token").fill("")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("does not expire.", exact=False).first).to_be_visible()
    act("New token", "Make a new token")
    second = page.locator("#token").input_value()
    assert (works(first), works(second)) == (False, True)
    page.get_by_role("link", name="I have copied it").click()

    proposal = world.AgentClient(second).propose()
    act("Suspend", "Suspend the agent")
    assert (works(second), Proposal.objects.get(pk=proposal).status) == (False, "cancelled")
    act("Resume", "Resume the agent")
    assert works(second)
    act("Revoke token", "Revoke the token")
    assert not works(second)
    rows = AuditEvent.objects.filter(actor="user:steward", event__startswith="agent.")
    assert [row.event.removeprefix("agent.") for row in rows.order_by("id")] == [
        *("added", "token_issued", "changed", "token_issued", "suspended", "resumed"),
        "token_revoked",
    ]
    assert not any(token in str(row.data) for row in rows for token in (first, second))


@pytest.fixture(params=["manager", "superuser"])
def desk(request, console, steward):
    steward.is_superuser = request.param == "superuser"
    steward.save()
    return console(steward)


def test_nobody_disowns_their_agent_or_lets_it_act_alone(desk, console, steward):
    agent = world.add_agent(owner=steward).agent
    path = f"agent/{agent.pk}/change/"
    assert "someone else must change its owner" in desk.send(path).text
    assert "Someone else must decide" in desk.send(path, owner=steward.pk, unattended="on").text
    assert Agent.objects.filter(owner=steward, unattended=False).exists()
    other = world.add_reviewer(queues=[], groups=[setup.AGENT_MANAGERS])
    console(other).send(path, owner=steward.pk, unattended="on")
    desk.send(path, owner=steward.pk, unattended="on", attributes="cap = 1000000")
    assert Agent.objects.filter(unattended=True, attributes={}).exists()


def test_holding_the_token_makes_an_agent_ones_own(desk):
    desk.send("agent/add/", name="stray", unattended="on")
    path = f"agent/{Agent.objects.get().pk}/change/"
    assert "Someone else must decide" in desk.send(path, unattended="on").text
    assert not Agent.objects.get().unattended


def test_nobody_helps_themselves_to_an_unattended_agent(desk, steward):
    client = world.add_agent(unattended=True)
    assert "only its owner" in desk.send(f"agent/{client.agent.pk}/rotate/").text
    desk.send(f"agent/{client.agent.pk}/change/", owner=steward.pk, unattended="on")
    assert (works(client.token), Agent.objects.get().owner) == (True, None)


def test_an_approver_gets_only_the_tokens_of_their_own_agents(console):
    user, client = world.add_reviewer(groups=[setup.AGENT_MANAGERS]), world.add_agent()
    desk = console(user)
    assert "only of an agent that you own" in desk.send("agent/add/", name="stray").text
    assert "skey_" not in desk.send(f"agent/{client.agent.pk}/rotate/").text
    assert (Agent.objects.count(), works(client.token)) == (1, True)
    reply = desk.send("agent/add/", name="mine", owner=user.pk)
    assert works(reply.context_data["token"]) and "no-store" in reply["Cache-Control"]


def test_an_auditor_sees_agents_and_changes_none(console):
    desk = console(world.add_reviewer(queues=[], groups=[setup.AUDITORS]))
    agent = world.add_agent(attributes={"code": "007", "n": "7"}).agent
    assert "n = &quot;7&quot;" in desk.open(f"agent/{agent.pk}/change/").text
    assert desk.send(f"agent/{agent.pk}/change/").status_code == 403
    assert desk.send(f"agent/{agent.pk}/suspend/").status_code == 403
