"""The type of a piece of SQL, as far as its form shows it."""

from sqlglot import exp

TEMPORAL = ("date", "timestamp")
COMPARISONS = (
    *(exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ),
    *(exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between, exp.In),
)
ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg)
CHOICES = (exp.Paren, exp.Coalesce, exp.Nullif, exp.Greatest, exp.Least, exp.Min, exp.Max)

_RESULTS: dict[str, tuple[type[exp.Expr], ...]] = {
    "string": (exp.Lower, exp.Upper, exp.Trim, exp.Substring, exp.DPipe, exp.Concat, exp.Replace),
    "decimal": (exp.Length, exp.Abs, exp.Round, exp.Floor, exp.Ceil, exp.Count, exp.Sum, exp.Avg),
    "boolean": (exp.Predicate, exp.Connector, exp.Not, exp.Boolean),
    "date": (exp.CurrentDate, exp.Date),
    "timestamp": (exp.CurrentTimestamp, exp.DateTrunc, exp.TimestampTrunc),
    "interval": (exp.Interval,),
}
_CASTS = {
    "string": exp.DataType.TEXT_TYPES,
    "decimal": exp.DataType.NUMERIC_TYPES,
    "boolean": {exp.DType.BOOLEAN},
    "date": {exp.DType.DATE},
    "timestamp": {exp.DType.TIMESTAMP, exp.DType.TIMESTAMPTZ, exp.DType.DATETIME},
}


def mark(node: exp.Expr, kind: str | None) -> exp.Expr:
    node.meta["kind"] = kind
    return node


def kind_of(node: exp.Expr) -> str | None:
    """A property type, or "interval". Any number may count as "decimal"."""
    if "kind" in node.meta:
        return node.meta["kind"]
    if isinstance(node, exp.Literal):
        return "string" if node.is_string else "decimal"
    if isinstance(node, exp.Cast):
        return next((kind for kind, types in _CASTS.items() if node.to.this in types), None)
    if isinstance(node, ARITHMETIC):
        return _of_arithmetic(node)
    if isinstance(node, exp.Case):
        return first_kind(
            [*(arm.args["true"] for arm in node.args["ifs"]), node.args.get("default")]
        )
    if isinstance(node, CHOICES):
        return first_kind(list(node.iter_expressions()))
    if isinstance(node, exp.Subquery):
        return first_kind(node.selects)
    return next((kind for kind, forms in _RESULTS.items() if isinstance(node, forms)), None)


def first_kind(nodes: list) -> str | None:
    """The kind that `nodes` share. Quoted text comes last, since it may spell a date."""
    ordered = sorted((node for node in nodes if node), key=lambda node: node.is_string)
    return next(filter(None, map(kind_of, ordered)), None)


def _of_arithmetic(node: exp.Expr) -> str:
    kinds = [kind_of(operand) for operand in node.iter_expressions()]
    if "interval" in kinds:
        is_shift = isinstance(node, exp.Add | exp.Sub) and len(set(kinds)) > 1
        return "timestamp" if is_shift else "interval"
    if "timestamp" in kinds:
        return "interval"
    return "date" if "date" in kinds and len(set(kinds)) > 1 else "decimal"
