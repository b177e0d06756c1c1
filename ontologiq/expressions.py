"""The expression language: SQL values, plus durations such as `90d`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise

import sqlglot
from sqlglot import Parser, TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

MAX_LENGTH = 20_000
MAX_BRACKETS = 30
MAX_TYPE_CALLS = 6
# These two also bound an expression once the properties that it names are written out in it.
MAX_DEPTH = 200
MAX_PARTS = 10_000

UNITS = {"s": "SECOND", "m": "MINUTE", "h": "HOUR", "d": "DAY", "w": "WEEK"}

_PIECES = re.compile(
    r"""'[^']*'|"[^"]*"|--[^\n]*|/\*.*?(?:\*/|$)|(?<![\w.])([0-9]+)([smhdw])\b""", re.S
)
_ALIAS = re.compile(r"\bas\s+\w+$", re.I)  # Pasted from a SELECT list, and of no meaning here.
_NOT_VALUES = (exp.Query, exp.Block, exp.Star, exp.Tuple, exp.Alias)
_VARIABLES = (exp.Placeholder, exp.Parameter, exp.SessionParameter)
_WRITES = (exp.DML, exp.DDL, exp.Command, exp.Into, exp.Lock)


class InvalidExpression(ValueError):
    pass


@dataclass(frozen=True)
class Expression:
    """`tree` is shared between everything that has this text, so copy it before changing it."""

    text: str
    tree: exp.Expr
    parts: int
    depth: int
    columns: tuple[exp.Column, ...]

    @cached_property
    def canonical(self) -> str:
        return self.tree.sql(comments=False)


@lru_cache(maxsize=4096)
def parse(text: str) -> Expression:
    if len(text) > MAX_LENGTH:
        raise InvalidExpression(f"is longer than {MAX_LENGTH:,} characters")
    if "\0" in text:
        raise InvalidExpression("holds a NUL character")
    try:
        _check_brackets(text)
        tree = sqlglot.parse_one(_spell_durations(_ALIAS.sub("", text)), into=exp.Condition)
    except RecursionError:
        raise InvalidExpression("is nested too deeply") from None
    except SqlglotError as error:
        word = (
            error.errors[0]["highlight"] if isinstance(error, ParseError) and error.errors else ""
        )
        raise InvalidExpression(
            f'does not parse near "{word}"' if word else "does not parse"
        ) from None
    if isinstance(tree.unnest(), _NOT_VALUES):
        raise InvalidExpression("is a statement or a bare subquery, not a value")
    expression = of_tree(text, tree)
    if expression.depth > MAX_DEPTH:
        raise InvalidExpression(f"is nested more than {MAX_DEPTH} deep")
    return expression


def of_column(name: str) -> Expression:
    column = exp.Column(this=exp.Identifier(this=name, quoted=True))
    return Expression(name, column, 2, 2, (column,))


def of_tree(text: str, tree: exp.Expr) -> Expression:
    parts = deepest = 0
    columns = []
    for node, depth in _with_depth(tree):
        parts += 1
        deepest = max(deepest, depth)
        if isinstance(node, exp.Column):
            columns.append(node)
        elif isinstance(node, _VARIABLES):
            raise InvalidExpression("holds a variable or a placeholder")
        elif isinstance(node, _WRITES):
            raise InvalidExpression("holds a statement that writes or locks")
    return Expression(text, tree, parts, deepest, tuple(columns))


def in_subquery(node: exp.Expr) -> bool:
    return node.find_ancestor(exp.Select) is not None


def bottom_up(node: exp.Expr, change: Callable[[exp.Expr], exp.Expr]) -> exp.Expr:
    """Apply `change` to every node, children first, in place. It may wrap the node it is given."""
    for key, child in list(node.args.items()):
        if isinstance(child, exp.Expr):
            node.set(key, bottom_up(child, change))
        elif isinstance(child, list):
            node.set(key, [bottom_up(c, change) if isinstance(c, exp.Expr) else c for c in child])
    return change(node)


def _with_depth(tree: exp.Expr) -> Iterator[tuple[exp.Expr, int]]:
    waiting = [(tree, 1)]
    while waiting:
        node, depth = waiting.pop()
        yield node, depth
        waiting += [(child, depth + 1) for child in node.iter_expressions(reverse=True)]


def _spell_durations(text: str) -> str:
    return _PIECES.sub(
        lambda piece: f"INTERVAL '{piece[1]}' {UNITS[piece[2]]}" if piece[1] else piece[0], text
    )


def _check_brackets(text: str) -> None:
    after_type: list[bool] = []  # For each open bracket.
    for before, token in pairwise([None, *sqlglot.tokenize(text)]):
        if token and token.token_type in (TokenType.R_PAREN, TokenType.R_BRACKET):
            del after_type[-1:]
        elif token and token.token_type in (TokenType.L_PAREN, TokenType.L_BRACKET):
            after_type.append(before is not None and before.token_type in Parser.TYPE_TOKENS)
            if len(after_type) > MAX_BRACKETS:
                raise InvalidExpression(f"has brackets more than {MAX_BRACKETS} deep")
            # The parser reads `date(...)` as a type and again as a call, doubling at each level.
            if sum(after_type) > MAX_TYPE_CALLS:
                raise InvalidExpression(f"nests calls like date() more than {MAX_TYPE_CALLS} deep")
