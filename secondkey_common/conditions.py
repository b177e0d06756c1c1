"""SQL-style conditions on plain values, in three-valued logic and exact arithmetic.

A name that is missing is NULL. A value of the wrong type is not converted: whatever is
computed from it is unknown, and `IS NULL` and `coalesce` do not hide that.
"""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from decimal import Context, Decimal, DivisionByZero, InvalidOperation, Overflow
from fnmatch import fnmatchcase
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError

MAX_LENGTH = 100_000
MAX_DEPTH = 100

Values = Mapping[str, Any]
Term = Callable[[Values], Any]

_MISTYPED = object()
# Wide enough that sums and products of any numbers that JSON carries here keep every digit.
_EXACT = Context(prec=2000, traps=[InvalidOperation, DivisionByZero, Overflow])
_LIKE_TO_GLOB = {"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}

_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    exp.EQ: operator.eq,
    exp.NEQ: operator.ne,
    exp.GT: operator.gt,
    exp.GTE: operator.ge,
    exp.LT: operator.lt,
    exp.LTE: operator.le,
}
# Each function, with the type that all of its operands must have.
_FUNCTIONS: dict[type, tuple[type, Callable[..., Any]]] = {
    exp.Add: (Decimal, _EXACT.add),
    exp.Sub: (Decimal, _EXACT.subtract),
    exp.Mul: (Decimal, _EXACT.multiply),
    exp.Div: (Decimal, _EXACT.divide),
    exp.Mod: (Decimal, _EXACT.remainder),
    exp.Neg: (Decimal, Decimal.copy_negate),
    exp.Abs: (Decimal, Decimal.copy_abs),
    exp.Lower: (str, str.lower),
    exp.Upper: (str, str.upper),
    exp.Length: (str, lambda text: Decimal(len(text))),
    exp.Not: (bool, operator.not_),
    exp.Like: (str, lambda text, pattern: _like(text, pattern)),
    exp.ILike: (str, lambda text, pattern: _like(text.lower(), pattern.lower())),
}
_NOT_CONDITIONS = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Abs, exp.Literal)


class Condition:
    """Built from text or a sqlglot tree; raises `ValueError` for what it cannot evaluate."""

    def __init__(self, source: str | exp.Expr) -> None:
        tree = _parse(source) if isinstance(source, str) else source
        if isinstance(tree.unnest(), (*_NOT_CONDITIONS, exp.Lower, exp.Upper, exp.Length)):
            raise ValueError(f"{tree.sql()} is a value, not a condition; compare it with something")
        self._term = _compile(tree, 0)
        self.names = frozenset(".".join(_path(column)) for column in tree.find_all(exp.Column))

    def evaluate(self, values: Values) -> bool | None:
        """True, False, or None where the values do not settle it."""
        return _truth(self._term(values))


def _parse(text: str) -> exp.Expr:
    if len(text) > MAX_LENGTH:
        raise ValueError(f"the condition is longer than {MAX_LENGTH:,} characters")
    try:
        trees = sqlglot.parse(text)
    except ParseError as error:
        near = error.errors[0]["highlight"] if error.errors else text
        raise ValueError(f"the condition does not parse near {near!r}") from None
    except SqlglotError:
        raise ValueError("the condition has an unclosed quote or comment") from None
    except RecursionError:
        raise ValueError("the condition is nested too deeply") from None
    if len(trees) != 1 or trees[0] is None:
        raise ValueError("expected exactly one condition")
    return trees[0]


def _compile(node: exp.Expr, depth: int) -> Term:
    if depth > MAX_DEPTH:
        raise ValueError(f"the condition is nested more than {MAX_DEPTH} deep")
    term = _positive(node, lambda child: _compile(child, depth + 1))
    return _apply(bool, operator.not_, [term]) if node.args.get("negate") else term


