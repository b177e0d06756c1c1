"""Path patterns: anchored ones, and ones that match in any folder."""

import re
from collections.abc import Iterator
from typing import Any

from guardrails.limits import PastLimit
from guardrails.patterns.globs import MAY, YES, compare
from guardrails.patterns.trie import Frontier, Hit, Node, hits_of, step
from guardrails.targets.model import DEEP, EVERY_LEVEL, HOLE, STAR, Target
from guardrails.targets.paths import from_file_url, is_file_url, resolve, with_home

Segments = tuple[str, ...]

_HOME = "~"
# Where homes lie; STAR stands for the user's name.
_HOMES: tuple[Segments, ...] = (("root",), ("home", STAR), ("users", STAR), ("c:", "users", STAR))
# Rarer places, and Windows' homes as WSL and Git Bash spell them. Only a path inside one counts.
_in_other_home = re.compile(
    r"(?:(?:(?:mnt/|cygdrive/)?[a-z]:?|system/volumes/data)/users|var/home)/[^/]+"
    r"|(?:private/)?var/root(?![^/])"
).match


def parse(pattern: str) -> tuple[bool, Segments]:
    """Whether the pattern is anchored, and its segments."""
    if is_file_url(pattern):
        pattern = from_file_url(pattern)
    elif "://" in pattern:
        raise ValueError("a URL is not a path; use network_restriction")
    try:
        anchor, segments = resolve(with_home(pattern).casefold())
    except PastLimit as error:
        raise ValueError(str(error)) from None
    if anchor == ".." or HOLE in segments:
        raise ValueError("a pattern cannot climb with ..; write the path from / or ~")
    while segments and segments[-1] == "**":
        segments.pop()
    anchored = anchor != "." and not (anchor == "/" and segments[:1] == ["**"])
    while not anchored and segments[:1] == ["**"]:
        del segments[0]
    if not anchored and not segments:
        raise ValueError('it names no file or folder; write "*" for every path')
    return anchored, (_HOME, *segments) if anchor == "~" else tuple(segments)


class PathIndex:
    def __init__(self) -> None:
        self._anchored = Node()
        self._floating: Node | None = None
        self._by_last = Node()  # Anchored patterns by their last segment, for paths that climb.
        self._has_homes = False
        self._items: list[Any] = []

    def add(self, pattern: str, item: Any) -> None:
        anchored, segments = parse(pattern)
        self._items.append(item)
        if anchored:
            self._has_homes = self._has_homes or segments[:1] == (_HOME,)
            self._anchored.add(segments, item)
            self._by_last.add(segments[-1:], (segments, item))
        else:
            self._floating = self._floating or Node()
            self._floating.add(segments, item)

    def find(self, target: Target) -> list[Hit]:
        hits = self.named(target, target.levels)
        return hits + [(item, MAY) for item in self._items] if target.open else hits

    def covering(self, target: Target) -> list[Hit]:
        """The patterns that hold the whole target, which is what an exception must do."""
        if target.open:
            return [(item, MAY) for item in self._items]
        hits = self.named(target, 0)
        if target.anchor in (".", ".."):
            hits += self._anchored.beneath(MAY, EVERY_LEVEL) + self._anchored.graded(YES)
        return hits

    def named(self, target: Target, levels: int) -> list[Hit]:
        """The patterns that the known part of the target matches."""
        parts, anchor = target.parts, target.anchor
        if anchor == "/":
            hits = self._walk(parts, YES, levels, target.marked)
            if self._has_homes and parts:
                for view, grade in _as_home(parts, levels):
                    hits += self._walk(view, grade, levels, target.marked)
        elif anchor == "~":
            hits = self._walk((_HOME, *parts), YES, levels, target.marked)
            for home in _HOMES:
                hits += self._walk(home + parts, MAY, levels, True)
        else:
            hits = self._climbing(target, levels) if anchor == ".." else []
        return hits + self._in_any_folder(parts, self._floating) if self._floating else hits

    def _walk(self, parts: Segments, grade: int, levels: int, marked: bool) -> list[Hit]:
        node = self._anchored
        hits = node.graded(grade)[:] if node.hits else []
        done = 0
        if grade == YES:
            # The usual case, plain segments among plain patterns, needs no frontier.
            for part in parts:
                if node.globs or node.deep or (marked and not part.isprintable()):
                    break
                child = node.children.get(part)
                if child is None:
                    return hits
                node, done = child, done + 1
                if node.hits:
                    hits += node.hits
        frontier = {node: grade}
        for part in parts[done:]:
            if part == DEEP:
                hits += [
                    hit
                    for each in frontier
                    for hit in each.beneath(MAY, EVERY_LEVEL)
                    if each.deep is not each
                ]
            frontier = step(frontier, part)
            if not frontier:
                return hits
            hits += hits_of(frontier)
        for node, sure in frontier.items() if levels else ():
            if node.deep is not node:
                hits += node.beneath(sure, levels)
        return hits

    @staticmethod
    def _in_any_folder(parts: Segments, root: Node) -> list[Hit]:
        hits: list[Hit] = []
        frontier: Frontier = {}
        for part in parts:
            if frontier:
                frontier = step(frontier, part, by_text=part.strip(STAR) != "")
            for node, grade in root.meet(part, True):
                frontier[node] = max(grade, frontier.get(node, grade))
            if frontier:
                hits += hits_of(frontier)
        return hits

    def _climbing(self, target: Target, levels: int) -> list[Hit]:
        """The path may be anywhere that its remaining segments fit."""
        parts = target.parts
        hits = self._walk(parts, MAY, levels, True)
        for view, _ in _as_home(parts, levels):
            hits += self._walk(view, MAY, levels, True)
        for end, part in enumerate(parts, 1):
            for node, _ in self._by_last.meet(part, True):
                for (segments, item), _ in node.hits or ():
                    tail = segments[-end:]
                    if len(tail) == end and all(map(compare, tail, parts)):
                        hits.append((item, MAY))
        return hits


def _as_home(parts: Segments, levels: int) -> Iterator[tuple[Segments, int]]:
    """The same path written from `~`, if it lies in a home or takes one in."""
    if parts[:1] != ("c:",) and (other := _in_other_home("/".join(parts))):
        yield (_HOME, *parts[other[0].count("/") + 1 :]), YES
    for home in _HOMES:
        if not parts or (parts[0] != home[0] and parts[0].isprintable()):
            continue
        grades = [
            YES if name == STAR else compare(name, part)
            for name, part in zip(home, parts, strict=False)
        ]
        if min(grades) and len(parts) + levels >= len(home):
            rest = parts[len(home) :]
            yield (_HOME, *((DEEP,) if DEEP in parts[: len(home)] else ()), *rest), min(grades)
