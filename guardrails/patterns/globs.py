"""Globs on one name, and how they meet a name that is itself a glob."""

import fnmatch
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Generic, TypeVar

from guardrails.patterns.substrings import Substrings
from guardrails.targets.model import HOLE, ONE, STAR, has_mark, mark_wildcards

# How surely a pattern matches. `min` is "and", `max` is "or" and `YES - grade` is "not".
NO, MAY, YES = 0, 1, 2

T = TypeVar("T")

is_glob = re.compile(r"[*?[]").search
_AS_GLOB = str.maketrans({STAR: "*", HOLE: "*", ONE: "?", "*": "[*]", "?": "[?]", "[": "[[]"})
_SCANNED = 8  # So few globs are quicker to try than to look up.


@lru_cache(maxsize=4096)
def matcher(glob: str) -> Callable[[str], Any]:
    head, star, tail = glob.partition("*")
    if star and not is_glob(head + tail):  # Compiling would cost fifty times the match.
        least = len(head) + len(tail)
        return lambda name: name.endswith(tail) and name.startswith(head) and len(name) >= least
    return re.compile(fnmatch.translate(glob)).match


def marked_matcher(name: str) -> Callable[[str], Any]:
    return matcher(name.translate(_AS_GLOB))


def compare(glob: str, name: str, *, by_text: bool = False) -> int:
    """Whether every name that `name` can stand for matches `glob`, or some, or none.

    With `by_text`, a wildcard in `name` reaches the glob only if their literal text overlaps.
    """
    if not has_mark(name):
        return YES if matcher(glob)(name) else NO
    if "?" not in glob and "[" not in glob and matcher(glob)(name):
        return YES
    needed = 2 if by_text and HOLE not in name else 0
    return MAY if _overlap(mark_wildcards(glob), name.replace(HOLE, STAR)) >= needed else NO


def _overlap(first: str, second: str) -> int:
    """The most literal characters that two globs share in a name that fits both; -1 if none fits.

    A shared first character counts twice: `.*` is aimed at `.env`, while `*.*` is not.
    """
    above: list[int] = []
    for i in range(len(first) + 1):
        row = [-1] * (len(second) + 1)
        mine = first[i - 1] if i else ""
        for j in range(len(second) + 1):
            theirs = second[j - 1] if j else ""
            if STAR in (mine, theirs):
                row[j] = max(above[j] if i else -1, row[j - 1] if j else -1)
            elif not i or not j:
                row[j] = 0 if i == j else -1
            elif above[j - 1] >= 0 and ONE in (mine, theirs):
                row[j] = above[j - 1]
            elif above[j - 1] >= 0 and mine == theirs:
                row[j] = above[j - 1] + (2 if i == j == 1 else 1)
        above = row
    return above[-1]


class Globs(Generic[T]):
    """A value for each glob. Globs are found through a piece of their literal text."""

    def __init__(self) -> None:
        self.values: dict[str, T] = {}
        self._by_text: Substrings[str] | None = None
        self._textless: list[str] = []

    def add(self, glob: str, value: T) -> None:
        self.values[glob] = value
        if self._by_text is not None:
            self._index(glob, self._by_text)
        elif len(self.values) > _SCANNED:
            self._by_text = Substrings()
            for known in self.values:
                self._index(known, self._by_text)

    def _index(self, glob: str, by_text: Substrings[str]) -> None:
        pieces = [piece for piece in re.split("[\x01\x02]", mark_wildcards(glob)) if piece]
        if pieces:
            by_text.add(min(pieces, key=lambda piece: (by_text.count(piece), -len(piece))), glob)
        else:
            self._textless.append(glob)

    def find(self, name: str) -> list[T]:
        globs = self.values if self._by_text is None else self._by_text.find(name) + self._textless
        return [self.values[glob] for glob in globs if matcher(glob)(name)]

    def meet(self, name: str, by_text: bool) -> Iterator[tuple[T, int]]:
        """As `find`, for a name that holds marks."""
        for glob, value in self.values.items():
            if grade := compare(glob, name, by_text=by_text):
                yield value, grade
