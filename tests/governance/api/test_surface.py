"""What an agent can reach, pinned, so that no way to approve can be added quietly."""

import re

import pytest
from django.test import Client

from governance.api import urls
from governance.models import Proposal
from governance.services import agents
from tests.support import world


def test_the_gateway_has_exactly_these_routes():
    routes = {
        (str(route.pattern), method)
        for route in urls.urlpatterns
        for method in ("get", "post", "put", "patch", "delete")
        if hasattr(route.callback.view_class, method)
    }
    assert routes == {
        ("api/v1/tools", "get"),
        (r"^api/v1/tools/(?P<name>[^\x00-\x1f\x7f]{1,255})$", "post"),
        ("api/v1/decisions", "post"),
        ("api/v1/outcomes", "post"),
        ("api/v1/proposals", "get"),
        ("api/v1/proposals/<uuid:id>", "get"),
        ("api/v1/proposals/<uuid:id>/redeem", "post"),
        ("api/v1/proposals/<uuid:id>/cancel", "post"),
        ("^mcp/?$", "post"),
        (".well-known/oauth-protected-resource", "get"),
        (".well-known/oauth-protected-resource/mcp", "get"),
        ("healthz", "get"),
        ("readyz", "get"),
        ("api/schema", "get"),
        ("api/docs", "get"),
    }


OBJECTS = ["assessment", "claim", "coverage", "payment", "policy", "policyholder"]
RELATIONS = [
    *("assessment_claim", "claim_policy", "claim_assessment", "claim_payments", "coverage_policy"),
    *("payment_claim", "policy_holder", "policy_coverages", "policy_claims"),
    "policyholder_policies",
]


@pytest.mark.parametrize(
    ("role", "actions"),
    [
        (None, []),
        (
            "adjuster",
            ["assessment_request_second_opinion", "claim_pay", "claim_decline", "claim_add_note"],
        ),
        (
            "finance",
            ["claim_pay", "claim_add_note", "payment_recall", "policyholder_change_bank_account"],
        ),
    ],
)
def test_each_role_has_exactly_these_tools(claims, role, actions):
    tools = world.add_agent(role).http.get("/api/v1/tools").json()["tools"]
    assert {tool["name"] for tool in tools} == {
        *(f"{verb}_{name}" for name in OBJECTS for verb in ("get", "list")),
        *(f"traverse_{name}" for name in RELATIONS),
        *(f"propose_{name}" for name in actions),
        "proposal_status",
        "proposal_cancel",
    }


@pytest.mark.parametrize("field", ["approved", "status", "role", "approver"])
def test_no_input_field_approves(adjuster, field):
    call = {"tool": "delete_all", "arguments": {}, field: "approved"}
    assert adjuster.post("decisions", call).status_code == 400
    reply = adjuster.call("propose_claim_pay", claim_id="501", amount=900, **{field: "approved"})
    assert reply.status_code == 400
    assert not Proposal.objects.exists()


def test_the_console_is_not_on_the_gateway(adjuster):
    proposal_id = adjuster.propose()
    for path in (
        "/admin/login/",
        f"/admin/governance/proposal/{proposal_id}/approve/",
        f"/api/v1/proposals/{proposal_id}/approve",
    ):
        assert adjuster.http.post(path).json()["error"] == "not_found"


def test_a_staff_cookie_is_useless_on_the_gateway(adjuster):
    browser = Client(SERVER_NAME="localhost")
    browser.force_login(world.add_reviewer())
    assert browser.get("/admin/", follow=True).wsgi_request.user.is_staff
    del adjuster.http.headers["Authorization"]
    adjuster.http.headers["Cookie"] = browser.cookies.output(attrs=[], header="", sep=";").strip()
    assert adjuster.http.get("/api/v1/tools").status_code == 401


def test_a_token_is_useless_on_the_console(adjuster):
    proposal = Proposal.objects.get(pk=adjuster.propose())
    browser = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {adjuster.token}"})
    approve = f"/admin/governance/proposal/{proposal.pk}/approve/"
    assert "login" in browser.post(approve, {"digest": proposal.digest})["Location"]
    browser.post("/admin/login/", {"username": adjuster.agent.name, "password": adjuster.token})
    assert "login" in browser.get("/admin/")["Location"]
    assert browser.get("/api/v1/tools").status_code == 404
    assert adjuster.status(proposal.pk) == "pending_approval"


@pytest.mark.parametrize(
    "end",
    [
        lambda agent: agents.revoke_token(agent, actor="test"),
        lambda agent: agents.issue_token(agent, actor="test"),
        lambda agent: agents.set_suspended(agent, True, actor="test"),
        lambda agent: type(agent).objects.update(token_expires_at="2020-01-01T00:00Z"),
    ],
    ids=["revoked", "rotated", "suspended", "expired"],
)
def test_a_token_stops_working_from_the_next_call(end):
    client = world.add_agent()
    assert client.http.get("/api/v1/tools").status_code == 200
    end(client.agent)
    assert client.http.get("/api/v1/tools").status_code == 401


def test_one_agent_cannot_touch_anothers_proposal(adjuster):
    proposal_id = adjuster.decide("delete_row", id=1)["proposal_id"]
    world.approve(proposal_id)
    other = world.add_agent("adjuster")
    assert other.proposal(proposal_id)["error"] == "not_found"
    assert other.post(f"proposals/{proposal_id}/cancel").status_code == 404
    assert other.redeem(proposal_id, "delete_row", id=1).status_code == 404
    assert other.call("proposal_status", proposal_id=proposal_id).status_code == 404
    assert other.http.get("/api/v1/proposals").json() == {"proposals": []}
    assert adjuster.status(proposal_id) == "approved"


def test_the_api_describes_itself_with_no_outside_assets():
    http = world.AgentClient("none").http
    assert "/api/v1/proposals/{id}/redeem" in http.get("/api/schema").json()["paths"]
    page = http.get("/api/docs").text
    assert "https://" not in page
    assets = re.findall(r'(?:src|href)="(/static/[^"]+)"', page)
    assert assets
    assert all(http.get(asset).status_code == 200 for asset in assets)
