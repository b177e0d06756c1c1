import asyncio
import json
import os
import subprocess
from decimal import Decimal

import pytest
from mcp import Client, StdioServerParameters

from governance.models import Proposal
from tests.client.setting import COMMAND, command, reject
from tests.support import recorded, world
from tests.support.processes import ROOT, node_module

BRIDGE = [*COMMAND, "mcp"]


def with_sdk(job, **options):
    async def session():
        server = StdioServerParameters(command=BRIDGE[0], args=BRIDGE[1:], env=dict(os.environ))
        async with Client(server, **options) as client:
            return await job(client)

    return asyncio.run(session())


def request(id, method, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def line(message):
    return (message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n"


def exchange(*messages, env=None):
    run = command("mcp", input=b"".join(map(line, messages)), env=env)
    assert run.returncode == 0
    return [json.loads(reply) for reply in run.stdout.splitlines()]


@pytest.mark.parametrize("case", recorded.CALLS, ids=lambda case: case["id"])
def test_recorded_call(claims, connect, receiver, worker, case):
    connect(case["role"], **recorded.agent_options(case))
    receiver.otherwise = case.get("webhook_status", 200)

    async def play(client):
        result = await client.call_tool(case["tool"], case["arguments"])
        body = result.structured_content
        recorded.check(case, result.is_error, body, receiver.requests)
        if then := case.get("then"):
            (world.approve if then["decision"] == "approve" else reject)(body["proposal_id"])
            wait = {"proposal_id": body["proposal_id"], "wait": 30}
            news = await client.call_tool("proposal_status", wait)
            assert news.structured_content["status"] == then["status"]
            assert recorded.fits(then["webhooks"], recorded.webhooks(receiver.requests))

    with_sdk(play)


@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_current_and_older_clients_list_and_call(claims, connect, mode, version):
    connect("adjuster")

    async def play(client):
        assert client.protocol_version == version
        assert "get_claim" in [tool.name for tool in (await client.list_tools()).tools]
        assert not (await client.call_tool("get_claim", {"claim_id": "501"})).is_error
        assert (await client.call_tool("né", {})).structured_content["error"] == "unknown_tool"

    with_sdk(play, mode=mode)


def test_the_typescript_sdk_lists_and_calls(claims, connect):
    node_module("@modelcontextprotocol/sdk")
    connect("adjuster")
    script = ROOT / "tests/client/list_and_call.mjs"
    seen = json.loads(subprocess.check_output(["node", script, *BRIDGE], timeout=120))
    assert "get_claim" in seen["tools"] and not seen["errors"]
    assert seen["result"]["structuredContent"]["count"] == 1


def test_a_waiting_call_holds_up_no_other_and_a_cancelled_one_gets_no_reply(agent):
    held = agent.decide("pay", amount=900)["proposal_id"]
    wait = {"name": "proposal_status", "arguments": {"proposal_id": held, "wait": 60}}
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 2}}
    messages = [request(1, "tools/call", **wait), request(2, "tools/call", **wait), cancel]
    with subprocess.Popen(BRIDGE, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as bridge:
        bridge.stdin.write(b"".join(map(line, [*messages, request(3, "ping")])))
        bridge.stdin.close()
        assert json.loads(bridge.stdout.readline())["id"] == 3
        world.approve(held)
        assert [json.loads(reply)["id"] for reply in bridge.stdout] == [1]


def test_numbers_keep_every_digit(claims, connect):
    connect("adjuster")
    arguments = {"claim_id": "501", "amount": "AMOUNT"}
    text = line(request(1, "tools/call", name="propose_claim_pay", arguments=arguments))
    exchange(text.replace(b'"AMOUNT"', b"900.0000000000000000001"))
    assert Decimal(Proposal.objects.get().arguments["amount"]) == Decimal("900.0000000000000000001")


def test_bad_lines_get_errors_and_the_bridge_goes_on(agent):
    long = request("long", "tools/call", name="x", arguments={"id": 7, "text": "x" * 5 * 2**20})
    id_last = {"params": long["params"], "method": "tools/call", "id": 9}
    odd = request("odd", "ping", text="\ud800")
    replies = exchange(b"{", b"", b"7", b"\xff", long, id_last, odd, request(0, "ping"))
    assert sorted((str(r["id"]), r.get("error", {}).get("code", 0)) for r in replies) == [
        ("0", 0),
        ("9", -32600),
        ("None", -32700),
        ("None", -32700),
        ("None", -32600),
        ("long", -32600),
        ("odd", -32600),
    ]


def test_a_batch_gets_a_batch(agent):
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    [replies] = exchange([request(1, "ping"), notice, request("1", "ping")])
    assert [reply["id"] for reply in replies] == [1, "1"]


def test_a_refused_token_answers_the_request_itself(agent):
    [reply] = exchange(request(4, "tools/list"), env={"SECONDKEY_TOKEN": "wrong"})
    assert (reply["id"], reply["error"]["data"]["error"]) == (4, "unauthenticated")


@pytest.mark.parametrize("answer", ["hang up", (502, b"<html>"), (200, {"id": 5})], ids=str)
def test_a_failing_gateway_is_an_error_and_nothing_is_sent_again(impostor, answer):
    impostor.script = [answer]
    [reply] = exchange(request(4, "tools/call", name="x"))
    assert (reply["id"], reply["error"]["code"], len(impostor.paths)) == (4, -32000, 1)


def test_without_settings_it_says_so_on_stderr_alone():
    run = command("mcp", env={"SECONDKEY_URL": ""})
    assert run.returncode == 2 and not run.stdout and b"SECONDKEY_URL" in run.stderr
