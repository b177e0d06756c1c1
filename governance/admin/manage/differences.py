"""A change to an entry, in words and lines that a publisher can check."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import ontologiq
from governance.admin.manage import entry_forms
from governance.admin.review.lines import Line, changed_lines
from governance.services.publishing import Change
from secondkey_common import jsontext

MAX_LINES = 2000

_LABELS = {
    "policy_type": "Kind of thing",
    "target": "Patterns",
    "observe": "Observe only",
    "access": "When they are",
    "tools": "Only these tools",
    "roles": "Only these roles",
    "when": "Only when",
    "allow": "May call",
    "ask": "Must ask",
    "deny": "May never call",
}
_WORDS = {
    "effect": {"ask": "Held for a person", "deny": "Denied"},
    "access": dict(entry_forms.PolicyForm.base_fields["access"].choices),  # type: ignore[attr-defined]
    "policy_type": entry_forms.TYPE_NAMES,
}


class Part(NamedTuple):
    label: str
    lines: list[Line]
    left_out: int = 0


def described(change: Change) -> dict[str, Any]:
    kind, name = change.kind, change.name
    if kind == "setting":
        section, _, name = name.partition(":")
        kind = {"tools": "tool description", "programs": "program description"}.get(
            section, "exception to the built-in rules"
        )
    return {"verb": change.verb, "kind": kind, "name": name, "parts": list(_parts(change))}


def _parts(change: Change) -> Iterator[Part]:
    before, after = change.before or {}, change.after or {}
    if change.kind == "ontology":
        yield from _ontology(before, after)
        return
    for key in after or before:
        old, new = (_lines(key, side[key]) if side else [] for side in (before, after))
        if old != new:
            yield _part(_LABELS.get(key, key.capitalize()), old, new)


def _ontology(before: dict[str, Any], after: dict[str, Any]) -> Iterator[Part]:
    if before.get("folder") != after.get("folder"):
        yield _part("Folder", *([side["folder"]] if side else [] for side in (before, after)))
    old, new = (side.get("sources", {}) for side in (before, after))
    shown = [ontologiq.redact_sources(side) for side in (old, new)]
    for file in sorted(old | new):
        if old.get(file) != new.get(file):
            part = _part(file, *(side.get(file, "").splitlines() for side in shown))
            unseen = "A hidden value, such as a password, or only the line endings changed."
            yield part if part.lines else Part(file, [Line("gap", unseen)])


def _lines(key: str, value: Any) -> list[str]:
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        return [f"{name}: {jsontext.dumps(item).decode()}" for name, item in value.items()]
    if not value:
        return []
    return ["Yes"] if value is True else _WORDS.get(key, {}).get(value, value).split("\n")


def _part(label: str, old: list[str], new: list[str]) -> Part:
    lines = changed_lines(old, new)
    return Part(label, lines[:MAX_LINES], max(len(lines) - MAX_LINES, 0))
