"""JSON that says exactly what a value is, or is refused."""

import json
from decimal import Decimal
from typing import Any

from secondkey_client.errors import BadArguments

MAX_DEPTH = 64  # The gateway's own limit. It also ends a value that contains itself.


def dumps(value: Any) -> bytes:
    """The standard encoder cannot write a Decimal, and turns the key `1` into `"1"`."""
    try:
        return _write(value, "", MAX_DEPTH).encode()
    except UnicodeEncodeError:
        raise BadArguments("Some text is not valid Unicode.") from None


def _write(value: Any, where: str, room: int) -> str:
    kind = type(value)
    if value is None or kind in (str, bool):
        return json.dumps(value, ensure_ascii=False)
    if kind in (int, float, Decimal):
        number = Decimal(repr(value) if kind is float else value)
        if not number.is_finite():
            raise BadArguments(f"{where} is {value}, which JSON cannot hold.")
        return str(number)
    if not room:
        raise BadArguments(f"A value is nested more than {MAX_DEPTH} deep.")
    if isinstance(value, list | tuple):
        items = (_write(item, f"{where}[{n}]", room - 1) for n, item in enumerate(value))
        return f"[{','.join(items)}]"
    if isinstance(value, dict):
        if any(type(key) is not str for key in value):
            raise BadArguments(f"{where} has a key that is not text.")
        members = (
            f"{json.dumps(key, ensure_ascii=False)}:"
            + _write(item, f"{where}.{key[:80]}" if where else key[:80], room - 1)
            for key, item in value.items()
        )
        return f"{{{','.join(members)}}}"
    raise BadArguments(f"{where} is of type {kind.__name__}, which JSON cannot hold.")


def loads(text: bytes | str, *, fraction: type = Decimal) -> Any:
    """Raises ValueError, also for what two readers could take differently."""
    try:
        return json.loads(
            text, parse_float=fraction, parse_constant=_no_constant, object_pairs_hook=_object
        )
    except RecursionError:
        raise ValueError("it is nested too deep") from None
    except ArithmeticError:
        raise ValueError("a number is out of range") from None


def _no_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("a key appears twice")
    return members
