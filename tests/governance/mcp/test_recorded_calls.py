"""The SDK's own client gets the answers that REST gives."""

import json

import pytest

from governance.services import reviewing
from tests.governance.mcp.clients import with_sdk
from tests.support import recorded, world


@pytest.mark.parametrize("case", recorded.CALLS, ids=lambda case: case["id"])
def test_recorded_call(claims, receiver, worker, gateway_url, case):
    agent = world.add_agent(case["role"], **recorded.agent_options(case))
    receiver.otherwise = case.get("webhook_status", 200)

    def call(tool, arguments):
        return with_sdk(gateway_url, agent.token, lambda client: client.call_tool(tool, arguments))

    result = call(case["tool"], case["arguments"])

    body = result.structured_content
    assert json.loads(result.content[0].text) == body
    recorded.check(case, result.is_error, body, receiver.requests)
    if then := case.get("then"):
        if then["decision"] == "approve":
            world.approve(body["proposal_id"])
        else:
            reviewing.reject(body["proposal_id"], reviewer=world.add_reviewer())
        news = call("proposal_status", {"proposal_id": body["proposal_id"], "wait": 30})
        assert news.structured_content["status"] == then["status"]
        assert recorded.fits(then["webhooks"], recorded.webhooks(receiver.requests))
