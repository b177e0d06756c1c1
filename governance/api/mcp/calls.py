"""`tools/call`, checked by the SDK's validators and run on the request's own thread.

The SDK's server would read the arguments as floats, and a call that waits for its outcome would
hold up its event loop or fill its small thread pool.
"""

import re
from collections.abc import Mapping
from typing import Any

import msgspec
from django.http import HttpResponse
from mcp.shared import inbound
from mcp_types import DEFAULT_NEGOTIATED_VERSION, SERVER_INFO_META_KEY, JSONRPCRequest, methods
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from governance.api import problems, shapes, tool_calls
from governance.api.mcp.protocol import SERVER
from governance.errors import Refusal
from governance.models import OPEN, Status
from governance.services.agents import Principal
from governance.services.tools import Reply
from secondkey_common import jsontext

REASON = "secondkey/reason"
IDEMPOTENCY_KEY = "secondkey/idempotency-key"

_NAME = re.compile(shapes.TOOL_NAME)
_MODERN = {"resultType": "complete", "_meta": {SERVER_INFO_META_KEY: SERVER.server_info_stamp}}
_ROUTING_HEADERS = {
    inbound.MCP_PROTOCOL_VERSION_HEADER: "HTTP_MCP_PROTOCOL_VERSION",
    inbound.MCP_METHOD_HEADER: "HTTP_MCP_METHOD",
    inbound.MCP_NAME_HEADER: "HTTP_MCP_NAME",
}


def version_of(message: dict[str, Any], environ: Mapping[str, str]) -> str | None:
    """The protocol version of a well-formed tool call. The SDK's server answers all else."""
    if message.get("method") != "tools/call":
        return None
    version = environ.get("HTTP_MCP_PROTOCOL_VERSION", DEFAULT_NEGOTIATED_VERSION)
    if version not in HANDSHAKE_PROTOCOL_VERSIONS:
        headers = {name: environ[key] for name, key in _ROUTING_HEADERS.items() if key in environ}
        route = inbound.classify_inbound_request(message, headers=headers)
        if isinstance(route, inbound.InboundLadderRejection):
            return None
    try:
        params = JSONRPCRequest.model_validate(message).params
        methods.validate_client_request("tools/call", version, params)
    except ValidationError:
        return None
    return version


def answer(
    principal: Principal, message: dict[str, Any], version: str, environ: Mapping[str, str]
) -> HttpResponse:
    result = _call(principal, message["params"], environ)
    if version in MODERN_PROTOCOL_VERSIONS:
        result |= _MODERN
    body = jsontext.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
    return HttpResponse(body, content_type="application/json")


def _call(
    principal: Principal, params: dict[str, Any], environ: Mapping[str, str]
) -> dict[str, Any]:
    name = params["name"] if _NAME.fullmatch(params["name"]) else ""
    meta = params.get("_meta") or {}
    try:
        reason = meta.get(REASON, tool_calls.reason_in(environ))
        key = meta.get(IDEMPOTENCY_KEY, tool_calls.key_in(environ))
        if not name:
            raise Refusal("unknown_tool", "There is no tool with such a name.")
        reply = tool_calls.call(principal, name, params.get("arguments") or {}, reason, key)
    except Exception as error:
        return _result(problems.audited(error, principal.agent, name).as_dict(), is_error=True)
    return _proposal_result(reply) if reply.status == 202 else _result(reply.body, is_error=False)


def _proposal_result(reply: Reply) -> dict[str, Any]:
    body, outcome = reply.body, reply.body["outcome"]
    if outcome not in (*OPEN, Status.EXECUTED):
        return _result({"error": outcome, "message": body["note"]} | body, is_error=True)
    result = _result(body, is_error=False)
    if content := body.get("result", {}).get("content"):
        # A proxied tool's own blocks, so that an image reaches the model as an image.
        result["content"] = content
    return result


def _result(body: dict[str, Any], *, is_error: bool) -> dict[str, Any]:
    text = jsontext.dumps(body)
    return {
        "content": [{"type": "text", "text": text.decode()}],
        "structuredContent": msgspec.Raw(text),
        "isError": is_error,
    }
