"""Clients of every age, and what a careless one sends."""

import asyncio
import json
import subprocess
import sys
from decimal import Decimal

import pytest
from mcp import MCPError
from mcp_types import methods
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from governance.models import AuditEvent, Proposal
from governance.services import agents, waiting
from tests.governance.mcp.clients import MODERN, call, request, send, with_sdk
from tests.support import world
from tests.support.processes import ROOT, node_module

CLAIM = {"claim_id": "501"}
PAY = "propose_claim_pay"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_sdk_lists_what_rest_lists(adjuster, gateway_url, mode):
    async def job(client):
        listed = await client.list_tools()
        return client.protocol_version, listed.tools, await client.call_tool("get_claim", CLAIM)

    version, tools, result = with_sdk(gateway_url, adjuster.token, job, mode=mode)

    assert (version == MODERN) == (mode == "auto")
    assert adjuster.http.get("/api/v1/tools").json()["tools"] == [
        tool.model_dump(exclude_none=True, exclude={"annotations"})
        | {"annotations": tool.annotations.model_dump(by_alias=True, exclude_none=True)}
        for tool in tools
    ]
    assert result.structured_content == adjuster.call("get_claim", **CLAIM).json()


@pytest.mark.parametrize("version", HANDSHAKE_PROTOCOL_VERSIONS)
def test_an_older_client_shakes_hands_and_calls(adjuster, version):
    about = {"capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    hello = send(adjuster, request("initialize", protocolVersion=version, **about), None).json()
    assert hello["result"]["protocolVersion"] == version
    assert "tools" in hello["result"]["capabilities"]
    header = version if version >= "2025-06-18" else None
    ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    assert send(adjuster, ready, header).status_code == 202
    assert send(adjuster, request("ping"), header).json()["result"] == {}
    assert send(adjuster, request("tools/list"), header).json()["result"]["tools"]
    result = send(adjuster, request("tools/call", name="get_claim", arguments=CLAIM), header)
    methods.validate_server_result("tools/call", version, result := result.json()["result"])
    assert json.loads(result["content"][0]["text"])["count"] == 1


TYPESCRIPT = """
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const [url, token] = process.argv.slice(1);
const client = new Client({ name: "test", version: "1" });
client.onerror = (error) => { throw error; };
const requestInit = { headers: { Authorization: `Bearer ${token}` } };
await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }));
const call = (name, args) => client.callTool({ name, arguments: args });
console.log(JSON.stringify([
  (await client.listTools()).tools.map((tool) => tool.name),
  await call("get_claim", { claim_id: "501" }),
  await call("propose_claim_pay", { claim_id: "501", amount: 900.01 }),
  await call("propose_payment_recall", {}),
]));
client.onerror = undefined;
await client.close();
"""


def test_the_typescript_sdk_lists_and_calls(adjuster, gateway_url):
    node_module("@modelcontextprotocol/sdk")
    command = [
        "node",
        "--input-type=module",
        "-e",
        TYPESCRIPT,
        f"{gateway_url}/mcp",
        adjuster.token,
    ]
    printed = subprocess.check_output(command, cwd=ROOT / "tests", timeout=120)
    names, read, held, refused = json.loads(printed)
    assert PAY in names
    assert read["structuredContent"]["count"] == 1
    assert held["structuredContent"]["outcome"] == "pending_approval"
    assert Proposal.objects.get().arguments["amount"] == Decimal("900.01")
    assert (refused["isError"], refused["structuredContent"]["error"]) == (True, "denied_role")


def test_the_example_runs(adjuster, gateway_url):
    env = {"SECONDKEY_URL": gateway_url, "SECONDKEY_TOKEN": adjuster.token}
    command = [sys.executable, ROOT / "examples" / "mcp_client.py"]
    assert b"pending_approval" in subprocess.check_output(command, env=env, timeout=120)
    assert "invoice" in Proposal.objects.get().reason


def test_a_number_keeps_every_digit(adjuster):
    # A float would make this 500, which is within the limit for paying without a person.
    amount = Decimal("500.0000000000000000000001")
    over_mcp = call(adjuster, PAY, CLAIM | {"amount": amount})["structuredContent"]
    assert Proposal.objects.get().arguments["amount"] == amount
    assert adjuster.propose(amount=amount) == over_mcp["proposal_id"]


@pytest.mark.parametrize(
    ("tool", "arguments", "error"),
    [
        ("get_claim", CLAIM | {"extra": 1}, "invalid_arguments"),
        ("nothing", {}, "unknown_tool"),
        ("a\0" * 500, {}, "unknown_tool"),
        ("propose_payment_recall", {}, "denied_role"),
    ],
    ids=["undeclared", "unknown", "unprintable", "denied"],
)
def test_a_refusal_is_a_result_and_is_audited_once(adjuster, tool, arguments, error):
    result = call(adjuster, tool, arguments)
    assert (result["isError"], result["structuredContent"]["error"]) == (True, error)
    assert world.events().count("call.refused") == 1


@pytest.mark.parametrize(("status", "outcome"), [(400, "effect_failed"), (504, "unknown")])
def test_an_effect_that_did_not_end_well_is_an_error(claims, receiver, worker, status, outcome):
    receiver.otherwise = status
    result = call(world.add_agent("adjuster", unattended=True), PAY, CLAIM | {"amount": 5})
    body = result["structuredContent"]
    assert (result["isError"], body["error"], body["outcome"]) == (True, outcome, outcome)
    assert ("Do not try again" in body["message"]) == (outcome == "unknown")


def calling(arguments):
    start = b'{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"get_claim",'
    return start + b'"arguments":%s}}' % arguments


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        pytest.param(calling(b'{"claim_id":"1","claim_id":"501"}'), 400, -32700, id="repeated key"),
        pytest.param(calling(b'{"a":NaN}'), 400, -32700, id="not a number"),
        pytest.param(calling(b'{"a":' * 70 + b"1" + b"}" * 70), 400, -32700, id="deep"),
        pytest.param(calling(b'{"a":"%s"}' % (b"x" * 2**22)), 413, -32000, id="large"),
        pytest.param(b"[%s]" % calling(b"{}"), 400, -32600, id="batch"),
        pytest.param(calling(b"[]"), 200, -32602, id="arguments as a list"),
        pytest.param(request("tools/call"), 200, -32602, id="no name"),
        pytest.param(request("resources/list"), 200, -32601, id="other method"),
    ],
)
def test_a_bad_message_is_a_protocol_error(adjuster, body, status, code):
    reply = send(adjuster, body)
    assert (reply.status_code, reply.json()["error"]["code"]) == (status, code)


