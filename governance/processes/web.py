"""The gateway and the console on granian."""

import os
import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection, HTTPException
from urllib.parse import urlsplit

from django.conf import settings
from granian import Granian
from granian.constants import HTTPModes, Interfaces
from granian.log import LogLevels

from governance.conf import environment
from governance.errors import Refusal
from governance.processes import endings

Bind = tuple[str, int]

# Threads start on demand, and most of these would be asleep in a long poll.
GATEWAY_THREADS = 512
CONSOLE_THREADS = 16


def require_free(*binds: Bind) -> None:
    """granian shares a port with any other granian, which would split calls between two homes."""
    with ExitStack() as held:
        for host, port in binds:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            try:
                held.enter_context(socket.create_server((host, port), family=family))
            except OSError as error:
                cause = (
                    os.strerror(number) if (number := error.errno or 0) > 0 else "no such address"
                )
                raise Refusal(
                    "unavailable",
                    f"Cannot listen on {host}:{port}: {cause}. "
                    "Choose another with --gateway, --console or SECONDKEY_METRICS.",
                ) from None


def answers(bind: Bind) -> bool:
    with closing(HTTPConnection(urlsplit(environment.url_of(bind)).netloc, timeout=5)) as probe:
        try:
            probe.request("HEAD", "/")
            probe.getresponse()
        except (OSError, HTTPException):
            return False
    return True


def serve(role: str) -> None:
    gateway = role == "gateway"
    host, port = settings.GATEWAY_BIND if gateway else settings.CONSOLE_BIND
    require_free((host, port))
    Granian(
        f"governance.processes.web_worker:{role}",
        factory=True,
        address=host if ":" in host else socket.gethostbyname(host),
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        workers=settings.GATEWAY_PROCESSES if gateway else 1,
        blocking_threads=GATEWAY_THREADS if gateway else CONSOLE_THREADS,
        backpressure=2048,
        backlog=4096,
        respawn_failed_workers=True,
        workers_kill_timeout=5,
        log_level=LogLevels.error,
        log_dictconfig=settings.LOGGING,
    ).serve()


if __name__ == "__main__":
    endings.stop_with_supervisor()
    serve(sys.argv[1])
