"""A target, and the marks that stand in its text for what the call leaves open."""

import re
from typing import Any

Span = tuple[int, int]

READ, WRITE, DELETE, UNKNOWN = "read", "write", "delete", "unknown"

# Control characters, so that a quoted `*` stays apart from one that expands.
STAR = "\x01"  # Any run of characters within one segment.
ONE = "\x02"  # Any one character.
HOLE = "\x03"  # An unknown value: it may hold separators and `..` too.
DEEP = STAR + STAR  # As a whole segment: any number of folders.

EVERY_LEVEL = 1_000_000

has_mark = re.compile("[\x01-\x03]").search
_BRACKETS = re.compile(r"\[[!^]?+\]?+[^]/[]{0,64}+\]")


def shown(text: str) -> str:
    return text.replace(STAR, "*").replace(ONE, "?").replace(HOLE, "${…}")


def mark_wildcards(glob: str) -> str:
    return (_BRACKETS.sub(ONE, glob) if "[" in glob else glob).replace("*", STAR).replace("?", ONE)


class Target:
    """One thing that a call touches. `parts` is its value as the indexes compare it.

    The attributes after the constructor's are set only where they differ from these defaults,
    which keeps the usual target cheap to make.
    """

    sure = True  # False where the call only may touch it.
    marked = False  # `parts` holds STAR, ONE or HOLE.
    open = False  # It holds an unknown value, so it may be anything.
    span: Span | None = None

    anchor = "/"  # Of a path: "/", "~", "." (an unknown folder) or ".." (climbing out of one).
    levels = 0  # Of a path: how far beneath it the operation goes.

    address: int | None = None  # Of a host; IPv4 is held in its IPv6-mapped form.
    port: int | None = None
    url_path: tuple[str, ...] | None = None  # None for a bare host.

    line: Any = None  # Of a command: its `CommandLine`.
    wrapper = False  # Of a command that only runs another.

    def __init__(
        self, kind: str, value: str, access: str, argument: str, parts: tuple[str, ...] = ()
    ) -> None:
        self.kind = kind
        self.value = value
        self.access = access
        self.argument = argument
        self.parts = parts

    def note_marks(self) -> "Target":
        """Record the marks in the value, and spell them for people."""
        if has_mark(self.value):
            self.marked, self.open = True, HOLE in self.value
            self.value = shown(self.value)
        return self

    def as_dict(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in ("kind", "value", "access", "argument")}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Target) and self.as_dict() == other.as_dict()

    def __hash__(self) -> int:
        return hash((self.kind, self.value, self.access, self.argument))

    def __repr__(self) -> str:
        return f"Target({self.kind!r}, {self.value!r}, {self.access!r}, {self.argument!r})"


def unread(what: str, argument: str, span: Span | None = None) -> Target:
    """Code that the call carries and the engine cannot read. It always asks."""
    target = Target("code", what, UNKNOWN, argument)
    target.span = span
    return target
