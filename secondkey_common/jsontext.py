"""JSON whose numbers keep every digit: a fraction is a `Decimal`, never a float."""

import json
from decimal import Decimal
from typing import Any

import msgspec

MAX_DEPTH = 64
MAX_EXPONENT = 400  # Past any double; `1e999999999` would otherwise expand to a gigabyte.

_encoder = msgspec.json.Encoder(decimal_format="number")
_sorted_encoder = msgspec.json.Encoder(decimal_format="number", order="sorted")
_trusting_decoder = msgspec.json.Decoder(float_hook=Decimal)


class InvalidJSON(ValueError):
    pass


def dumps(value: Any, *, sort_keys: bool = False) -> bytes:
    return (_sorted_encoder if sort_keys else _encoder).encode(value)


def loads_own(data: bytes | str) -> Any:
    """Read text that `dumps` wrote, skipping the checks that outside text needs."""
    return _trusting_decoder.decode(data)


def loads(data: bytes | str) -> Any:
    """Read outside text, refusing whatever two JSON readers could take differently."""
    try:
        value = _strict_decoder.decode(
            data.decode("utf-8-sig") if isinstance(data, bytes) else data
        )
        _check_depth(value, MAX_DEPTH)
        dumps(value)  # Fails on half a surrogate pair, which no database or socket accepts.
    except RecursionError:
        raise InvalidJSON(f"nested more than {MAX_DEPTH} deep") from None
    except UnicodeError:
        raise InvalidJSON("the text is not valid UTF-8") from None
    except ValueError as error:
        # Python ends its refusal of a huge integer with advice for programmers.
        raise InvalidJSON(str(error).partition("; use sys.")[0]) from None
    return value


def _check_depth(value: Any, room: int) -> None:
    if isinstance(value, dict | list):
        if not room:
            raise RecursionError
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, room - 1)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key[:80]!r} appears twice")
        members[key] = value
    return members


def _number(text: str) -> Decimal:
    try:
        number = Decimal(text)
    except ArithmeticError:
        number = Decimal("NaN")
    if not number.is_finite() or abs(number.adjusted()) > MAX_EXPONENT:
        raise ValueError(f"the number {text[:40]} is out of range")
    return number


_strict_decoder = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_number, parse_constant=_number
)
