"""One signed POST, bounded in time, and what its fate says about the effect."""

import socket
import ssl
import threading
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import requests
from django.conf import settings
from requests.adapters import HTTPAdapter
from standardwebhooks import Webhook
from urllib3.exceptions import InvalidHeader, NewConnectionError
from urllib3.util import Retry

from governance.effects.table import Result
from governance.models import Outcome


def post(url: str, headers: dict[str, str], key: str, body: str) -> Result:
    now = datetime.now(UTC)
    signatures = [Webhook(secret).sign(key, now, body) for secret in settings.WEBHOOK_SECRETS]
    headers = {
        "User-Agent": "secondkey",
        **headers,
        "Content-Type": "application/json",
        "Idempotency-Key": key,
        "webhook-id": key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    try:
        request = requests.Request("POST", url, headers, data=body.encode()).prepare()
    except (requests.RequestException, ValueError):
        return Result(Outcome.NOT_SENT, "the URL or a header is not valid")
    # An adapter without a session follows no redirect, and reads no proxy setting or .netrc.
    adapter = _DeadlineAdapter(settings.EFFECT_TIMEOUT)
    try:
        # The reply's body is never read, so its size cannot matter.
        with adapter.send(
            request, stream=True, timeout=settings.EFFECT_TIMEOUT, verify=settings.CA_BUNDLE or True
        ) as response:
            return _answered(response)
    except Exception as error:
        return _failed(error)
    finally:
        adapter.close()


def _answered(response: requests.Response) -> Result:
    status = response.status_code
    if 200 <= status < 300:
        outcome = Outcome.APPLIED
    elif 300 <= status < 500:
        outcome = Outcome.REFUSED
    elif 500 <= status < 600 and status not in (502, 504):
        outcome = Outcome.SERVER_ERROR
    else:
        # A proxy can answer 502 or 504 after the system behind it has acted.
        outcome = Outcome.NO_ANSWER
    retry_after = 0.0
    with suppress(InvalidHeader, ValueError, OverflowError):
        retry_after = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    return Result(outcome, f"HTTP {status}", retry_after)


def _failed(error: Exception) -> Result:
    """Only three faults prove that nothing left this machine."""
    reason = getattr(error.args[0], "reason", None) if error.args else None
    if isinstance(error, requests.ConnectTimeout) or isinstance(reason, NewConnectionError):
        return Result(Outcome.NOT_SENT, "could not connect")
    if any(isinstance(c, ssl.SSLCertVerificationError) for c in getattr(reason, "args", ())):
        return Result(Outcome.NOT_SENT, "the receiver's certificate is not trusted")
    return Result(Outcome.NO_ANSWER, f"no answer ({type(error).__name__})")


class _DeadlineAdapter(HTTPAdapter):
    """Cuts the connection at the deadline. `timeout` alone restarts with each byte received."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._sockets: list[socket.socket] = []
        self._late = False
        self._timer = threading.Timer(seconds, self._cut)
        self._timer.start()

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        plain = pool.ConnectionCls

        def watched(**options: Any) -> Any:
            connection = plain(**options)
            connect = connection._new_conn
            connection._new_conn = lambda: self._watch(connect())
            return connection

        pool.ConnectionCls = watched
        return pool

    def _watch(self, connected: socket.socket) -> socket.socket:
        # A duplicate, because wrapping in TLS detaches the original.
        self._sockets.append(connected.dup())
        if self._late:
            self._cut()
        return connected

    def _cut(self) -> None:
        self._late = True
        for connected in self._sockets:
            with suppress(OSError):
                connected.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._timer.cancel()
        for connected in self._sockets:
            connected.close()
        super().close()
