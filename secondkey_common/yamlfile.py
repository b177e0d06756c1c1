"""YAML as plain values that remember where they were written.

Only `true` and `false` are booleans, so `no` and `on` stay text; so do dates and zero-padded
numbers. Fractions are `Decimal`s. Keys are always text, and a repeated one is an error.
"""

import re
import sys
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

import yaml

from secondkey_common import jsontext
from secondkey_common.problems import InvalidFile, Problem

MAX_BYTES = 64 * 2**20
MAX_DEPTH = 64
MAX_ALIASED_VALUES = 1_000_000

Place = tuple[int, int]

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")


class Map(dict[str, Any]):
    """`place` is the mapping's line and column; `places` has those of each key."""

    __slots__ = ("place", "places")
    place: Place
    places: dict[str, Place]


class Seq(list[Any]):
    """`place` is the list's line and column; `places` has those of each item."""

    __slots__ = ("place", "places")
    place: Place
    places: list[Place]


def place_of(parent: Any, key: str | int | None = None) -> Place:
    """Where `parent[key]` was written, else `parent`; (0, 0) for values from no file."""
    if isinstance(parent, Map) and isinstance(key, str):
        return parent.places.get(key, parent.place)
    if isinstance(parent, Seq) and isinstance(key, int):
        return parent.places[key]
    return getattr(parent, "place", (0, 0))


def read_text(path: Path, name: str | None = None) -> str:
    name = name or str(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InvalidFile([Problem(name, 0, 0, f"larger than {MAX_BYTES // 2**20} MB")])
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidFile([Problem(name, 0, 0, f"cannot be read: {error.strerror}")]) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = Problem(name, line, 1, "the text is not UTF-8", "save the file as UTF-8.")
        raise InvalidFile([problem]) from None


def load(text: str, name: str) -> Any:
    """The one document in `text`, or None if it is empty. Raises `InvalidFile`."""
    try:
        return _Reader(text, name).document()
    except yaml.YAMLError as error:
        refusal = _refusal(error, text, name)
    # libyaml refuses some valid JSON: surrogate pairs, long keys, a line break ahead of a colon.
    try:
        return _placeless(jsontext.loads(text))
    except jsontext.InvalidJSON:
        raise refusal from None


def _refusal(error: Any, text: str, name: str) -> InvalidFile:
    if isinstance(error, yaml.MarkedYAMLError):
        place = _place(error.problem_mark)
        cause = f"not valid YAML: {error.problem} {error.context or ''}".rstrip()
        fix = "indent with spaces, and quote text that holds ': ' or starts with * { [ or @."
        return InvalidFile([Problem(name, *place, cause, fix)])
    line = text.encode()[: error.position].count(b"\n") + 1
    return InvalidFile([Problem(name, line, 1, f"not valid YAML: {error.reason}")])


def _placeless(value: Any) -> Any:
    """Plain values as the types that `load` gives, all at line 0."""
    if isinstance(value, dict):
        members = Map({key: _placeless(item) for key, item in value.items()})
        members.place, members.places = (0, 0), dict.fromkeys(members, (0, 0))
        return members
    if isinstance(value, list):
        items = Seq(map(_placeless, value))
        items.place, items.places = (0, 0), [(0, 0)] * len(items)
        return items
    return value


def _place(mark: Any) -> Place:
    return mark.line + 1, mark.column + 1


def _plain_scalar(text: str) -> Any:
    if len(text) < 6 and text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if number := _NUMBER.fullmatch(text):
        return Decimal(text) if number.lastindex else int(text)
    return text


class _Reader:
    """Builds values straight from libyaml's events, at a third of the cost of a node tree."""

    def __init__(self, text: str, name: str) -> None:
        self.next_event: Callable[[], Any] = yaml.CSafeLoader(text).get_event
        self.name = name
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.values = 0
        self.aliased = 0

    def refuse(self, event: Any, cause: str, fix: str = "") -> InvalidFile:
        return InvalidFile([Problem(self.name, *_place(event.start_mark), cause, fix)])

    def document(self) -> Any:
        found = None
        self.next_event()
        while isinstance(start := self.next_event(), yaml.DocumentStartEvent):
            value = self.value(self.next_event(), 0)
            self.next_event()
            if value is not None and found is not None:
                raise self.refuse(start, "a second YAML document", "give it a file of its own.")
            found = value if found is None else found
        return found

    def value(self, event: Any, depth: int) -> Any:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event)
        if depth > MAX_DEPTH:
            raise self.refuse(event, f"nested more than {MAX_DEPTH} deep")
        if event.tag not in (None, "tag:yaml.org,2002:str"):
            raise self.refuse(event, f"the tag {event.tag} is not supported", "quote the value.")
        before = self.values
        self.values += 1
        if kind is yaml.ScalarEvent:
            value = _plain_scalar(event.value) if event.implicit[0] else event.value
        elif kind is yaml.MappingStartEvent:
            value = self.mapping(event, depth + 1)
        else:
            value = self.sequence(event, depth + 1)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before
        return value

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            fix = "quote text that starts with *."
            raise self.refuse(event, f"*{event.anchor} names no earlier anchor", fix)
        value, size = self.anchors[event.anchor]
        self.values += size
        self.aliased += size
        if self.aliased > MAX_ALIASED_VALUES:
            raise self.refuse(event, f"aliases expand to over {MAX_ALIASED_VALUES:,} values")
        return value

    def sequence(self, start: Any, depth: int) -> Seq:
        items = Seq()
        items.place, items.places = _place(start.start_mark), []
        while not isinstance(event := self.next_event(), yaml.SequenceEndEvent):
            items.places.append(_place(event.start_mark))
            items.append(self.value(event, depth))
        return items

    def mapping(self, start: Any, depth: int) -> Map:
        members = Map()
        members.place, members.places = _place(start.start_mark), {}
        inherited: list[Map] = []
        while not isinstance(event := self.next_event(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self.refuse(event, "a key must be text", "quote text that starts with {.")
            key, value = sys.intern(event.value), self.value(self.next_event(), depth)
            if key == "<<" and event.implicit[0]:
                inherited += value if isinstance(value, Seq) else [value]
                if not all(isinstance(parent, Map) for parent in inherited):
                    raise self.refuse(event, "<< takes a mapping, or a list of them")
            elif key in members:
                first = members.places[key][0]
                raise self.refuse(event, f'"{key}" is repeated from line {first}', "keep one.")
            else:
                members[key], members.places[key] = value, _place(event.start_mark)
        for parent in inherited:
            for key in parent:
                if key not in members:
                    members[key], members.places[key] = parent[key], parent.places[key]
        return members
