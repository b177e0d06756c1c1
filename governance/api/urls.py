"""Everything that an agent can reach. No route here approves, signs in or administers."""

from django.urls import path, re_path
from drf_spectacular.renderers import OpenApiJsonRenderer2
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerView

from governance.api import operations, problems, shapes, views
from governance.api.mcp.view import Mcp
from governance.api.oidc.metadata import ProtectedResource

urlpatterns = [
    path("api/v1/tools", views.Tools.as_view()),
    re_path(rf"^api/v1/tools/(?P<name>{shapes.TOOL_NAME})$", views.ToolCall.as_view()),
    path("api/v1/decisions", views.Decisions.as_view()),
    path("api/v1/outcomes", views.Outcomes.as_view()),
    path("api/v1/proposals", views.Proposals.as_view()),
    path("api/v1/proposals/<uuid:id>", views.OneProposal.as_view()),
    path("api/v1/proposals/<uuid:id>/redeem", views.Redeem.as_view()),
    path("api/v1/proposals/<uuid:id>/cancel", views.Cancel.as_view()),
    re_path(r"^mcp/?$", Mcp.as_view()),
    path(".well-known/oauth-protected-resource", ProtectedResource.as_view()),
    path(".well-known/oauth-protected-resource/mcp", ProtectedResource.as_view(), {"path": "/mcp"}),
    *operations.urlpatterns,
    path("api/schema", SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2])),
    path("api/docs", SpectacularSwaggerView.as_view(url="/api/schema")),
]

handler400 = problems.bad_request
handler404 = problems.no_route
handler500 = problems.fault
