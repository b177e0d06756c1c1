"""A declared server with its variables filled in, and keeping those values from everyone else."""

import os
import re
from typing import Any

from governance.conf.addresses import is_private
from governance.masking import MARK, secret_spans
from governance.upstreams.config import Declared

# Ours, and the `${NAME}` and `${NAME:-default}` of the files that people already have.
_VARIABLE = re.compile(r"\{\{\s*env\.(\w+)\s*\}\}|\$\{(?:env:)?(\w+)(?::-([^}]*))?\}", re.ASCII)
_SHORTEST_SECRET = 8  # Hiding anything shorter would garble ordinary results.


class Unreachable(Exception):
    """Its text is shown to agents and staff, so it quotes no address and no exception."""


class Busy(Unreachable):
    pass


class NotSent(Exception):
    pass


class Filled:
    def __init__(self, server: Declared) -> None:
        self._secrets: set[str] = set()
        self.command, self.url = self._fill(server.command), self._fill(server.url)
        self.args = [self._fill(argument) for argument in server.args]
        self.env = {name: self._fill(value, name) for name, value in server.env.items()}
        self.headers = {name: self._fill(value, name) for name, value in server.headers.items()}
        # `Path.expanduser` raises on a user that does not exist.
        self.cwd = server.base / os.path.expanduser(self._fill(server.cwd))  # noqa: PTH111
        if not os.path.isdir(self.cwd):  # noqa: PTH112 - Path.is_dir can raise
            raise Unreachable("its cwd is not a folder")
        if server.url and not is_private(self.url):
            raise Unreachable("its URL must be https, or http to loopback, with no user in it")
        self.folders = self._folders([self._fill(folder) for folder in server.folders])

    def _fill(self, template: str, key: str = "") -> str:
        text = _VARIABLE.sub(_value, template)
        # A path is no secret, and results name the files beneath it.
        if not os.path.exists(text):  # noqa: PTH110 - Path.exists raises on a long value
            slots = _VARIABLE.finditer(template)
            self._secrets |= {value for slot in slots if (value := _value(slot)) != slot[3]}
            spans = (*secret_spans(text), *secret_spans(text, key))
            self._secrets |= {text[start:end] for start, end in spans}
        return text

    def _folders(self, declared: list[str]) -> list[str]:
        """A file server reads `a.txt` beneath a folder that it was started with, not its `cwd`."""
        if self.url:
            return declared
        operands = [a.partition("=")[2] if a.startswith("-") else a for a in self.args]
        paths = [self.cwd / os.path.expanduser(path) for path in operands]  # noqa: PTH111
        found = [self.cwd, *filter(os.path.isdir, paths), *(self.cwd / path for path in declared)]
        return sorted({*map(os.path.abspath, found), *map(os.path.realpath, found)})

    def scrub(self, value: Any) -> Any:
        """A copy of a JSON value without this server's secrets, which errors tend to quote."""
        if isinstance(value, str):
            for secret in sorted(self._secrets, key=len, reverse=True):
                if len(secret) >= _SHORTEST_SECRET:
                    value = value.replace(secret, MARK)
            return value
        if isinstance(value, dict):
            return {self.scrub(key): self.scrub(item) for key, item in value.items()}
        return [self.scrub(item) for item in value] if isinstance(value, list) else value


def _value(slot: re.Match[str]) -> str:
    name, default = slot[1] or slot[2], slot[3]
    if name.startswith("SECONDKEY_"):
        raise Unreachable(f"{name} is Secondkey's own, and is given to no server")
    if (value := os.environ.get(name, "").strip() or default) is None:
        raise Unreachable(f"the variable {name} is not set on the worker")
    return value
