"""Reads text as a number, a boolean or a moment where an expression uses it as one.

Left to them, databases find '9000' less than '950' and take 'true' for false, and say nothing.
"""

from collections.abc import Callable
from datetime import datetime, tzinfo

from sqlglot import exp

from ontologiq import values
from ontologiq.expressions import bottom_up
from ontologiq.kinds import ARITHMETIC, CHOICES, COMPARISONS, TEMPORAL, first_kind, kind_of
from ontologiq.model import NUMBERS
from ontologiq.rules import ACTOR, PARAMS

Reader = Callable[[exp.Expr, str], exp.Expr]

_DECLARED = "text_declared_as"
_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between)
_ON_NUMBERS = (*ARITHMETIC, exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Sum, exp.Avg)


def mark_text(node: exp.Expr, declared: str | None) -> exp.Expr:
    """Say that `node` may be text, and what type its property has; None if it is not text."""
    node.meta[_DECLARED] = "string" if declared == "json" else declared
    return node


def is_text(node: exp.Expr) -> bool:
    return _declared(node) is not None


def is_computed(node: exp.Expr) -> bool:
    """Whether its form alone shows that it is no text."""
    return not is_text(node) and kind_of(node) not in (None, "string")


def coerce(tree: exp.Expr, read: Reader, *, is_test: bool) -> exp.Expr:
    def change(node: exp.Expr) -> exp.Expr:
        for operand, kind in _uses(node):
            operand.replace(read(operand.copy(), kind))
        return node

    tree = bottom_up(tree, change)
    return exp.paren(read(tree, "boolean")) if is_test and _declared(tree) == "boolean" else tree


def ordered_numbers(tree: exp.Expr) -> list[exp.Expr]:
    """The stored numbers that `tree` tests for being greater or less than something."""
    return [
        operand
        for test in tree.find_all(*_ORDERINGS)
        if not any(other.is_string for other in test.iter_expressions())
        for operand in test.iter_expressions()
        if isinstance(operand.unnest(), (exp.Column, *CHOICES))
        and kind_of(operand) in NUMBERS
        and all(column.table not in (ACTOR, PARAMS) for column in operand.find_all(exp.Column))
    ]


def localise_moments(tree: exp.Expr, zone: tzinfo) -> None:
    """Respell quoted moments in `zone`: beside a column with no zone, their offset is dropped."""
    for test in tree.find_all(*COMPARISONS):
        operands = list(test.iter_expressions())
        if first_kind(operands) not in TEMPORAL or any(map(is_text, operands)):
            continue
        for operand in operands:
            moment = values.parse("timestamp", operand.name) if operand.is_string else None
            if isinstance(moment, datetime) and moment.tzinfo:
                operand.set("this", str(values.local_time(moment, zone)))


def _declared(node: exp.Expr) -> str | None:
    if _DECLARED in node.meta:
        return node.meta[_DECLARED]
    if isinstance(node, (*CHOICES, exp.Trim)):
        return next(filter(None, map(_declared, node.iter_expressions())), None)
    return None


def _uses(node: exp.Expr) -> list[tuple[exp.Expr, str]]:
    """The operands of `node` that are text, each with the type to read it as."""
    operands = list(node.iter_expressions())
    texts = [(operand, kind) for operand in operands if (kind := _declared(operand))]
    if not texts or isinstance(node, exp.Paren):
        return []
    if isinstance(node, (*COMPARISONS, *CHOICES)):
        others = [operand for operand in operands if not is_text(operand)]
        shared = _shared_kind(node, {kind for _, kind in texts}, others)
        return [(operand, shared) for operand, _ in texts] if shared else []
    if isinstance(node, _ON_NUMBERS):
        return [(operand, kind) for operand, kind in texts if kind != "string"]
    asks_truth = isinstance(node, exp.Is) and isinstance(node.expression, exp.Boolean)
    if asks_truth or isinstance(node, exp.Connector | exp.Not | exp.If):
        tests = [node.this] if isinstance(node, exp.If) else operands
        return [(test, "boolean") for test in tests if _declared(test) == "boolean"]
    return []


def _shared_kind(node: exp.Expr, declared: set[str], others: list[exp.Expr]) -> str | None:
    is_order = isinstance(node, _ORDERINGS)
    if declared == {"string"}:
        return "decimal" if is_order and first_kind(others) in NUMBERS else None
    kind = max(declared - {"string"})  # Of a date and a timestamp, the timestamp.
    for other in others:
        is_moment = kind in TEMPORAL and other.is_string and values.parse("timestamp", other.name)
        if kind_of(other) == "string" and not is_moment:
            return None  # As in `flag == 'Y'`, the author speaks of the text itself.
        # An attribute that names a tenant or a user must not find "007" by 7.
        if kind in NUMBERS and not is_order and _is_attribute(other):
            return None
    return kind


def _is_attribute(node: exp.Expr) -> bool:
    return isinstance(node := node.unnest(), exp.Column) and node.table == ACTOR
