"""The program table: what each program does with its options and operands.

The table is data, in the YAML files beside this one and in a policy file's `programs:` section.
docs/shell-and-sql.md describes its format.
"""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from guardrails.targets.programs.spec import UNKNOWN_PROGRAM, Spec, build_spec, check_programs
from secondkey_common import yamlfile

__all__ = ["Programs", "built_in", "check_programs"]

_VERSION = re.compile(r"[-.\d]{1,12}$")


@cache
def built_in() -> dict[str, Any]:
    """Each entry under its key, which is one or more names."""
    entries: dict[str, Any] = {}
    for file in files(__name__).iterdir():
        if file.name.endswith(".yaml"):
            entries |= yamlfile.load(file.read_text(encoding="utf-8"), file.name)
    return entries


def _by_name(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {name: entry for names, entry in entries.items() for name in names.lower().split()}


class Programs:
    """The built-in table, with a user's entries in place of those of the same name."""

    def __init__(self, extra: Mapping[str, Any]) -> None:
        self._extra = extra
        self._entries: dict[str, Any] | None = None
        self._found: dict[str, tuple[str, Spec]] = {}

    def find(self, name: str) -> tuple[str, Spec]:
        """The program's usual name (`pip` for `pip3.12`) and its entry."""
        return self._found.get(name) or self._build(name)

    def load(self) -> dict[str, Any]:
        if self._entries is None:
            self._entries = _by_name(built_in()) | _by_name(self._extra)
        return self._entries

    def _build(self, name: str) -> tuple[str, Spec]:
        entries = self.load()
        usual = name if name in entries else _VERSION.sub("", name)
        if usual not in entries:
            return name, UNKNOWN_PROGRAM
        if usual == name:
            self._found[name] = name, build_spec(entries[name] or {})
            return self._found[name]
        return self.find(usual)
