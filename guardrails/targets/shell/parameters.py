"""`$name` and `${name...}`. Whatever is not worked out exactly is an unknown value."""

import re
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from guardrails.targets.model import HOLE, STAR, has_mark
from guardrails.targets.shell.state import ITEM, POSITIONAL, State, Unreadable, value_of

if TYPE_CHECKING:
    from guardrails.targets.shell.words import Scanner

_head = re.compile(
    r"([#!](?!\}))?([A-Za-z_]\w*|\d+|[@*#?$!-])(?:\[([@*]|\d{1,9})\])?(:?[-=+?]|##?|%%?|//?|\^\^|,,)?"
).match
_LONGEST_TRIMMED = 512


def plain_value(state: State, name: str, index: str | None = None) -> str:
    if name in ("@", "*"):
        return state.get(POSITIONAL, HOLE)
    value = value_of(state, name)
    if index in ("@", "*") or (index and HOLE in value):
        return value
    position = int(index or 0)
    return "".join(value.split(ITEM)[position : position + 1])


def expand(scanner: "Scanner", at: int, end: int) -> tuple[str, int]:
    """The value of the `${...}` whose name starts at `at`, and where it ends."""
    head = _head(scanner.text, at, end)
    if not head:
        raise Unreadable("a shell expansion that is not understood")
    prefix, name, index, operator = head.groups()
    operand, close = scanner.operand(head.end(), end)
    value = plain_value(scanner.state, name, index)
    if operand == "@P" or (operator in ("=", ":=") and not value):
        raise Unreadable("a shell expansion that runs or assigns")
    if prefix:
        return STAR if prefix == "#" else HOLE, close + 1
    if operator in ("-", "+") and not value and name in scanner.state and index is None:
        return operand if operator == "+" else "", close + 1  # With no colon, empty counts as set.
    if operator:
        items = value.split(ITEM) if operator[0] in "#%/" else [value]
        return ITEM.join(_apply(operator, item, operand) for item in items), close + 1
    return HOLE if operand else value, close + 1


def _apply(operator: str, value: str, operand: str) -> str:
    if HOLE in value:
        return HOLE
    if operator[-1] in "-=":
        return value or operand
    if operator[-1] == "+":
        return operand if value else ""
    if operator[-1] == "?":
        return value
    if operator in ("^^", ",,"):
        return value  # Nothing that is judged depends on letter case.
    if has_mark(operand) or len(value) + len(operand) > _LONGEST_TRIMMED:
        return HOLE
    if operator[0] == "/":
        old, _, new = operand.partition("/")
        if not old or re.search(r"[*?[]|^[#%]", old) or operand.count("/") > 1:
            return HOLE
        return value.replace(old, new, -1 if operator == "//" else 1)
    return _trimmed(value, operand, from_start=operator[0] == "#", longest=len(operator) == 2)


def _trimmed(value: str, pattern: str, from_start: bool, longest: bool) -> str:
    sizes = range(len(value), -1, -1) if longest else range(len(value) + 1)
    for size in sizes:
        cut = size if from_start else len(value) - size
        if fnmatchcase(value[:cut] if from_start else value[cut:], pattern):
            return value[cut:] if from_start else value[:cut]
    return value
