"""Checks on values read from a policy file, which gather problems instead of stopping."""

import sys
from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any

from secondkey_common.problems import InvalidFile, Problem, nearest
from secondkey_common.yamlfile import place_of


class Checker:
    """Each method reads `parent[key]`, and gives a harmless value where it finds a problem."""

    def __init__(self, file: str) -> None:
        self.file = file
        self.problems: list[Problem] = []

    def fault(self, parent: Any, key: str | int | None, cause: str, fix: str = "") -> None:
        self.problems.append(Problem(self.file, *place_of(parent, key), cause, fix))

    def finish(self) -> None:
        if self.problems:
            raise InvalidFile(self.problems)

    def keys(self, mapping: Mapping[str, Any], known: Collection[str], what: str) -> None:
        for key in mapping:
            if key not in known:
                self.fault(mapping, key, f'{what} has no key "{key}"', suggestion(str(key), known))

    def mapping(self, parent: Mapping[str, Any], key: str) -> Mapping[str, Any]:
        value = parent.get(key)
        if value is not None and not isinstance(value, Mapping):
            self.fault(parent, key, f'"{key}" must be a mapping of keys to values')
        return value if isinstance(value, Mapping) else {}

    def text(self, parent: Mapping[str, Any], key: str) -> str:
        value = parent.get(key)
        if value is None:
            return ""
        text = _as_text(value)
        if text is None:
            self.fault(parent, key, f'"{key}" must be text', "put it in quotes.")
        return text or ""

    def texts(self, parent: Mapping[str, Any], key: str) -> list[str]:
        """One text, or a list of them."""
        value = parent.get(key)
        if value is None:
            return []
        items = [_as_text(item) for item in (value if isinstance(value, list | tuple) else [value])]
        if not all(items):
            cause = f'"{key}" must be text or a list of texts, none of them empty'
            self.fault(parent, key, cause, 'quote each, and write "~" for a home.')
        return [item for item in items if item]

    def choice(
        self, parent: Mapping[str, Any], key: str, choices: Collection[str], default: str
    ) -> str:
        value = self.text(parent, key).lower() or default
        if value != default and value not in choices:
            self.fault(parent, key, f'"{key}" cannot be "{value}"', suggestion(value, choices))
            return default
        return sys.intern(value)

    def flag(self, parent: Mapping[str, Any], key: str) -> bool:
        value = parent.get(key)
        if value is None or isinstance(value, bool):
            return bool(value)
        return self.choice(parent, key, ("true", "false"), "false") == "true"


def suggestion(word: str, known: Collection[str]) -> str:
    near = nearest(word, known)
    return f'write "{near}".' if near else f"use one of: {', '.join(known)}."


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        return str(value)
    return None
