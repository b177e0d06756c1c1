"""The lines that differ between two texts."""

from difflib import unified_diff
from typing import NamedTuple

# difflib is quadratic at worst, so past this the differing middle is shown whole.
MAX_COMPARED = 5000
_STYLES = {"+": "added", "-": "removed", " ": "same", "@": "gap"}


class Line(NamedTuple):
    style: str
    text: str


def changed_lines(old: list[str], new: list[str]) -> list[Line]:
    """With two unchanged lines around each change."""
    start = end = 0
    shorter = min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    while end < shorter - start and old[-1 - end] == new[-1 - end]:
        end += 1
    start, end = max(start - 2, 0), max(end - 2, 0)
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if len(old) + len(new) > MAX_COMPARED:
        marked = [f"-{text}" for text in old] + [f"+{text}" for text in new]
    else:
        marked = list(unified_diff(old, new, n=2))[3:]
    return [Line(_STYLES[m[0]], "…" if m[0] == "@" else m[1:]) for m in marked]
