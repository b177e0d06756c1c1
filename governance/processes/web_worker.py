"""What each of granian's processes loads. They are spawned, so Django is not yet set up here."""

import atexit
import gc
import multiprocessing
from collections.abc import Iterable
from importlib import import_module
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import django
from django.conf import settings

from governance.operations.watching import watched
from governance.processes import endings


def gateway() -> WSGIApplication:
    application = _load("gateway", "governance.api.urls")

    def reading_chunks(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A chunked body has no length, and Django would take it for an empty one. This is a bound:
        # reading still stops where the body ends.
        if "HTTP_TRANSFER_ENCODING" in environ:
            environ["CONTENT_LENGTH"] = str(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        return application(environ, start_response)

    return reading_chunks


def console() -> WSGIApplication:
    return _load("console", "governance.conf.urls")


def _load(role: str, urls: str) -> WSGIApplication:
    if (parent := multiprocessing.parent_process()) and parent.pid:
        endings.stop_with(parent.pid)
    django.setup()
    import_module(urls)
    application: WSGIApplication = getattr(import_module("governance.conf.wsgi"), role)()
    # A full collection would otherwise walk every imported module, in the middle of a request.
    gc.freeze()
    atexit.register(endings.leave)
    return watched(application, role)