def test_a_call_without_an_id_runs_nothing(adjuster):
    message = request("tools/call", name=PAY, arguments=CLAIM | {"amount": 900})
    del message["id"]
    assert send(adjuster, message).status_code == 202
    assert not Proposal.objects.exists()


@pytest.mark.parametrize(
    ("version", "name", "code"), [(MODERN, "get_claim", -32020), ("2099-01-01", PAY, -32022)]
)
def test_headers_must_agree_with_the_body(adjuster, version, name, code):
    meta = {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    message = request("tools/call", name=PAY, arguments=CLAIM | {"amount": 900}, _meta=meta)
    reply = send(adjuster, message, version, Mcp_Method="tools/call", Mcp_Name=name)
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, code)
    assert not Proposal.objects.exists()


def test_only_known_origins_and_live_tokens_pass(configure):
    agent, ping = world.add_agent(), request("ping")
    configure(MCP_ORIGINS=["https://app.example.test"])
    for origin, status in [
        ("https://app.example.test", 200),
        ("http://127.0.0.1:8000", 200),
        ("http://127.0.0.1:8000.example.test", 403),
        ("null", 403),
    ]:
        assert send(agent, ping, Origin=origin).status_code == status
    assert agent.http.get("/mcp").status_code == 405
    agents.revoke_token(agent.agent, actor="test")
    reply = send(agent, ping)
    assert (reply.status_code, reply.headers["WWW-Authenticate"]) == (401, "Bearer")


def test_a_client_is_told_of_the_rate_limit_and_goes_on(gateway_url, configure):
    async def job(client):
        configure(RATE_LIMIT=1)
        with pytest.raises(MCPError, match="Slow down"):
            for _ in range(200):
                await client.call_tool("proposal_status", {})
        configure(RATE_LIMIT=0)
        return await client.call_tool("proposal_status", {})

    assert not with_sdk(gateway_url, world.add_agent().token, job).is_error


@pytest.mark.parametrize(
    "given",
    [
        {"meta": {"secondkey/reason": "größer", "secondkey/idempotency-key": "k"}},
        {"Secondkey_Reason": "gr%C3%B6%C3%9Fer", "Idempotency_Key": '"k"'},
    ],
    ids=["meta", "headers"],
)
def test_a_reason_and_a_key_come_either_way(adjuster, given):
    first, again = (call(adjuster, PAY, CLAIM | {"amount": 900}, **given) for _ in "12")
    assert first == again
    assert Proposal.objects.get().reason == "größer"
    assert AuditEvent.objects.filter(event="call.replayed").count() == 1
    assert adjuster.post(f"tools/{PAY}", CLAIM, Idempotency_Key="k").status_code == 422


@pytest.mark.parametrize("meta", [{"secondkey/reason": 5}, {"secondkey/idempotency-key": ""}])
def test_a_bad_reason_or_key_is_refused(adjuster, meta):
    result = call(adjuster, "get_claim", CLAIM, meta)
    assert result["structuredContent"]["error"] == "invalid_arguments"


def test_calls_that_wait_hold_up_no_other(adjuster, gateway_url):
    """More of them than there are pooled connections, or threads in the SDK's own pool."""
    waiters, arguments = 45, {"proposal_id": adjuster.propose(), "wait": 60}

    async def job(client):
        polls = []
        while len(polls) < waiters:
            polls.append(asyncio.create_task(client.call_tool("proposal_status", arguments)))
            while len(waiting._waiters) < len(polls):
                assert not any(poll.done() for poll in polls)
                await asyncio.sleep(0.005)
        assert not (await client.call_tool("get_claim", CLAIM)).is_error
        assert not any(poll.done() for poll in polls)
        await client.call_tool("proposal_cancel", {"proposal_id": arguments["proposal_id"]})
        return {result.structured_content["status"] for result in await asyncio.gather(*polls)}

    assert with_sdk(gateway_url, adjuster.token, job) == {"cancelled"}


def test_a_gateway_that_serves_only_rest_never_loads_the_sdk():
    script = (
        "import sys, django; django.setup(); import governance.api.urls;"
        "from governance.conf import wsgi; wsgi.gateway(); sys.exit('mcp' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, timeout=120).returncode == 0
