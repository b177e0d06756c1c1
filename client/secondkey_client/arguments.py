"""From the values that a tool will receive to the JSON that is reviewed."""

import copy
import dataclasses
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from typing import Any, TypeVar
from uuid import UUID

from secondkey_client import jsontext
from secondkey_client.errors import BadArguments

T = TypeVar("T")

_SPELT_OUT = (PurePath, UUID, IPv4Address, IPv6Address, IPv4Network, IPv6Network)
# Where a framework has validated the arguments, its schema has fixed the type of each.
VALIDATED = (object,)


def private_copy(value: T) -> T:
    """A copy that nobody else can change while the call waits."""
    try:
        return copy.deepcopy(value)
    except Exception as error:
        raise BadArguments(f"An argument cannot be copied ({type(error).__name__}).") from None


def shown(value: Any, declared: tuple[type, ...], room: int = jsontext.MAX_DEPTH) -> Any:
    """`value`, with each instance of a `declared` type in a JSON form that loses nothing.

    A path and its text look alike as JSON, so only a declaration says which one will run.
    Anything else is left as it is, for `jsontext.dumps` to refuse.
    """
    if not room:
        raise BadArguments(f"A value is nested more than {jsontext.MAX_DEPTH} deep.")
    room -= 1
    if isinstance(value, dict):
        members = {shown(k, declared, room) if _is_word(k) else k: v for k, v in value.items()}
        if declared is VALIDATED:
            members = {str(k) if type(k) is int else k: v for k, v in members.items()}
        if len(members) < len(value):
            raise BadArguments("Two keys of an object look the same.")
        return {key: shown(item, declared, room) for key, item in members.items()}
    if isinstance(value, list | tuple):
        return [shown(item, declared, room) for item in value]
    if not isinstance(value, declared):
        return value
    if isinstance(value, Enum):
        return shown(value.value, VALIDATED, room)
    if isinstance(value, set | frozenset):
        return sorted((shown(item, declared, room) for item in value), key=jsontext.dumps)
    if (fields := _fields(value)) is not None:
        return shown(fields, VALIDATED, room)
    return _scalar(value)


def _is_word(key: Any) -> bool:
    return isinstance(key, (Enum, date, *_SPELT_OUT))


def _fields(value: Any) -> dict[str, Any] | None:
    """What an object holds, and not what its serialiser would choose to show."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if (names := getattr(type(value), "__pydantic_fields__", None)) is None:
        return None
    # Not `dict(value)`, which a field called `keys`, or the model's own `__iter__`, would lead.
    fields = {name: item for name, item in vars(value).items() if name in names}
    extra = value.__pydantic_extra__ or {}
    if twice := fields.keys() & extra.keys():
        raise BadArguments(f"Two fields are called {min(twice)}.")
    return fields | extra


def _scalar(value: Any) -> Any:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return Decimal(value // timedelta(microseconds=1)).scaleb(-6)
    if isinstance(value, _SPELT_OUT) or type(value).__module__ == "pydantic.networks":
        return str(value)
    if type(value) is bytes:
        # Bytes that are not UTF-8 become lone surrogates, which are refused.
        return value.decode(errors="surrogateescape")
    return value


def validated(model: Any, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """For a tool that will validate its input with a pydantic `model` only after we have asked.

    Returns the input to hand it, and what it will make of that: values coerced, defaults filled,
    unknown keys dropped. A dropped `cwd` would otherwise mislead the policies.
    """
    first = _validate(model, given)
    made = {
        field.alias or name: first[name]
        for name, field in model.model_fields.items()
        if field.default_factory and name not in given and field.alias not in given
    }
    handed = private_copy(given) | made
    if _validate(model, handed) != first:
        raise BadArguments("A default differs each time, so give every value.")
    return handed, first


def _validate(model: Any, given: dict[str, Any]) -> dict[str, Any]:
    from pydantic import ValidationError

    try:
        fields: dict[str, Any] = shown(model.model_validate(private_copy(given)), VALIDATED)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, f['loc']))}: {f['msg']}" for f in error.errors()[:5]]
        raise BadArguments("; ".join(faults) + ".") from None
    return fields
