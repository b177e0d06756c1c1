"""The functions that give SQLite exact arithmetic, moments and Unicode letter case.

A moment is text in the project's zone. A span of time is a blob, so that it is never taken for
text or a number.
"""

import calendar
import re
import sqlite3
from datetime import date, datetime, timedelta, tzinfo
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import partial
from typing import Any

from ontologiq.values import local_time
from ontologiq.warehouses.portable import NUMERAL

_NUMERAL = re.compile(NUMERAL)
_EXACT = Context(prec=80)
_NUMERIC = {"+": _EXACT.add, "-": _EXACT.subtract, "*": _EXACT.multiply, "%": _EXACT.remainder}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_FIELDS = ("year", "month", "day", "hour", "minute", "second", "microsecond")
# Added to the length of a span, so that the bytes of a negative one sort rightly.
_BIAS = 10**18


def register(connection: sqlite3.Connection, zone: tzinfo) -> None:
    functions: dict[str, Any] = {
        "sk_moment": partial(_moment, zone),
        "sk_arithmetic": partial(_arithmetic, zone),
        "sk_part": partial(_part, zone),
        "sk_truncate": partial(_truncate, zone),
        "sk_span": _span,
        "sk_number": _number,
        "sk_whole": _whole,
        "sk_lower": lambda text: text.lower() if isinstance(text, str) else text,
        "sk_upper": lambda text: text.upper() if isinstance(text, str) else text,
    }
    for name, function in functions.items():
        connection.create_function(name, -1, function, deterministic=True)


def _parse(zone: tzinfo, value: Any) -> datetime | None:
    try:
        return local_time(datetime.fromisoformat(value), zone)
    except (TypeError, ValueError):
        return None


def _number(value: Any) -> int | float | None:
    if isinstance(value, str):
        return _storable(Decimal(value)) if _NUMERAL.match(value) else None
    return None if isinstance(value, bytes) else value


def _whole(value: Any) -> Any:
    if isinstance(value, float) and abs(value) < 2**53:
        return int(Decimal(repr(value)).to_integral_value(ROUND_HALF_UP))
    return value


def _storable(number: Decimal) -> int | float:
    return int(number) if abs(number) < 2**63 and number == int(number) else float(number)


def _moment(zone: tzinfo, value: Any, utc: str = "") -> str | None:
    moment = _parse(zone, f"{value}Z" if utc else value)
    return str(moment) if moment else None


def _pack(delta: timedelta, months: int = 0) -> bytes:
    microseconds = delta // timedelta(microseconds=1) + months * 30 * 86400 * 10**6
    return b"%019d %d" % (microseconds + _BIAS, months)


def _unpack(span: bytes) -> tuple[timedelta, int]:
    microseconds, months = map(int, span.split())
    return timedelta(microseconds=microseconds - _BIAS, days=-30 * months), months


def _span(amount: Any, unit: str) -> bytes | None:
    unit = unit.lower().removesuffix("s")
    if amount is None:
        return None
    if unit in _MONTHS:
        return _pack(timedelta(), int(amount) * _MONTHS[unit])
    return _pack(timedelta(seconds=float(amount) * _SECONDS[unit]))


def _arithmetic(zone: tzinfo, operators: str, *operands: Any) -> Any:
    if None in operands:
        return None
    total, *rest = map(_operand, operands)
    for symbol, operand in zip(operators, rest, strict=True):
        if type(total) is Decimal and type(operand) is Decimal:
            total = _NUMERIC[symbol](total, operand)
        elif (total := _with_time(zone, symbol, total, operand)) is None:
            return None
    return _storable(total) if type(total) is Decimal else total


def _operand(value: Any) -> Any:
    try:
        return value if isinstance(value, bytes) else Decimal(str(value))
    except ArithmeticError:
        return value


def _with_time(zone: tzinfo, symbol: str, left: Any, right: Any) -> Any:
    if symbol != "-" and (isinstance(right, str) or isinstance(left, Decimal)):
        left, right = right, left
    sign = -1 if symbol == "-" else 1
    if isinstance(left, bytes):
        delta, months = _unpack(left)
        if symbol == "*":
            return _pack(delta * float(right), int(months * right))
        other, other_months = _unpack(right)
        return _pack(delta + sign * other, months + sign * other_months)
    if symbol not in "+-" or not (start := _parse(zone, left)):
        return None
    if isinstance(right, Decimal):
        return str(start.date() + timedelta(days=sign * int(right)))
    if isinstance(right, bytes):
        delta, months = _unpack(right)
        return str(_add_months(start, sign * months) + sign * delta)
    if not (end := _parse(zone, right)):
        return None
    both_dates = len(left) == len(right) == len(date.min.isoformat())
    return Decimal((start - end).days) if both_dates else _pack(start - end)


def _add_months(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


def _part(zone: tzinfo, unit: str, value: Any) -> int | None:
    if not (moment := _parse(zone, value)):
        return None
    unit = unit.lower()
    if unit == "dayofweek":
        return moment.isoweekday() % 7 + 1
    return (moment.month + 2) // 3 if unit == "quarter" else getattr(moment, unit)


def _truncate(zone: tzinfo, unit: str, value: Any) -> str | None:
    if not (moment := _parse(zone, value)):
        return None
    unit = unit.lower()
    if unit == "week":
        moment, unit = moment - timedelta(days=moment.weekday()), "day"
    elif unit == "quarter":
        moment, unit = _add_months(moment, -((moment.month - 1) % 3)), "month"
    finer = _FIELDS[_FIELDS.index(unit) + 1 :]
    floor: dict[str, Any] = {name: getattr(datetime.min, name) for name in finer}
    return str(moment.replace(**floor))
