"""The file that declares proxied servers. Only the worker reads it."""

import fnmatch
import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from secondkey_common import yamlfile
from secondkey_common.problems import InvalidFile, Problem, nearest

# No double underscore, so a tool's full name says which server it belongs to.
_NAME = re.compile(r"(?=.{1,40}$)[A-Za-z0-9]+(?:[-_][A-Za-z0-9]+)*")
_COMMON = ("type", "disabled", "read_only", "folders")
_KEYS = {"command": ("command", "args", "env", "cwd"), "url": ("url", "headers")}
_TYPES = {"command": ("stdio",), "url": ("http", "streamable-http", "streamableHttp")}
# Settings of the desktop clients that such files come from. None of them bears on a decision here.
_IGNORED = ("description", "autoApprove", "alwaysAllow")


@dataclass(frozen=True, slots=True)
class Declared:
    """A server as written: variables are filled in only when it is connected to."""

    name: str
    base: Path
    command: str
    args: tuple[str, ...]
    env: Mapping[str, str]
    cwd: str
    url: str
    headers: Mapping[str, str]
    read_only: tuple[str, ...]
    folders: tuple[str, ...]

    def only_reads(self, tool: str) -> bool:
        return any(fnmatch.fnmatchcase(tool, pattern) for pattern in self.read_only)


def load(path: Path) -> dict[str, Declared]:
    """Raises `InvalidFile` with every problem found."""
    reader = _Reader(path)
    servers = reader.servers(yamlfile.load(yamlfile.read_text(path), str(path)))
    if reader.problems:
        raise InvalidFile(reader.problems)
    return servers


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.problems: list[Problem] = []

    def fault(self, parent: Any, key: str | int | None, cause: str, fix: str = "") -> None:
        self.problems.append(Problem(str(self.path), *yamlfile.place_of(parent, key), cause, fix))

    def servers(self, document: Any) -> dict[str, Declared]:
        keys = document.keys() & {"servers", "mcpServers"} if isinstance(document, dict) else set()
        entries = (document[min(keys)] or {}) if len(keys) == 1 else None
        if not isinstance(entries, dict):
            self.fault(document, None, 'expected one mapping, under "servers" or "mcpServers"')
            return {}
        servers, seen = {}, set()
        for name, entry in entries.items():
            if not _NAME.fullmatch(name):
                fix = "use up to 40 letters and digits, with single - or _ between them."
                self.fault(entries, name, f'"{name}" cannot be part of a tool\'s name', fix)
            elif name.lower() in seen:
                self.fault(entries, name, f'"{name}" differs from another server only in case')
            elif not isinstance(entry, dict) or ("command" in entry) == ("url" in entry):
                self.fault(entries, name, f'"{name}" needs either "command" or "url"')
            elif server := self.server(name, entry):
                servers[name] = server
            seen.add(name.lower())
        return servers

    def server(self, name: str, entry: dict[str, Any]) -> Declared | None:
        way = "command" if "command" in entry else "url"
        known = (*_KEYS[way], *_COMMON)
        for key in entry:
            if key not in (*known, *_IGNORED):
                meant = nearest(key, known)
                fix = f'write "{meant}".' if meant else f"use: {', '.join(known)}."
                self.fault(entry, key, f'a server with "{way}" takes no "{key}"', fix)
        if entry.get("type", _TYPES[way][0]) not in _TYPES[way]:
            self.fault(entry, "type", f'with "{way}", the only type is "{_TYPES[way][0]}"')
        if not entry[way]:
            self.fault(entry, way, f'"{way}" is empty')
        if not isinstance(disabled := entry.get("disabled", False), bool):
            self.fault(entry, "disabled", '"disabled" must be true or false')
        command, cwd, url = (
            self.text(entry, key) if entry.get(key) else "" for key in ("command", "cwd", "url")
        )
        server = Declared(
            name=name,
            base=self.path.resolve().parent,
            command=command,
            args=self.texts(entry, "args"),
            env=self.mapping(entry, "env"),
            cwd=cwd,
            url=url,
            headers=self.mapping(entry, "headers"),
            read_only=self.texts(entry, "read_only"),
            folders=self.texts(entry, "folders"),
        )
        return None if disabled else server

    def text(self, parent: Any, key: str | int) -> str:
        value = parent[key]
        if isinstance(value, bool):
            return str(value).lower()
        if not isinstance(value, str | int | Decimal):
            self.fault(parent, key, "expected text", "put it in quotes.")
        return str(value)

    def texts(self, entry: dict[str, Any], key: str) -> tuple[str, ...]:
        items = [] if entry.get(key) is None else entry[key]
        if not isinstance(items, list):
            self.fault(entry, key, f'"{key}" must be a list', f"write {key}: [one, another].")
            return ()
        return tuple(self.text(items, index) for index in range(len(items)))

    def mapping(self, entry: dict[str, Any], key: str) -> dict[str, str]:
        members = {} if entry.get(key) is None else entry[key]
        if not isinstance(members, dict):
            self.fault(entry, key, f'"{key}" must be a mapping', "write NAME: value on each line.")
            return {}
        return {name: self.text(members, name) for name in members}
