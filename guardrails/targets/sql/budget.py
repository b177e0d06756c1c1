"""Keeps sqlglot's parser, which recurses and backtracks, within a cost set by the text's size.

The compiled parser recurses on the C stack, where running out ends the process, so whatever
can nest is measured on the tokens first.
"""

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError
from sqlglot.tokens import Token, TokenType

from guardrails.limits import MAX_CHAIN, MAX_JOINS, MAX_NESTING, PastLimit

# A statement needs about two nodes for each token. Backtracking can build them many times over:
# each JOIN without an ON doubles the work.
_NODES_PER_TOKEN = 4
_SPARE_NODES = 20_000
# A type's name ahead of a bracket is tried as a type and again as a call, at every level.
_WEIGHT_OF_TYPE = 6

_IF = ("IF", "if", "If", "iF")
_OPENERS = frozenset({TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE})
_CLOSERS = frozenset({TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END})
_CHAIN_ENDS = frozenset(
    {TokenType.COMMA, TokenType.AND, TokenType.OR, TokenType.WHEN, TokenType.UNION}
)


def parse_within_budget(dialect: Dialect, tokens: list[Token], text: str) -> list[exp.Expr | None]:
    parser = dialect.parser(max_nodes=_SPARE_NODES + _NODES_PER_TOKEN * len(tokens))
    if len(tokens) > 2 * MAX_NESTING // _WEIGHT_OF_TYPE:
        _measure(tokens, parser.NESTED_TYPE_TOKENS)
    try:
        return parser.parse(tokens, text)
    except ParseError as error:
        if "Maximum number of AST nodes" in str(error):
            raise PastLimit("an SQL statement is too intricate to parse") from None
        raise


def _measure(tokens: list[Token], nested_types: set[TokenType]) -> None:
    # For each open bracket: its kind, and the depth, chain and starts outside it.
    opened: list[tuple[TokenType | None, int, int, int]] = [(None, 0, 0, 0)]
    depth = chain = starts = joins = 0
    previous, word = None, ""
    for token in tokens:
        kind = token.token_type
        chain += 1
        if kind in _CHAIN_ENDS:
            chain = opened[-1][2]
            starts = opened[-1][3] if kind is TokenType.UNION else starts
        elif kind in _OPENERS or (kind is TokenType.LT and previous in nested_types):
            opened.append((kind, depth, chain, starts))
            depth += _WEIGHT_OF_TYPE if previous in nested_types else 1
        elif kind in _CLOSERS or (kind is TokenType.GT and opened[-1][0] is TokenType.LT):
            _, depth, chain, starts = opened.pop() if len(opened) > 1 else opened[0]
        elif kind is TokenType.JOIN:
            joins += 1
        elif kind is TokenType.FROM and previous is not TokenType.DISTINCT:
            starts += 1  # `FROM FROM ...` and `IF IF ...` nest with no bracket.
        if previous is TokenType.VAR and kind is not TokenType.L_PAREN and word in _IF:
            starts += 1
        if depth > MAX_NESTING or starts > 2 * MAX_NESTING:
            raise PastLimit(f"an SQL statement is nested more than {MAX_NESTING} deep")
        if chain > MAX_CHAIN or joins > MAX_JOINS:
            raise PastLimit(
                f"an SQL statement has over {MAX_JOINS} joins, or {MAX_CHAIN} words in one chain"
            )
        previous, word = kind, token.text
