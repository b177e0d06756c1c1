"""The gateway's routes for whoever runs it."""

from django.urls import path
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance import release
from governance.api import shapes
from governance.errors import Refusal
from governance.operations import heartbeats


class Health(APIView):
    authentication_classes = []
    metadata_class = None

    @shapes.documented("health", {200: dict})
    def get(self, request: Request) -> Response:
        """200 if the store answers and the active release is compiled."""
        return Response({"status": "ok", "release": release.active().id})


class Ready(Health):
    @shapes.documented("ready", {200: dict})
    def get(self, request: Request) -> Response:
        """As /healthz, but 503 unless a worker is alive to carry out what gets approved."""
        if not heartbeats.alive():
            raise Refusal("unavailable", "No worker is running; approved effects will wait.")
        return super().get(request)


urlpatterns = [path("healthz", Health.as_view()), path("readyz", Ready.as_view())]
