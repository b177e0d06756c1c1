"""The SDK's server: handshakes, discovery, the list of tools, and every protocol error."""

import json
from importlib import metadata
from io import BytesIO
from typing import Any

from a2wsgi import ASGIMiddleware
from django.http import HttpResponse
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types import ListToolsResult, PaginatedRequestParams, Tool

from governance.services import tools
from governance.services.agents import Principal
from secondkey_common import jsontext

_OFFERED = "secondkey.offered"
_INSTRUCTIONS = (
    "Every call is checked against policy. A call whose outcome is pending_approval has not run: "
    "a person must approve it, and you cannot. Tell the user the proposal id, and follow it with "
    "proposal_status. Never repeat a call whose outcome is unknown."
)


async def _list_tools(
    context: ServerRequestContext[Any, Any], params: PaginatedRequestParams | None
) -> ListToolsResult:
    assert context.request
    offered = context.request.scope["wsgi_environ"][_OFFERED]
    # The list depends on the caller, and a new release can change it at any moment.
    return ListToolsResult(
        tools=[Tool.model_validate(tool) for tool in offered], ttl_ms=0, cache_scope="private"
    )


SERVER = Server(
    "secondkey",
    version=metadata.version("secondkey"),
    instructions=_INSTRUCTIONS,
    on_list_tools=_list_tools,
)


async def _exchange(scope: Any, receive: Any, send: Any) -> None:
    manager = StreamableHTTPSessionManager(SERVER, stateless=True, json_response=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


_application: Any = ASGIMiddleware(_exchange)


def answer(principal: Principal, message: dict[str, Any], environ: dict[str, Any]) -> HttpResponse:
    """The store is read here, so nothing on the SDK's event loop ever blocks."""
    body = jsontext.dumps(message)
    environ = environ | {"wsgi.input": BytesIO(body), "CONTENT_LENGTH": str(len(body))}
    if message.get("method") == "tools/list":
        # The SDK would write a schema's decimal bounds as strings.
        environ[_OFFERED] = json.loads(jsontext.dumps(tools.offered(principal)))
    response = HttpResponse()

    def start_response(status: str, headers: list[tuple[str, str]], _: object = None) -> None:
        response.status_code = int(status[:3])
        for name, value in headers:
            response[name] = value

    response.content = b"".join(_application(environ, start_response))
    return response
