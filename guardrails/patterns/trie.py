"""A tree of segments, each a name or a glob, that paths, hosts and names are looked up in."""

from collections.abc import Iterable, Iterator
from typing import Any

from guardrails.patterns.globs import MAY, NO, YES, Globs, compare, is_glob, marked_matcher
from guardrails.targets.model import DEEP, has_mark

Hit = tuple[Any, int]  # What was stored with a pattern, and how surely that pattern matches.
Frontier = dict["Node", int]

_CHILDLESS: dict[str, "Node"] = {}  # Shared by all leaves, which are most of a large tree.


class Node:
    __slots__ = ("children", "deep", "globs", "hits")

    def __init__(self) -> None:
        self.children = _CHILDLESS
        self.globs: Globs[Node] | None = None
        self.deep: Node | None = None  # What follows `**`; that node's own `deep` is itself.
        self.hits: list[Hit] | None = None

    def add(self, segments: Iterable[str], item: Any) -> None:
        node = self.descend(segments)
        node.hits = node.hits or []
        node.hits.append((item, YES))

    def descend(self, segments: Iterable[str]) -> "Node":
        node = self
        for segment in segments:
            node = node.children.get(segment) or node._branch(segment)
        return node

    def _branch(self, segment: str) -> "Node":
        child = Node()
        if segment == "**":
            child.deep = child
            self.deep = self.deep or child
            return self.deep
        if is_glob(segment):
            self.globs = self.globs or Globs()
            if segment not in self.globs.values:
                self.globs.add(segment, child)
            return self.globs.values[segment]
        if self.children is _CHILDLESS:
            self.children = {}
        self.children[segment] = child
        return child

    def branches(self) -> Iterator["Node"]:
        yield from self.children.values()
        if self.globs:
            yield from self.globs.values.values()

    def meet(self, segment: str, by_text: bool = False) -> list[tuple["Node", int]]:
        """The branches that a segment, which may hold marks, leads to."""
        if not has_mark(segment):
            child = self.children.get(segment)
            found = [(child, YES)] if child else []
            return found + [(n, YES) for n in self.globs.find(segment)] if self.globs else found
        fits = marked_matcher(segment)
        found = [
            (child, MAY)
            for name, child in self.children.items()
            if fits(name) and (not by_text or compare(name, segment, by_text=True))
        ]
        return found + list(self.globs.meet(segment, by_text)) if self.globs else found

    def graded(self, grade: int) -> list[Hit]:
        hits = self.hits or []
        return hits if grade == YES else [(item, grade) for item, _ in hits]

    def beneath(self, grade: int, levels: int) -> list[Hit]:
        """Every pattern that goes on from here for at most `levels` more segments."""
        hits: list[Hit] = []
        layer = [(self, grade)]
        while layer and levels:
            deep = [(n.deep, MAY) for n, _ in layer if n.deep and n.deep is not n and n is not self]
            layer = [(child, sure) for node, sure in layer for child in node.branches()] + deep
            hits += [hit for node, sure in layer if node.hits for hit in node.graded(sure)]
            levels -= 1
        return hits


def step(frontier: Frontier, segment: str, by_text: bool = False) -> Frontier:
    reached: Frontier = {}
    for node, grade in frontier.items():
        found = node.meet(segment, by_text) if segment != DEEP else []
        if node.deep:
            found.append((node.deep, YES))
            if node.deep is not node and segment != DEEP:
                found += node.deep.meet(segment, True)
        for child, sure in found:
            reached[child] = max(reached.get(child, NO), min(grade, sure))
    return reached


def hits_of(frontier: Frontier) -> list[Hit]:
    return [hit for node, grade in frontier.items() if node.hits for hit in node.graded(grade)]
