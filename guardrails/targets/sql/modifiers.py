"""Words that change how a statement runs but not what it touches.

sqlglot takes many of them for a name, and the real name for its alias: in `UPDATE IGNORE ledger`
it finds a table called `ignore`. So they are dropped before it parses.
"""

import re
from itertools import islice, pairwise

from sqlglot.tokens import Token, TokenType

from guardrails.wordlists import word_set

_VERBS = word_set("SELECT INSERT UPDATE DELETE REPLACE DISTINCT ALL")
_AFTER_A_VERB = word_set(
    "LOW_PRIORITY HIGH_PRIORITY DELAYED QUICK IGNORE DISTINCTROW UNIQUE STRAIGHT_JOIN SQL_CACHE "
    "SQL_NO_CACHE SQL_CALC_FOUND_ROWS SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT"
)
_BEFORE_A_NAME = word_set("BINARY PRIOR CONNECT_BY_ROOT")
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
_AHEAD_OF_A_NAME = word_set("SELECT , DISTINCT")
_MAX_PHRASES = 8
_PHRASE = re.compile(
    r"(?:\b(?:INSERT|UPDATE|DELETE|MERGE) (?=TOP)| (?=ON COMMIT))"
    r"(TOP \( (?:\d+|@ \w+) \) (?:PERCENT )?|ON COMMIT (?:DROP|(?:DELETE|PRESERVE) ROWS) )"
)

may_hold_modifiers = re.compile(
    "PRIOR|DELAYED|QUICK|IGNORE|DISTINCTROW|UNIQUE|STRAIGHT_JOIN|SQL_|BINARY|_ROOT|ONLY"
    r"|TOP\b|ON\s+COMMIT"
).search


def word_of(token: Token) -> str:
    """The keyword that a token may be; nothing for a string or a quoted name."""
    return (
        "" if token.token_type in (TokenType.STRING, TokenType.IDENTIFIER) else token.text.upper()
    )


def _without_phrases(tokens: list[Token]) -> list[Token]:
    words = " ".join(word_of(token).replace(" ", "_") for token in tokens)
    for found in reversed(list(islice(_PHRASE.finditer(words), _MAX_PHRASES))):
        first = words.count(" ", 0, found.start(1))
        tokens = tokens[:first] + tokens[first + found[1].count(" ") :]
    return tokens


def without_modifiers(tokens: list[Token]) -> list[Token]:
    tokens = _without_phrases(tokens)
    kept = tokens[:1]
    for token, following in pairwise(tokens[1:]):
        word, before = word_of(token), word_of(kept[-1])
        is_name = word_of(following) in (",", "SET", "AS", ".", "FROM") and before != "DELETE"
        is_modifier = (
            (word in _AFTER_A_VERB and before in _VERBS and not is_name)
            or (
                word in _BEFORE_A_NAME
                and before in _AHEAD_OF_A_NAME
                and following.token_type in _NAMES
            )
            or (word == "ONLY" and following.token_type is TokenType.L_PAREN)
        )
        if not is_modifier:
            kept.append(token)
    return kept + tokens[1:][-1:]
