"""Running the three processes as one command."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings

from governance.errors import Refusal
from governance.processes import endings, web

ROLES = ("gateway", "console", "worker")
STARTUP_SECONDS = 120


class Children:
    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.stopping = threading.Event()

    def start(self, role: str) -> None:
        # A web server's first process only starts others, so it is spared setting Django up.
        entry = ["governance", "serve", "--only"] if role == "worker" else [web.__name__]
        # -P keeps the current folder off the import path. A session of its own keeps Ctrl-C
        # from reaching the child as well, where a second signal would cut a running effect short.
        self.processes[role] = subprocess.Popen(
            [sys.executable, "-P", "-m", *entry, role],
            env=os.environ | {endings.SUPERVISOR: str(os.getpid()), "PYTHONPATH": _import_path()},
            stdin=subprocess.DEVNULL,
            start_new_session=True,
        )

    def pause(self, seconds: float) -> bool:
        """False once asked to stop. Raises if a child has ended by itself."""
        if self.stopping.wait(seconds):
            return False
        for role, process in self.processes.items():
            if process.poll() is not None:
                raise Refusal("unavailable", f"The {role} ended with status {process.returncode}.")
        return True

    def wait(self) -> None:
        while self.pause(0.25):
            pass

    def stop(self) -> None:
        for process in self.processes.values():
            process.terminate()
        for process in self.processes.values():
            try:
                process.wait(settings.EFFECT_TIMEOUT * 3 + 20)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)


def _import_path() -> str:
    """So that `manage.py` works in a checkout that is not installed."""
    root = Path(__file__).resolve().parents[2]
    checkout = [str(root)] if (root / "manage.py").exists() else []
    return os.pathsep.join(filter(None, [*checkout, os.environ.get("PYTHONPATH")]))


@contextmanager
def running() -> Iterator[Children]:
    """Enters once the gateway and the console answer; stops all three on the way out."""
    binds = [settings.GATEWAY_BIND, settings.CONSOLE_BIND]
    web.require_free(*binds)
    children = Children()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: children.stopping.set())
    try:
        for role in ROLES:
            children.start(role)
        deadline = time.monotonic() + STARTUP_SECONDS
        while not all(map(web.answers, binds)) and children.pause(0.05):
            if time.monotonic() > deadline:
                raise Refusal("unavailable", "The gateway or the console did not start.")
        yield children
    finally:
        children.stop()


def banner() -> str:
    return (
        f"Gateway, for agents:  {settings.GATEWAY_URL}\n"
        f"Console, for people:  {settings.CONSOLE_URL}/admin/\n\n"
        "Run agents as another OS user, or on another machine. An agent that can read\n"
        f"{settings.HOME} or this process's environment can approve its own proposals."
    )
