"""Brace expansion, on text whose unquoted `{`, `,` and `}` have been replaced by marks."""

import re

from guardrails.limits import MAX_CODE, MAX_EXPANSION, MAX_NESTING, MAX_RANGE, PastLimit
from guardrails.targets.model import STAR, mark_wildcards

OPEN, COMMA, CLOSE = "\x04", "\x05", "\x06"
_RANGE = re.compile(
    r"(?:(-?\d{1,18})\.\.(-?\d{1,18})|([a-zA-Z])\.\.([a-zA-Z]))(?:\.\.-?(\d{1,9}))?"
)
_LISTED_RANGE = 32  # A longer range of numbers is followed as one wildcard.


def expand_glob(glob: str) -> list[str]:
    return expand(marked(mark_wildcards(glob)))


def marked(text: str) -> str:
    return text.replace("{", OPEN).replace(",", COMMA).replace("}", CLOSE)


def unmarked(text: str) -> str:
    return text.replace(OPEN, "{").replace(COMMA, ",").replace(CLOSE, "}")


def expand(text: str) -> list[str]:
    # One entry for each brace that is still open: what precedes it, and its finished choices.
    opened: list[tuple[list[str], list[list[str]]]] = []
    words = [""]
    combinations = 1  # Of the ranges so far, which may each have been cut down to a wildcard.
    for piece in re.split(f"([{OPEN}-{CLOSE}])", text):
        if piece == OPEN:
            if len(opened) > MAX_NESTING:
                raise PastLimit(f"braces are nested more than {MAX_NESTING} deep")
            opened.append((words, []))
            words = [""]
        elif piece == COMMA and opened:
            opened[-1][1].append(words)
            words = [""]
        elif piece == CLOSE and opened:
            before, choices = opened.pop()
            inner = [word for choice in (*choices, words) for word in choice]
            if not choices:
                inner, size = _single_choice(inner)
                combinations *= size
            if combinations > MAX_RANGE:
                raise PastLimit(f"ranges in braces have more than {MAX_RANGE:,} values")
            words = _product(before, inner)
        elif piece:
            words = _product(words, [piece])
    while opened:  # A brace that never closes is text.
        before, choices = opened.pop()
        for choice in reversed(choices):
            words = _product(_product(choice, [","]), words)
        words = _product(_product(before, ["{"]), words)
    return [unmarked(word) for word in words]


def _product(heads: list[str], tails: list[str]) -> list[str]:
    count = len(heads) * len(tails)
    if count > MAX_EXPANSION or count * (len(heads[0]) + len(tails[0])) > 4 * MAX_CODE:
        raise PastLimit(f"braces expand to more than {MAX_EXPANSION:,} words, or to too much text")
    return [head + tail for head in heads for tail in tails]


def _single_choice(words: list[str]) -> tuple[list[str], int]:
    """What braces with no comma stand for, and the size of their range if they hold one."""
    found = _RANGE.fullmatch(words[0]) if len(words) == 1 else None
    if not found:
        return ["{" + word + "}" for word in words], 1
    first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    direction = 1 if last >= first else -1
    values = range(first, last + direction, direction * (int(found[5] or 1) or 1))
    if not found[1]:
        return [chr(value) for value in values], len(values)
    width = max(len(end) if re.match(r"-?0\d", end) else 0 for end in (found[1], found[2]))
    if len(values) > _LISTED_RANGE:
        return [STAR], len(values)
    return [str(value).zfill(width) for value in values], len(values)
