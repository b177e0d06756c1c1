"""The two web applications.

Both are WSGI: Django under ASGI costs about half the throughput, while a long poll under WSGI
costs only a sleeping thread.
"""

from wsgiref.types import WSGIApplication

from django.conf import settings
from django.contrib.staticfiles import finders
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIHandler, WSGIRequest
from whitenoise import WhiteNoise


class GatewayRequest(WSGIRequest):
    urlconf = "governance.api.urls"


class GatewayHandler(WSGIHandler):
    """Has no middleware, so no session, cookie or Django user can exist on the gateway."""

    request_class = GatewayRequest

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[object] = []
        self._template_response_middleware: list[object] = []
        self._exception_middleware: list[object] = []
        self._middleware_chain = convert_exception_to_response(self._get_response)  # type: ignore[attr-defined]


def gateway() -> WSGIApplication:
    return _with_static_files(GatewayHandler(), only="drf_spectacular_sidecar/")


def console() -> WSGIApplication:
    return _with_static_files(WSGIHandler())


def _with_static_files(handler: WSGIHandler, only: str = "") -> WSGIApplication:
    """Serves assets from the installed packages, so there is no `collectstatic` step."""
    files = WhiteNoise(handler, max_age=3600)
    # Later finds replace earlier ones, and the first app listed must win.
    found = [entry for finder in finders.get_finders() for entry in finder.list([])]
    for name, storage in reversed(found):
        if name.startswith(only):
            files.add_file_to_dictionary(settings.STATIC_URL + name, storage.path(name))
    return files
