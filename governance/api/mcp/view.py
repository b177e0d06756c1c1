"""`/mcp`: who may speak here, and how much. These are REST's checks, made by the same code."""

from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.views import View

from governance.api import authentication, exact_json, problems
from governance.errors import Refusal
from secondkey_common import jsontext

_PARSE_ERROR, _INVALID_REQUEST, _SERVER_ERROR = -32700, -32600, -32000
_CODES = {"malformed_json": _PARSE_ERROR, "invalid_arguments": _INVALID_REQUEST}


class Mcp(View):
    def post(self, request: HttpRequest) -> HttpResponse:
        # Importing the SDK takes a second, which a gateway that only serves REST never spends.
        from governance.api.mcp import calls, protocol

        principal = None
        try:
            _require_known_origin(request)
            principal = authentication.principal_for(request.META.get("HTTP_AUTHORIZATION", ""))
            message = exact_json.read_object(request)
            if version := calls.version_of(message, request.META):
                return calls.answer(principal, message, version, request.META)
            return protocol.answer(principal, message, request.META)
        except Exception as error:
            return _refuse(problems.audited(error, principal.agent if principal else None))

    def http_method_not_allowed(self, request: HttpRequest, *_: object) -> HttpResponse:
        """There are no sessions, so no stream to GET and nothing to DELETE."""
        response = _refuse(Refusal("method_not_allowed", "Send each message in a POST."))
        response["Allow"] = "POST"
        return response


def _require_known_origin(request: HttpRequest) -> None:
    if (origin := request.META.get("HTTP_ORIGIN")) is None:
        return
    own = urlsplit(settings.GATEWAY_URL)
    if origin not in (f"{own.scheme}://{own.netloc}", *settings.MCP_ORIGINS):
        raise Refusal("not_permitted", "This Origin is not in SECONDKEY_MCP_ORIGINS.")


def _refuse(refusal: Refusal) -> HttpResponse:
    """REST's status and headers, around a body that an MCP client can read."""
    code = _CODES.get(refusal.code, _SERVER_ERROR)
    error = {"code": code, "message": refusal.message, "data": refusal.as_dict()}
    response = problems.respond(refusal, "/mcp")
    response.content = jsontext.dumps({"jsonrpc": "2.0", "id": None, "error": error})
    response["Content-Type"] = "application/json"
    return response
