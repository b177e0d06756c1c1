"""Real `secondkey` processes, and waiting for them."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import pytest
import requests

ROOT = Path(__file__).resolve().parents[2]
SECONDKEY = [sys.executable, str(ROOT / "manage.py")]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(condition, seconds=60):
    """The first truthy value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        time.sleep(0.02)
    return value


def secondkey(*arguments, env=None, **options):
    """Run a command to its end."""
    return subprocess.run(
        [*SECONDKEY, *map(str, arguments)],
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=180,
        **({"stdin": subprocess.DEVNULL} if "input" not in options else {}) | options,
    )


class Server:
    """`secondkey serve` on free ports. Uses this process's store unless `env` names another."""

    def __init__(self, *arguments, env=None, command=(*SECONDKEY, "serve"), cwd=None):
        gateway, console = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.gateway, self.console = f"http://{gateway}", f"http://{console}"
        self._only = arguments[arguments.index("--only") + 1] if "--only" in arguments else None
        self._command = [*command, "--gateway", gateway, "--console", console, *arguments]
        self._env, self._cwd = env or {}, cwd
        self._log = tempfile.NamedTemporaryFile(suffix=".log")  # noqa: SIM115 - outlives a run

    @property
    def log(self):
        return Path(self._log.name).read_text()

    def start(self):
        self.process = subprocess.Popen(
            self._command,
            env=os.environ | self._env,
            cwd=self._cwd,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )
        try:
            for role in ("gateway", "console"):
                if self._only in (None, role):
                    eventually(partial(self._answers, getattr(self, role)), 180)
        except BaseException:
            self.stop()
            raise
        return self

    def _answers(self, url):
        assert self.process.poll() is None, self.log
        try:
            return requests.head(url, timeout=10) is not None
        except requests.RequestException:
            return False

    def stop(self):
        self.process.terminate()
        return self.process.wait(90)

    __enter__ = start

    def __exit__(self, *_):
        self.stop()


def node_module(name):
    """The folder of a package from tests/package.json."""
    folder = ROOT / "tests" / "node_modules" / name
    if not folder.is_dir():
        pytest.skip("run: npm ci --prefix tests")
    return folder
