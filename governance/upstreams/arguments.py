"""Checking a proxied call's arguments against the accepted schema."""

import json
from decimal import Decimal
from functools import lru_cache
from typing import Any

import jsonschema_rs

from governance.errors import Refusal

# With any of these, a schema may declare arguments outside its `properties`.
_OPEN = {"additionalProperties", "patternProperties", "unevaluatedProperties", "$ref"}
_OPEN |= {"allOf", "anyOf", "oneOf", "if", "dependentSchemas", "dependencies"}


def input_schema(definition: dict[str, Any]) -> dict[str, Any]:
    """Closed, because most servers drop an undeclared argument that a reviewer would have seen."""
    schema = definition["inputSchema"]
    closable = "properties" in schema and _OPEN.isdisjoint(schema)
    return schema | {"additionalProperties": False} if closable else schema


@lru_cache(maxsize=1024)
def validator(definition: str) -> jsonschema_rs.Validator:
    """Raises `ValueError` for a schema that is not valid, or that refers to another document."""
    schema = input_schema(json.loads(definition))
    return jsonschema_rs.validator_for(
        schema, offline=True, validate_formats=False, mask="the value"
    )


def check(definition: str, arguments: dict[str, Any]) -> None:
    try:
        validator(definition).validate(sendable(arguments))
    except jsonschema_rs.ValidationError as error:
        place = ".".join(map(str, error.instance_path))[:80] or "arguments"
        raise Refusal("invalid_arguments", f"{place}: {error.message[:300]}.") from None


def sendable(value: Any) -> Any:
    """The SDK writes a fraction from a float. One that this would change is refused."""
    if isinstance(value, dict):
        return {key: sendable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [sendable(item) for item in value]
    if not isinstance(value, Decimal):
        return value
    if Decimal(repr(float(value))) == value:
        return float(value)
    if value == value.to_integral_value():
        return int(value)
    message = f"The number {str(value)[:40]} has more digits than a proxied tool can be sent."
    raise Refusal("invalid_arguments", message)
