"""Checks a call's arguments against its tool's schema, before any rule or query sees them."""

from collections.abc import Collection, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from ontologiq import values
from ontologiq.errors import ToolError, invalid, quote, suggestion
from ontologiq.model import NUMBERS, Action, BusinessObject, Param
from secondkey_common import jsontext

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000
MAX_KEY = 1000
MAX_PARAM = 100_000
MAX_MATCHED = 1000  # Text that meets a pattern or a filter.
MAX_FILTERS = 20
MAX_CHOICES = 100
MAX_SORT = 4

_EXPECTED = {
    "string": "a string",
    "integer": "a whole number",
    "decimal": "a number",
    "float": "a number",
    "boolean": "true or false",
    "date": "a date such as 2030-01-31",
    "timestamp": "a timestamp such as 2030-01-31T09:00:00Z",
    "json": "a JSON object",
    "uuid": "a UUID",
    "binary": "pairs of hexadecimal digits",
}
_EQUALITY = ("eq", "ne", "in", "not_in", "is_null")
_ORDERED = (*_EQUALITY, "lt", "lte", "gt", "gte")
OPERATORS = {
    "string": (*_ORDERED, "contains", "starts_with"),
    "boolean": _EQUALITY,
    "json": ("is_null",),
    "state": _EQUALITY,
}


class Filter(NamedTuple):
    field: str
    operator: str  # With "is_null" false, it is "not_null".
    operands: tuple[Any, ...]


class Sort(NamedTuple):
    field: str
    descending: bool


def check_names(arguments: Any, schema: Mapping[str, Any]) -> None:
    if not isinstance(arguments, dict):
        raise invalid("The arguments must be a JSON object.")
    known = schema["properties"]
    for name in arguments:
        if name not in known:
            hint = suggestion(name, known) or f" This tool takes: {', '.join(known)}."
            raise invalid(f"Unknown argument {quote(name)}.{hint}")
    if missing := [name for name in schema.get("required", ()) if name not in arguments]:
        raise invalid(f"Missing required argument: {', '.join(missing)}.")


def check_type(name: str, kind: str, value: Any) -> Any:
    """Returns the value as rules compare it: a date as a `date`, for one."""
    typed = None
    if kind in NUMBERS:
        is_number = type(value) is int or (type(value) is Decimal and value.is_finite())
        if is_number and (kind == "decimal" or value == int(value)):
            typed = value
    elif kind in ("boolean", "json"):
        typed = value if isinstance(value, bool if kind == "boolean" else dict) else None
    elif isinstance(value, str):
        if "\0" in value:
            raise invalid(f"{name} holds a NUL character.")
        typed = values.parse(kind, value)
    if typed is None:
        raise wrong_type(name, kind, value)
    return typed


def wrong_type(name: str, kind: str, value: Any) -> ToolError:
    if isinstance(value, str):
        given = f"the string {quote(value)}"
    elif isinstance(value, dict | list):
        given = "an object" if isinstance(value, dict) else "a list"
    else:
        given = "null" if value is None else values.as_key(value)[:60]
    return invalid(f"{name} must be {_EXPECTED.get(kind, 'a string')}, not {given}.")


def check_comparable(name: str, value: Any) -> None:
    if type(value) in (int, Decimal) and not values.is_comparable(value):
        digits = f"{values.MAX_WHOLE_DIGITS} digits before the point and {values.MAX_PLACES} after"
        raise invalid(f"{name} may have at most {digits}.")


def key_text(name: str, value: Any) -> str:
    if type(value) is int and value.bit_length() <= MAX_KEY:
        return str(value)
    if check_type(name, "string", value) == "":
        raise invalid(f"{name} must not be empty.")
    if len(value) > MAX_KEY:
        raise invalid(f"{name} is longer than {MAX_KEY:,} characters.")
    return value


def identity_of(obj: BusinessObject, arguments: Mapping[str, Any]) -> dict[str, str]:
    return {column: key_text(column, arguments.get(column)) for column in obj.identity}


