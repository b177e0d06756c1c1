"""Values on their way in (to a type) and out (to JSON, by declared type, with text cleaned)."""

import math
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from decimal import Decimal
from functools import partial
from typing import Any
from uuid import UUID

import msgspec

from secondkey_common import jsontext

MAX_TEXT = 2000
MAX_JSON = 20_000
CUT = "…[truncated]"
# What every warehouse can compare without rounding.
MAX_WHOLE_DIGITS = 20
MAX_PLACES = 18

_UNSAFE = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]"  # ANSI control sequences
    r"|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)"  # ANSI commands, such as links and titles
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f]"
    r"|[\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"  # Direction, tags
)
_FORMS: dict[str, tuple[re.Pattern[str], Callable[[str], Any]]] = {
    "integer": (re.compile(r"0|-?[1-9][0-9]{0,37}"), int),
    "decimal": (re.compile(r"-?(0|[1-9][0-9]{0,37})(\.[0-9]{1,18})?"), Decimal),
    "boolean": (re.compile("true|false"), "true".__eq__),
    "date": (re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}"), date.fromisoformat),
    "timestamp": (
        re.compile(
            r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[-+]\d\d(:?\d\d)?)?)?", re.ASCII
        ),
        lambda text: _in_utc(datetime.fromisoformat(text)),
    ),
    "binary": (re.compile("([0-9a-f]{2})+", re.I), bytes.fromhex),
    "uuid": (re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I), UUID),
}
_FORMS["float"] = _FORMS["decimal"]
TRUE_WORDS = ("true", "t", "yes", "y", "on", "1")
FALSE_WORDS = ("false", "f", "no", "n", "off", "0")
TRUTH = dict.fromkeys(TRUE_WORDS, True) | dict.fromkeys(FALSE_WORDS, False)


def parse(kind: str | None, text: str) -> Any:
    """`text` as a value of `kind`, or None if it is not one. Other kinds are taken as text."""
    if kind not in _FORMS:
        return None if "\0" in text else text
    form, convert = _FORMS[kind]
    try:
        return convert(text) if form.fullmatch(text) else None
    except (ValueError, OverflowError):
        return None


def convert(kind: str | None, value: Any) -> Any:
    """`value` as something to compare with a `kind`, or None if it is no such thing."""
    if value is None or kind is None:
        return value
    if isinstance(value, dict):
        return jsontext.dumps(value).decode()
    text = as_key(value)
    if isinstance(value, Decimal) and kind in ("integer", "decimal") and "." in text:
        text = text.rstrip("0").removesuffix(".")  # However many zeros, it is the same number.
    if kind == "date":
        return parse(kind, text) or parse("timestamp", text)
    typed = parse("decimal" if kind == "integer" else kind, text)
    # A whole number keeps an integer column's index in use.
    return int(typed) if isinstance(typed, Decimal) and typed == int(typed) else typed


def joinable(kind: str, value: Any) -> Any:
    """A stored value as something to look for in a column of `kind`, which need not be its own."""
    if kind == "boolean":
        return truth if isinstance(truth := _boolean(value), bool) else None
    return convert(kind, int(value) if isinstance(value, bool) and kind != "string" else value)


def local_time(moment: datetime, zone: tzinfo) -> datetime:
    """What a clock in `zone` shows. A moment with no zone is taken to be in it already."""
    try:
        return moment.astimezone(zone).replace(tzinfo=None) if moment.tzinfo else moment
    except OverflowError:  # 9999-12-31 is a common way to write "never".
        return datetime.min if moment.year == 1 else datetime.max


def is_comparable(number: int | Decimal) -> bool:
    whole, _, places = f"{Decimal(number):f}".lstrip("-").partition(".")
    return len(whole) <= MAX_WHOLE_DIGITS and len(places.rstrip("0")) <= MAX_PLACES


def clean(text: str) -> str:
    if not text.isprintable():
        text = _UNSAFE.sub("", text)
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + CUT


def as_key(value: Any) -> str:
    """A value as the text that `parse` reads back, neither cleaned nor cut."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        return f"{Decimal(repr(value)):f}"
    if isinstance(value, Decimal):
        return f"{value:f}"
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).isoformat().removesuffix("+00:00") + "Z"
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        return msgspec.to_builtins(value)  # ISO 8601, such as P3D.
    if isinstance(value, bytes):
        return value.hex()
    return str(value)


def shaper(kind: str | None, scale: int = 0, zone: tzinfo = UTC) -> Callable[[Any], Any]:
    """A value that is not of its declared type is returned as what it is, never as a guess."""
    if kind == "decimal" and scale:
        return partial(_padded, scale)
    if kind == "date":
        return partial(_date, zone)
    return _SHAPERS.get(kind or "", _natural)


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment


def _natural(value: Any) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, dict):
        return {clean(as_key(key)): _natural(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_natural(item) for item in value]
    return clean(as_key(value))


def _string(value: Any) -> Any:
    if type(value) is str:
        return value if len(value) <= MAX_TEXT and value.isprintable() else clean(value)
    if isinstance(value, dict | list | tuple):
        return clean(jsontext.dumps(_natural(value)).decode())
    return None if value is None else clean(as_key(value))


def _integer(value: Any) -> Any:
    if type(value) is int or value is None:
        return value
    number = int(value) if isinstance(value, bool) else parse("decimal", as_key(value))
    return int(number) if number is not None and number == int(number) else _natural(value)


def _decimal(value: Any) -> Any:
    return f"{value:f}" if type(value) is Decimal else _string(value)


def _padded(scale: int, value: Any) -> Any:
    if (
        type(value) is Decimal
        and (text := str(value))[-scale - 1 : -scale] == "."
        and "E" not in text
    ):
        return text
    if type(value) not in (int, float, Decimal) or not math.isfinite(value):
        return _decimal(value)
    whole, _, places = as_key(value).partition(".")
    return f"{whole}.{places.ljust(scale, '0')}"


def _boolean(value: Any) -> Any:
    if value is None or type(value) is bool:
        return value
    if isinstance(value, bytes):
        return any(value)
    if isinstance(value, int | float | Decimal):
        return value != 0
    return TRUTH.get(str(value).lower(), _natural(value))


def _date(zone: tzinfo, value: Any) -> Any:
    if type(value) is date:
        return value.isoformat()
    moment = parse("timestamp", value) if isinstance(value, str) else value
    if not isinstance(moment, datetime):
        return _natural(value)
    return local_time(moment, zone).date().isoformat()


def _timestamp(value: Any) -> Any:
    if type(value) is datetime and value.tzinfo is None:
        return value.isoformat()
    moment = parse("timestamp", str(value)) if type(value) in (str, date) else None
    return _natural(moment or value)


def _json(value: Any) -> Any:
    text = value if isinstance(value, str) else jsontext.dumps(_natural(value)).decode()
    try:
        return _from_json(jsontext.loads(text)) if len(text) <= MAX_JSON else clean(text)
    except jsontext.InvalidJSON:
        return clean(text)


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {clean(key): _from_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_from_json(item) for item in value]
    if isinstance(value, Decimal) and Decimal(repr(float(value))) == value:
        return float(value)
    return _natural(value)


_SHAPERS: dict[str, Callable[[Any], Any]] = {
    "string": _string,
    "integer": _integer,
    "decimal": _decimal,
    "boolean": _boolean,
    "timestamp": _timestamp,
    "json": _json,
}
