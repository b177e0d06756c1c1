from importlib import import_module
from typing import Any

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from governance.api import rate
from governance.errors import Refusal
from governance.services import agents, oidc_agents


def principal_for(authorization: str) -> agents.Principal:
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise Refusal("unauthenticated", "Send the header Authorization: Bearer TOKEN.")
    token = token.strip()
    # An issued token has no dot. A gateway with no issuer never loads the cryptography.
    if settings.AGENT_OIDC_ISSUER and "." in token:
        principal = oidc_agents.admit(import_module("governance.api.oidc.tokens").identify(token))
    else:
        principal = agents.authenticate(token)
    rate.admit(principal.agent)
    return principal


class BearerToken(BaseAuthentication):
    """Never passes a request on unauthenticated, so no view needs a permission class."""

    def authenticate(self, request: Request) -> tuple[None, agents.Principal]:
        return None, principal_for(request.META.get("HTTP_AUTHORIZATION", ""))


class BearerTokenScheme(OpenApiAuthenticationExtension):
    target_class = BearerToken
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