def params_of(action: Action, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The params that were supplied, as rules compare them."""
    return {
        name: _param(param, arguments[name])
        for name, param in action.params.items()
        if name in arguments
    }


def _param(param: Param, value: Any) -> Any:
    name = param.name
    typed = check_type(name, param.type, value)
    if param.type in ("string", "json"):
        longest = MAX_MATCHED if param.pattern else MAX_PARAM
        if len(value if param.type == "string" else jsontext.dumps(value)) > longest:
            raise invalid(f"{name} is longer than {longest:,} characters.")
    if param.minimum is not None and value < param.minimum:
        raise invalid(f"{name} must be at least {param.minimum:f}.")
    if param.maximum is not None and value > param.maximum:
        raise invalid(f"{name} must be at most {param.maximum:f}.")
    if param.enum and value not in param.enum:
        raise invalid(f"{name} must be one of: {', '.join(map(values.as_key, param.enum))}.")
    if param.pattern and not param.pattern.fullmatch(value):
        raise invalid(f"{name} must match the pattern {param.pattern.pattern}")
    return typed


def limit_of(value: Any) -> int:
    return int(min(max(check_type("limit", "integer", value), 1), MAX_LIMIT))


def state_of(obj: BusinessObject, value: Any) -> str:
    if check_type("state", "string", value) not in obj.state_names:
        declared = ", ".join(obj.state_names)
        raise invalid(f"{quote(value)} is not a state of {obj.name} (declared: {declared}).")
    return value


def filters_of(obj: BusinessObject, given: Any, visible: Collection[str]) -> list[Filter]:
    filters = []
    for name, tests in check_type("filter", "json", given).items():
        kind = _field_kind(obj, name, visible, "filter")
        if not isinstance(tests, dict):
            tests = {"in" if isinstance(tests, list) else "eq": tests}
        elif not tests:
            raise invalid(f"filter.{name} has no test.")
        filters += [_filter(obj, name, kind, *test) for test in tests.items()]
        if len(filters) > MAX_FILTERS:
            raise invalid(f"A filter may hold at most {MAX_FILTERS} tests.")
    return sorted(filters, key=lambda test: test[:2])


def sort_of(obj: BusinessObject, given: Any, visible: Collection[str]) -> tuple[Sort, ...]:
    terms = given if isinstance(given, list) else [given]
    if len(terms) > MAX_SORT:
        raise invalid(f"sort takes at most {MAX_SORT} fields.")
    order: dict[str, Sort] = {}
    for term in terms:
        name = check_type("sort", "string", term).removeprefix("-")
        if _field_kind(obj, name, visible, "sort") == "json":
            raise invalid(f"{name} is JSON, which has no order.")
        order.setdefault(name, Sort(name, term.startswith("-")))
    return tuple(order.values())


def _field_kind(obj: BusinessObject, name: str, visible: Collection[str], use: str) -> str:
    if name not in visible:
        if name in obj.properties:
            raise invalid(f"{name} is withheld, so it cannot be used in {use}.")
        hint = suggestion(name, visible) or f" It has: {', '.join(visible)}."
        raise invalid(f"{obj.name} has no field {quote(name)} to {use} by.{hint}")
    if name in obj.identity:
        return "key"
    return obj.properties[name].type if name in obj.properties else "state"


def _filter(obj: BusinessObject, name: str, kind: str, operator: str, given: Any) -> Filter:
    operators = OPERATORS.get("string" if kind == "key" else kind, _ORDERED)
    if operator not in operators:
        raise invalid(f"filter.{name} takes {', '.join(operators)}; not {quote(operator)}.")
    label = f"filter.{name}.{operator}"
    if operator == "is_null":
        return Filter(name, "is_null" if check_type(label, "boolean", given) else "not_null", ())
    if given is None:
        raise invalid(f'{label} cannot be null; write {{"is_null": true}}.')
    many = operator in ("in", "not_in")
    if many and not (isinstance(given, list) and 0 < len(given) <= MAX_CHOICES):
        raise invalid(f"{label} must be a list of 1 to {MAX_CHOICES} values.")
    operands = [_operand(obj, label, kind, item) for item in (given if many else [given])]
    return Filter(name, operator, tuple(operands))


def _operand(obj: BusinessObject, label: str, kind: str, value: Any) -> Any:
    if kind == "state":
        return state_of(obj, value)
    if kind == "key":
        # As a row shows it, which for some keys is neither text nor a whole number.
        return key_text(label, values.as_key(value) if type(value) in (bool, Decimal) else value)
    if isinstance(value, str):
        if len(value) > MAX_MATCHED:
            raise invalid(f"{label} is longer than {MAX_MATCHED:,} characters.")
        # Rows show decimals as strings, so an agent may well hand one back.
        if kind == "decimal" and (number := values.parse(kind, value)) is not None:
            value = number
    check_comparable(label, typed := check_type(label, kind, value))
    return typed
