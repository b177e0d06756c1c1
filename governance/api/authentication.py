from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request

from governance.api import rate
from governance.errors import Refusal
from governance.services import agents


def principal_for(authorization: str) -> agents.Principal:
    scheme, _, token = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not token:
        raise Refusal("unauthenticated", "Send the header Authorization: Bearer TOKEN.")
    principal = agents.authenticate(token.strip())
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
