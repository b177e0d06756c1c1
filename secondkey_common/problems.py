"""Faults in a file that a person wrote, each with its place, its cause and a fix."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True, slots=True)
class Problem:
    file: str
    line: int  # From 1; 0 where the fault has no one place.
    column: int
    cause: str
    fix: str = ""
    warning: bool = False

    def __str__(self) -> str:
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        text = f"{place}: {'warning: ' if self.warning else ''}{self.cause}"
        return f"{text}\n  Fix: {self.fix}" if self.fix else text


class InvalidFile(ValueError):
    """Carries every problem found, so that one pass of editing can mend them all."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = tuple(problems)
        super().__init__("\n".join(map(str, self.problems)))


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known name that `word` is most likely a slip for."""
    matches = get_close_matches(word[:100].lower(), list(known), n=1)
    return matches[0] if matches else None
