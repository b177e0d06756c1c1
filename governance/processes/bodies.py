"""Request bodies on their way into the gateway: their length, and how much one caller has in."""

import threading
from collections import Counter
from collections.abc import Iterable
from io import BufferedReader, RawIOBase
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings

from governance.api import problems
from governance.errors import Refusal

LARGEST_AT_ONCE = 2
_SHORT = 2**16


def bounded(application: WSGIApplication) -> WSGIApplication:
    """Parsed JSON can take thirty times its size, so a limit on each body is not enough."""
    lock, over_limit = threading.Lock(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1
    in_flight: Counter[str] = Counter()

    def admit(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "HTTP_TRANSFER_ENCODING" in environ:
            _give_length(environ, over_limit)
        size = min(int(environ.get("CONTENT_LENGTH") or 0), over_limit)
        token = "".join(environ.get("HTTP_AUTHORIZATION", "").split()[1:])
        with lock:
            in_flight[token] += size
            # A small call still gets through beside the largest ones.
            admitted = in_flight[token] <= LARGEST_AT_ONCE * over_limit + _SHORT or not size
        try:
            return application(environ, start_response) if admitted else _refuse(start_response)
        finally:
            with lock:
                in_flight[token] -= size
                if not in_flight[token]:
                    del in_flight[token]

    return admit


def _refuse(start_response: StartResponse) -> Iterable[bytes]:
    reply = problems.respond(Refusal("rate_limited", "Too many large calls at once. Slow down."))
    start_response(f"{reply.status_code} {reply.reason_phrase}", list(reply.items()))
    return reply


def _give_length(environ: WSGIEnvironment, bound: int) -> None:
    """Django takes a chunked body, which states no length, for an empty one."""
    start = environ["wsgi.input"].read(_SHORT)
    environ["CONTENT_LENGTH"] = str(len(start) if len(start) < _SHORT else bound)
    environ["wsgi.input"] = BufferedReader(_Resumed(start, environ["wsgi.input"]))


class _Resumed(RawIOBase):
    def __init__(self, start: bytes, rest: Any) -> None:
        self._start, self._rest = start, rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._start[: len(buffer)] or self._rest.read(len(buffer))
        self._start = self._start[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)
