"""Timing and logging requests. With no metrics port and no request log, it costs nothing."""

import logging
import os
import re
import shutil
import time
from collections.abc import Iterable
from importlib import import_module
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

logger = logging.getLogger("governance.requests")

# Never the whole path: a caller chooses it, and could make labels without end.
_ROUTE = re.compile(r"/(api/v1/(tools|decisions|outcomes|proposals)|mcp|healthz|readyz|admin)\b")
_LONGEST_PATH = 300


def share_metrics(host: str, port: int) -> None:
    """Give this process, and those that it starts, an empty folder to count in."""
    folder = settings.HOME / f"metrics-{host}-{port}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    os.environ["PROMETHEUS_MULTIPROC_DIR"] = str(folder)


def watched(application: WSGIApplication, process: str) -> WSGIApplication:
    metrics = settings.METRICS_BIND and import_module("governance.operations.metrics")
    if not (metrics or logger.isEnabledFor(logging.INFO)):
        return application

    def timed(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began, method, path = time.perf_counter(), environ["REQUEST_METHOD"], environ["PATH_INFO"]

        def start(status: str, *rest: Any) -> Any:
            seconds, code = time.perf_counter() - began, status[:3]
            if metrics:
                route = match[0] if (match := _ROUTE.match(path)) else "other"
                metrics.REQUESTS.labels(process, route, code).observe(seconds)
            shown = path[:_LONGEST_PATH]
            facts = {"method": method, "path": shown, "status": int(code), "seconds": seconds}
            logger.info("%s %r %s", method, shown, code, extra=facts | {"role": process})
            return start_response(status, *rest)

        return application(environ, start)

    return timed
