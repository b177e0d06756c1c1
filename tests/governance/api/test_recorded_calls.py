"""The claims project answers over REST as ontologiq did, or rightly where that was wrong."""

import pytest

from governance.services import reviewing
from tests.ontologiq.warehouses import claims_project
from tests.support import recorded, world


@pytest.fixture(scope="module", params=["duckdb", "sqlite", "postgres", "mysql"])
def project(request, tmp_path_factory):
    with claims_project(tmp_path_factory.mktemp(request.param), request.param) as folder:
        yield folder


@pytest.mark.parametrize("case", recorded.CALLS, ids=lambda case: case["id"])
def test_recorded_call(project, receiver, worker, case):
    world.load(project)
    agent = world.add_agent(case["role"], **recorded.agent_options(case))
    receiver.otherwise = case.get("webhook_status", 200)

    reply = agent.post(f"tools/{case['tool']}", case["arguments"])

    recorded.check(case, reply.is_error, reply.json(), receiver.requests)
    if then := case.get("then"):
        proposal_id = reply.json()["proposal_id"]
        if then["decision"] == "approve":
            world.approve(proposal_id)
        else:
            reviewing.reject(proposal_id, reviewer=world.add_reviewer())
        assert agent.status(proposal_id, wait=30) == then["status"]
        assert recorded.fits(then["webhooks"], recorded.webhooks(receiver.requests))
