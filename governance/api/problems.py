"""Every error as RFC 9457 problem JSON, with a stable code and never a raw exception."""

import logging
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from rest_framework import exceptions

from governance.audit import calls
from governance.errors import Refusal
from governance.models import Agent
from secondkey_common import jsontext

logger = logging.getLogger(__name__)

_FAULT = "Secondkey met a fault. Treat this as a denial."


def as_refusal(error: BaseException) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, exceptions.MethodNotAllowed):
        return Refusal("method_not_allowed", str(error.detail))
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The store failed: %s", error)
        return Refusal("unavailable", "Secondkey cannot reach its store. Treat this as a denial.")
    logger.error("A request failed.", exc_info=error)
    return Refusal("internal_error", _FAULT)


def audited(error: BaseException, agent: Agent | None, tool: str = "") -> Refusal:
    """The refusal to reply with, once the log shows it."""
    refusal = as_refusal(error)
    if agent and not refusal.audited and refusal.code != "unavailable":
        try:
            calls.record_refusal(agent, tool, refusal)
        except Exception as fault:
            return as_refusal(fault)
    return refusal


def handle(error: Exception, context: dict[str, Any]) -> HttpResponse:
    # Not `request.auth`, which would try a failed authentication again.
    principal = vars(context["request"]).get("_auth")
    return respond(audited(error, principal and principal.agent, context["kwargs"].get("name", "")))


def respond(refusal: Refusal, resource: str = "") -> HttpResponse:
    status = HTTPStatus(refusal.status)
    body = {"title": status.phrase, "status": status.value, "detail": refusal.message}
    response = HttpResponse(
        jsontext.dumps({"type": "about:blank"} | body | refusal.as_dict()),
        status=status,
        content_type="application/problem+json",
    )
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = _challenge(resource)
    elif status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        response["Retry-After"] = "1"
    return response


def _challenge(resource: str) -> str:
    if not settings.AGENT_OIDC_ISSUER:
        return "Bearer"
    metadata = f"{settings.GATEWAY_URL}/.well-known/oauth-protected-resource{resource}"
    return f'Bearer resource_metadata="{metadata}"'


def no_route(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(Refusal("not_found", "There is no such route. /api/docs lists them."))


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return respond(Refusal("invalid_arguments", "The request could not be read."))


def fault(request: HttpRequest) -> HttpResponse:
    return respond(Refusal("internal_error", _FAULT))
