"""Refuses, before sqlglot's recursive parser sees it, a statement that is nested too deeply."""

from sqlglot.tokens import Token, TokenType

from guardrails.limits import MAX_NESTING, PastLimit

_STEP = {
    **dict.fromkeys((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE), 1),
    **dict.fromkeys((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END), -1),
}


def check_nesting(tokens: list[Token]) -> None:
    depth = 0
    for token in tokens if len(tokens) > MAX_NESTING else ():
        if step := _STEP.get(token.token_type):
            depth = max(0, depth + step)
            if depth > MAX_NESTING:
                raise PastLimit(f"an SQL statement is nested more than {MAX_NESTING} deep")
