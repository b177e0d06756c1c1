"""The SDK's client for a gateway, and bare JSON-RPC."""

import asyncio

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from secondkey_common import jsontext

MODERN = "2026-07-28"


def with_sdk(url, token, job, **options):
    """The result of `await job(client)`, on a connected client of the official SDK."""

    async def session():
        headers = {"Authorization": f"Bearer {token}"}
        http = httpx2.AsyncClient(headers=headers, timeout=90, trust_env=False, verify=False)
        transport = streamable_http_client(f"{url}/mcp", http_client=http)
        async with http, Client(transport, **options) as client:
            return await job(client)

    return asyncio.run(session())


def send(agent, body, version="2025-11-25", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()} | {
        "Content-Type": "application/json",
        "Accept": "application/json, text/event-stream",
    }
    if version:
        headers["MCP-Protocol-Version"] = version
    content = body if isinstance(body, bytes) else jsontext.dumps(body)
    return agent.http.post("/mcp", content=content, headers=headers)


def request(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def call(agent, tool, arguments, meta=None, **headers):
    """The result of one tool call."""
    body = request("tools/call", name=tool, arguments=arguments, _meta=meta or {})
    return jsontext.loads(send(agent, body, **headers).content)["result"]
