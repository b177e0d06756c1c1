"""Showing text that an agent wrote: escaped, with nothing dropped and nothing disguised."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Set
from functools import lru_cache
from html import escape
from itertools import pairwise

from django.utils.safestring import SafeString

from governance.masking import MARK, Span, secret_spans
from secondkey_common import jsontext

# Past this many in one text, odd characters are spelt out in plain text, which keeps a page of
# megabytes of them to a size that a browser can draw.
MAX_LABELS = 2000

_SECRET = f'<span class="sk-secret" title="A secret, hidden from view">{MARK}</span>'
_UNUSUAL = re.compile(
    rf"(?P<stored>{MARK})|(?P<padding>[ \t\n]{{60,}}+|\n(?:[ \t]*+\n){{4,}}+)|(?P<newline>\n)"
    r"|(?P<word>(?<![A-Za-z])[A-Za-z]*+"
    rf"(?:[^\t\n -~{MARK[0]}][A-Za-z]*+|(?!{MARK}){MARK[0]})++(?: [\u0590-\u08ff]++)*+)"
    rf"|(?P<quote>(?!{MARK}){MARK[0]})"
)
_REPEATS = re.compile(r"[ -~]+|(.)\1*", re.DOTALL)
_LATIN = re.compile("[A-Za-z]")
_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
# Letters and marks by category, yet they draw nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc"
    "\U0001d159\U000e0100-\U000e01ef]"
)
_TYPOGRAPHY = frozenset("\u2018\u2019\u201c\u201d\u2013\u2014\u2026")


def as_text(value: object) -> str:
    if isinstance(value, dict | list | bool) or value is None:
        return jsontext.dumps(value).decode()
    return str(value)


def visible(
    value: object,
    key: str = "",
    *,
    marked: Iterable[Span] = (),
    keep: Set[str] = frozenset(),
    prose: bool = False,
) -> SafeString:
    """A JSON value as HTML. `key` and `keep` are as for `secret_spans`;

    `marked` parts are highlighted. In `prose`, curly quotes and dashes pass as they are.
    """
    # Only text can be a secret: a number or a switch decides what the call does.
    text, key = as_text(value), key if isinstance(value, str) else ""
    marks = _merged(marked, len(text))
    edges = [edge for span in marks for edge in span]
    secrets = {
        start: end
        for start, end in secret_spans(text, key, keep)
        if not _singled_out(start, end, edges)
    }
    cuts = sorted({0, len(text), *edges, *secrets, *secrets.values()})
    writer, html = _Writer(prose), []
    for start, end in pairwise(cuts):
        piece = _SECRET if start in secrets else writer.write(text[start:end])
        in_mark = bisect_left(edges, start + 1) % 2
        html.append(f"<mark>{piece}</mark>" if in_mark else piece)
    shown = "".join(html).replace("</mark><mark>", "")
    return SafeString(f'<bdi dir="ltr" class="sk-text">{shown}</bdi>')


def _merged(spans: Iterable[Span], length: int) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted((max(start, 0), min(end, length)) for start, end in spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        elif start < end:
            merged.append((start, end))
    return merged


def _singled_out(start: int, end: int, edges: list[int]) -> bool:
    """Whether a mark begins in this value or ends inside it, so the value is what was marked."""
    first = bisect_left(edges, start + 1)
    begins_here = first % 2 == 1 and edges[first - 1] == start and edges[first] <= end
    return begins_here or (first < len(edges) and edges[first] < end)


@lru_cache(maxsize=8192)
def _is_hidden(character: str) -> bool:
    unseen = unicodedata.category(character)[0] in "CZ" and character != " "
    return unseen or bool(_BLANK.match(character))


@lru_cache(maxsize=8192)
def _imitates(character: str) -> bool:
    """Whether it can pass for something on a US keyboard, by Unicode's own tables."""
    # Its table takes a tenth of a second to read, and every process imports this module.
    from confusable_homoglyphs import confusables

    if character.isascii():
        return False
    found = confusables.is_confusable(character, greedy=True) or []
    twins = [twin["c"] for entry in found for twin in entry["homoglyphs"]]
    return any(twin.isascii() for twin in (*twins, unicodedata.normalize("NFKC", character)))


class _Writer:
    def __init__(self, prose: bool) -> None:
        self.spared = _TYPOGRAPHY if prose else frozenset()
        self.labels = 0

    def write(self, text: str) -> str:
        return _UNUSUAL.sub(self._unusual, escape(text))

    def _label(self, kind: str, title: str, words: str) -> str:
        self.labels += 1
        if self.labels > MAX_LABELS:
            return f"⟦{words}⟧"
        return f'<span class="sk-{kind}" title="{title}">{words}</span>'

    def _unusual(self, match: re.Match[str]) -> str:
        found = match[0]
        if match.lastgroup == "stored":
            return found
        if match.lastgroup == "newline":
            self.labels += 1
            return '<span class="sk-break"></span>\n' if self.labels <= MAX_LABELS else "\n"
        if match.lastgroup == "padding":
            counts = {"line breaks": "\n", "spaces": " ", "tabs": "\t"}
            said = [f"{found.count(c):,} {name}" for name, c in counts.items() if c in found]
            label = self._label("odd", "Blank space, shortened here", ", ".join(said))
            return label + "\n" * ("\n" in found)
        word = "".join(self._word(found))
        # Or its letters would reorder the digits and punctuation around them.
        return f"<bdi>{word}</bdi>" if _RIGHT_TO_LEFT.search(found) else word

    def _word(self, word: str) -> Iterator[str]:
        # A word that is plainly in another script deceives nobody.
        foreign = not _LATIN.search(word) and any(
            character.isalpha() and not _imitates(character) and not _is_hidden(character)
            for character in set(word)
        )
        for run in _REPEATS.finditer(word):
            character = run[1]
            if character is None or character in self.spared:
                yield run[0]
            elif _is_hidden(character) or (not foreign and unicodedata.combining(character)):
                times = f" x{len(run[0]):,}" if len(run[0]) > 1 else ""
                yield self._label("odd", _name(character), _code(character) + times)
            elif _imitates(character) and not (foreign and character.isalpha()):
                yield run[0] + self._label("twin", _name(character), _code(character))
            else:
                yield run[0]


def _code(character: str) -> str:
    return f"U+{ord(character):04X}"


def _name(character: str) -> str:
    return unicodedata.name(character, "control character").capitalize()
