"""What makes two calls the same call."""

import hashlib
from decimal import Decimal
from typing import Any

import msgspec

from secondkey_common import jsontext


def digest_of(*parts: Any) -> str:
    """Key order and the spelling of a number (20, 20.0, 2e1) make no difference."""
    return hashlib.sha256(jsontext.dumps(_canonical(parts), sort_keys=True)).hexdigest()


def _canonical(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    if isinstance(value, Decimal):
        # Not `normalize()`, which rounds to 28 digits.
        plain = f"{value:f}" if value else "0"
        return msgspec.Raw(plain.rstrip("0").rstrip(".") if "." in plain else plain)
    return value
