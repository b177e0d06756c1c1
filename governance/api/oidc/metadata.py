"""RFC 9728: how a client learns where to get a token."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import View

from governance.api import problems


class ProtectedResource(View):
    def get(self, request: HttpRequest, path: str = "") -> HttpResponse:
        if not settings.AGENT_OIDC_ISSUER:
            return problems.no_route(request, LookupError())
        return JsonResponse(
            {
                "resource": settings.GATEWAY_URL + path,
                "resource_name": "Secondkey",
                "authorization_servers": [settings.AGENT_OIDC_ISSUER],
                "bearer_methods_supported": ["header"],
            }
        )
