"""What each of granian's processes loads. They are spawned, so Django is not yet set up here."""

import atexit
import gc
import multiprocessing
from importlib import import_module
from wsgiref.types import WSGIApplication

import django

from governance.operations.watching import watched
from governance.processes import endings


def gateway() -> WSGIApplication:
    return _load("gateway", "governance.api.urls")


def console() -> WSGIApplication:
    return _load("console", "governance.conf.urls")


def _load(role: str, urls: str) -> WSGIApplication:
    if (parent := multiprocessing.parent_process()) and parent.pid:
        endings.stop_with(parent.pid)
    django.setup()
    import_module(urls)
    application: WSGIApplication = getattr(import_module("governance.conf.wsgi"), role)()
    if role == "gateway":
        application = import_module("governance.processes.bodies").bounded(application)
    # A full collection would otherwise walk every imported module, in the middle of a request.
    gc.freeze()
    atexit.register(endings.leave)
    return watched(application, role)
