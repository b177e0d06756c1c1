"""Rewrites that more than one database needs."""

from sqlglot import exp

from ontologiq.kinds import kind_of, mark

# With no backslash, so that they mean the same to every database and its quoting.
NUMERAL = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,2})? *$"
ISO_DATE = "^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])"

_ORDERINGS = (exp.LT, exp.LTE, exp.GT, exp.GTE, exp.EQ, exp.NEQ)


def without_time_difference(node: exp.Expr) -> exp.Expr:
    """`a - b > 2d` becomes `a > b + 2d`."""
    if not isinstance(node, _ORDERINGS):
        return node
    for side, other in (("this", "expression"), ("expression", "this")):
        difference, span = node.args[side].unnest(), node.args[other].unnest()
        if isinstance(difference, exp.Sub) and isinstance(span, exp.Interval):
            node.set(side, difference.this)
            node.set(other, mark(exp.Add(this=difference.expression, expression=span), "timestamp"))
            break
    return node


def is_between_moments(node: exp.Expr) -> bool:
    return isinstance(node, exp.Sub) and kind_of(node.expression) in ("date", "timestamp")


def counts_days(node: exp.Expr) -> bool:
    """`datediff(a, b)` counts the midnights between them, where sqlglot may round the hours."""
    return isinstance(node, exp.DateDiff) and node.text("unit").upper() in ("", "DAY")


def weekday_from_one(node: exp.Expr) -> exp.Expr:
    """`dayofweek` counts Sunday as 1. Left to sqlglot, that depends on its version."""
    if not isinstance(node, exp.DayOfWeek):
        return node
    return exp.paren(exp.Extract(this=exp.var("DOW"), expression=node.this) + 1)


def call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=list(arguments))
