"""Where the next page starts. A cursor holds only values that its reader could see."""

import base64
import hashlib
import json
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

from ontologiq.errors import invalid

MAX_LENGTH = 40_000

_TYPES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    type(None): (str, lambda _: None),
    bool: (int, bool),
    int: (str, int),
    float: (repr, float),
    Decimal: (str, Decimal),
    str: (str, str),
    bytes: (bytes.hex, bytes.fromhex),
    UUID: (str, UUID),
    date: (str, date.fromisoformat),
    datetime: (str, datetime.fromisoformat),
    time: (str, time.fromisoformat),
    timedelta: (timedelta.total_seconds, lambda seconds: timedelta(seconds=seconds)),
}
_READERS = {kind.__name__: reader for kind, (_, reader) in _TYPES.items()}


class Position(NamedTuple):
    """The sort key of the next row, and how many rows with that same key came before it."""

    key: tuple[Any, ...]
    skip: int


def encode(position: Position, listing: Sequence[Any]) -> str:
    """`listing` is whatever the cursor must be used with again."""
    plain = [value if type(value) in _TYPES else str(value) for value in position.key]
    key = [[type(value).__name__, _TYPES[type(value)][0](value)] for value in plain]
    body = base64.urlsafe_b64encode(json.dumps([position.skip, key]).encode()).decode().rstrip("=")
    return f"{body}.{_checksum(body, listing)}"


def decode(cursor: str, listing: Sequence[Any], width: int) -> Position:
    body, _, checksum = cursor.partition(".")
    try:
        if len(cursor) <= MAX_LENGTH and checksum == _checksum(body, listing):
            skip, key = json.loads(base64.urlsafe_b64decode(body + "=="))
            if type(skip) is int and 0 <= skip < 2**31 and len(key) == width:
                return Position(tuple(_READERS[kind](text) for kind, text in key), skip)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, RecursionError):
        pass
    raise invalid("The cursor is not a next_cursor from this tool with this filter and sort.")


def _checksum(body: str, listing: Sequence[Any]) -> str:
    # It catches slips and needs no secret: a forged cursor is only a filter on visible fields.
    return hashlib.blake2s(f"{body}{listing!r}".encode(), digest_size=6).hexdigest()