def _positive(node: exp.Expr, build: Callable[[exp.Expr], Term]) -> Term:
    kind = type(node)
    if kind in _FUNCTIONS:
        return _apply(*_FUNCTIONS[kind], [build(child) for child in node.iter_expressions()])
    if kind in _COMPARISONS:
        return _comparison(_COMPARISONS[kind], build(node.this), build(node.expression))
    match node:
        case exp.Paren():
            return build(node.this)
        case exp.Column() if not node.is_star:
            path = _path(node)
            return lambda values: _look_up(values, path)
        case exp.Literal() | exp.Boolean() | exp.Null():
            constant = Decimal(node.name) if node.is_number else node.to_py()
            return lambda values: constant
        case exp.And() | exp.Or():
            return _junction(kind is exp.Or, [build(part) for part in node.flatten()])
        case exp.In() if node.expressions:
            subject = build(node.this)
            tests = [_comparison(operator.eq, subject, build(item)) for item in node.expressions]
            return _junction(True, tests)
        case exp.Between() if not node.args.get("symmetric"):
            subject = build(node.this)
            low = _comparison(operator.ge, subject, build(node.args["low"]))
            high = _comparison(operator.le, subject, build(node.args["high"]))
            return _junction(False, [low, high])
        case exp.Is() if isinstance(node.expression, exp.Null | exp.Boolean):
            subject, wanted = build(node.this), node.expression.to_py()
            return lambda values: _is(subject(values), wanted)
        case exp.Coalesce():
            terms = [build(child) for child in node.iter_expressions()]
            return lambda values: _first_present(term(values) for term in terms)
    raise ValueError(f"{node.sql()[:80]} is not supported in a condition")


def _path(column: exp.Column) -> tuple[str, ...]:
    return tuple(part.name for part in column.parts)


def _look_up(values: Values, path: tuple[str, ...]) -> Any:
    value: Any = values
    if len(path) > 1 and (dotted := ".".join(path)) in values:
        path = (dotted,)
    for key in path:
        if not isinstance(value, Mapping):
            return None if value is None else _MISTYPED
        value = value.get(key)
    if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
        return value
    number = Decimal(repr(value) if isinstance(value, float) else value)
    return number if number.is_finite() else _MISTYPED


def _apply(wanted: type, function: Callable[..., Any], terms: list[Term]) -> Term:
    def term(values: Values) -> Any:
        operands = [each(values) for each in terms]
        if any(not isinstance(operand, wanted) and operand is not None for operand in operands):
            return _MISTYPED
        try:
            return None if None in operands else function(*operands)
        except ArithmeticError:
            return _MISTYPED

    return term


def _comparison(compare: Callable[[Any, Any], bool], left: Term, right: Term) -> Term:
    def term(values: Values) -> Any:
        first, second = left(values), right(values)
        if first is _MISTYPED or second is _MISTYPED:
            return _MISTYPED
        if first is None or second is None:
            return None
        if type(first) is type(second) and isinstance(first, Decimal | str | bool | date):
            naive = {getattr(value, "tzinfo", None) is None for value in (first, second)}
            if len(naive) == 1:
                return compare(first, second)
        return _MISTYPED

    return term


def _junction(decisive: bool, terms: list[Term]) -> Term:
    """OR where one true part decides, AND where one false part does."""

    def term(values: Values) -> Any:
        result: Any = not decisive
        for each in terms:
            value = each(values)
            if value is decisive:
                return decisive
            if not isinstance(value, bool) and result is not _MISTYPED:
                result = None if value is None else _MISTYPED
        return result

    return term


def _is(value: Any, wanted: bool | None) -> Any:
    comparable = wanted is None or value is None or isinstance(value, bool)
    return value is wanted if comparable and value is not _MISTYPED else _MISTYPED


def _first_present(values: Iterable[Any]) -> Any:
    return next((value for value in values if value is not None), None)


def _like(text: str, pattern: str) -> bool:
    # fnmatch's translation does not backtrack, whatever the pattern.
    return fnmatchcase(text, re.sub(r"[%_*?[]", lambda found: _LIKE_TO_GLOB[found[0]], pattern))


def _truth(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None
