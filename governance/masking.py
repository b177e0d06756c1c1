"""Hiding recognisable secrets.

A reviewer must still see all that will run, so only a literal value is hidden: a match stops at
the first character that a shell or SQL could read as syntax, and never swallows a path.
"""

import re
from collections.abc import Iterator
from typing import Any

MARK = "‹hidden›"  # noqa: RUF001 - no shell, SQL or URL gives these quotes a meaning

_NAME = r"(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)"
_LITERAL = r"(?![/.~-])[^\s'\"`$;|&<>(){}\[\]\\*?,]+"
_SECRET_KEY = re.compile(rf"(?:{_NAME}|authorization|cookie)$", re.IGNORECASE)
_SECRET = re.compile(
    "|".join(
        [
            r"://[^\s/:@'\"]{0,200}:([^\s/@'\"`$;|&<>()\\#?]{1,500})@",
            rf"(?i:{_NAME}[\"']?(?:=|: ?| = )[\"']?|--{_NAME} [\"']?)({_LITERAL})",
            r"(?i:\b(?:bearer|authorization: ?(?:basic|token))) (\w[\w.~+/=-]{7,})",
            r"(?i:\b(?:identified by|password)) '([^\s'\"`$;|&<>()\\]+)'",
            r"\b((?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|[sr]k_(?:live|test)_|whsec_|skey_"
            r"|AIza)[\w-]{16,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,2000}\.[\w-]{8,}\.[\w-]{8,})",
        ]
    ),
    re.ASCII,
)
_SUBSTITUTION = re.compile(r"\$[({]|`")
_NOT_SYNTAX = re.compile(r"[^\n;|&<>]+")


def secret_spans(text: str, key: str = "") -> Iterator[tuple[int, int]]:
    """Where the secrets are in `text`, which is the value of an argument named `key`."""
    if _SECRET_KEY.search(key) and not _SUBSTITUTION.search(text):
        return (match.span() for match in _NOT_SYNTAX.finditer(text))
    return (match.span(match.lastindex or 0) for match in _SECRET.finditer(text))


def mask(value: Any, key: str = "") -> Any:
    """A copy of a JSON value with `MARK` in the place of each secret."""
    if isinstance(value, str):
        pieces, position = [], 0
        for start, end in secret_spans(value, key):
            pieces += [value[position:start], MARK]
            position = end
        return "".join(pieces) + value[position:]
    if isinstance(value, dict):
        return {name: mask(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask(item, key) for item in value]
    return value
