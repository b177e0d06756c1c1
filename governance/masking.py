"""Hiding recognisable secrets.

A reviewer must still see all that will run, and an agent writes the text. So only a literal value
is hidden: a match stops at the first character that a shell or SQL could read as syntax, and where
a value could be a command, a path, a host or a column, only its random-looking pieces go.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Set
from functools import cached_property, lru_cache
from typing import Any

MARK = "‹hidden›"  # noqa: RUF001 - no shell, SQL or URL gives these quotes a meaning

Span = tuple[int, int]

_NAME = r"(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)"
_CHARACTER = r"[\w!#%+./:=@^~-]"
_QUOTE = r"(?:\\?[\"'])?"
_VENDORS = (
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxa-", "xoxb-", "xoxp-"),
    *("sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "skey_", "AIza"),
)
# How a match can begin, in lower case. Finding these is many times faster than the pattern.
_STARTS = (
    *(b"://", b"-u", b"private", b"pass", b"secret", b"token", b"api", b"access", b"bearer"),
    *(b"authorization", b"identified", b"gh", b"github_", b"glpat-", b"xox", b"sk", b"rk_"),
    *(b"whsec_", b"aiza", b"akia", b"asia", b"eyj"),
)
_ANY_START = re.compile(b"|".join(_STARTS))
_SECRET = re.compile(
    "|".join(
        [
            r"://[^\s/:@'\"]{0,200}+:(?=[^\s/'\"#?\\]{1,500}@)"
            r"(?P<login>[\w!%+.:=@^~-]{1,500}(?=@)|[\w!%+.:=^~-]++)",
            r"(?:(?<!\S)-u|(?<=-)-user)[ =][\"']?[\w.@-]{1,100}+:(?!\d+\b)(?P<user>[\w!%+=^~-]++)",
            r"PRIVATE KEY-----(?P<block>(?:(?:\r?\n|\\n)[A-Za-z0-9+/=]{16,}+)++)",
            rf"(?i:{_NAME}{_QUOTE}[=:]{_QUOTE}|authorization: ?(?:basic|bearer|token) )"
            rf"(?P<joined>{_CHARACTER}++)",
            rf"(?i:{_NAME}{_QUOTE}(?:: | = ){_QUOTE}|(?<=--){_NAME} {_QUOTE}"
            r"|\b(?:identified by|password) '"
            rf"|\bbearer (?=\S{{8}}))(?P<apart>{_CHARACTER}++)",
            rf"(?<![\w-])(?P<vendor>(?:{'|'.join(_VENDORS)})[\w-]{{16,}}+|A[KS]IA[A-Z0-9]{{16}}\b"
            r"|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]{8,}+)",
        ]
    )
)
_SECRET_KEY = re.compile(rf"(?:{_NAME}|authorization|cookie)\Z", re.IGNORECASE)
_SWITCHES = frozenset({"true", "false", "yes", "no", "on", "off", "null", "none", "all"})
_LITERALS = re.compile(rf"{_CHARACTER}++(?: {_CHARACTER}++)*+")
_PIECES = re.compile(r"[^\s/@:\\]+")
_WORDS = re.compile(r"[^\s/@:=.,]+")
_IN_CURL = re.compile(r"\bcurl [^;&|]*+\Z")
_UNBROKEN = re.compile(r"[A-Za-z0-9]{12}")
_GOES_ON_AS_A_NAME = re.compile(r"\.\w")

_HOST = r"\.[a-z]{2,24}+\.?(?![\w.+=-])|\d\.\d{1,3}\.\d{1,3}\.\d|::"
_IS_HOST = re.compile(_HOST, re.IGNORECASE)
_NAMES_A_THING = re.compile(rf"/|(?<!\S)[-.~]|{_HOST}", re.IGNORECASE)
_LOOKS_LIKE_CODE = re.compile(r"\$[({]|`|[;|&<>] | [;|&<>]|\n.")

_RUNNER = re.compile(
    r"\b(?:sudo|doas|su|env|exec|xargs|nohup|nice|time|timeout|watch|find|flock|chroot"
    r"|strace|ssh|rm|mv|cp)\s"
)
_SQL = re.compile(r"\b(?:select|update|delete|where|having)\s", re.IGNORECASE)
_CLIENT = re.compile(r"\b(?:ssh|scp|sftp|rsync|mosh|curl|wget|https?|git|ftp)\s")
_SETTING = re.compile(r"(?:(?:--|[?&])[\w-]*|PGPASSWORD)=\Z")
_EXPANDED = re.compile(rf"\$\{{?\w{{0,100}}{_NAME}|\$\{{!|\balias\s", re.IGNORECASE)
_PRINTED = re.compile(r"\b(?:echo|printf|eval|(?:ba|da|z)?sh -c)\s[^;&|\n]*+|<<<[^;&|\n]*+")
_RUNS_TEXT = re.compile(
    r"\beval\s|\| *+(?:sudo )?[\w/]{0,20}?\b(?:(?:ba|da|z)?sh|python3?|perl|node|xargs)\b"
    r"|(?:\A|[;&|\n]|sh -c) *+\"?(?:\$\(|`)"
)
# The engine's own messages quote a command in backticks, after this word.
_SUBSTITUTES = re.compile(r"(?:\$\(|(?<!Running )`) *+(?:echo|printf)\s")


class _Surroundings:
    """What the rest of a text could do with a value in it. Each is worked out at most once."""

    def __init__(self, text: str) -> None:
        self.text = text

    @cached_property
    def has_runner(self) -> bool:
        return bool(_RUNNER.search(self.text))

    @cached_property
    def connects(self) -> bool:
        return bool(_CLIENT.search(self.text))

    @cached_property
    def sql_from(self) -> int:
        found = _SQL.search(self.text)
        return found.start() if found else len(self.text)

    def is_sql(self, position: int) -> bool:
        return position > self.sql_from and not self.is_setting(position)

    def is_setting(self, position: int) -> bool:
        return bool(_SETTING.search(self.text, max(position - 40, 0), position))

    @cached_property
    def reuses_values(self) -> bool:
        return bool(_EXPANDED.search(self.text) or _SUBSTITUTES.search(self.text))

    @cached_property
    def code(self) -> list[Span]:
        """Where literal text is printed for something to run. Any of it may be encoded code."""
        if not _RUNS_TEXT.search(self.text):
            return []
        printed = [match.span() for match in _PRINTED.finditer(self.text)]
        if any(_EXPANDED.search(self.text, *span) for span in printed):
            return [(0, len(self.text))]
        return printed

    def is_code(self, position: int) -> bool:
        after = bisect_right(self.code, position, key=lambda span: span[0])
        return bool(after) and position < self.code[after - 1][1]

    def could_use(self, form: str, start: int, value: str) -> bool:
        """Whether `value` could be read here as a command, an operand or a column."""
        quoted = self.text[start - 1] in "'\""
        return (
            self.reuses_values
            or (not quoted and form != "user" and value.isidentifier() and self.is_sql(start))
            or (form == "apart" and self.has_runner)
            or (form == "apart" and not quoted and len(value) < 6)
        )


def _is_random(piece: str) -> bool:
    capitals = sum(map(str.isupper, piece))
    mixed = 1 < capitals < sum(map(str.isalpha, piece))
    if any(map(str.isdigit, piece)):
        random = len(piece) >= 20 or (len(piece) >= 7 and capitals > 1)
    else:
        random = len(piece) >= 12 and mixed and capitals > 3
    return random and piece[0] not in "-.~" and not _IS_HOST.search(piece)


def _random_pieces(text: str, start: int, end: int) -> Iterator[Span]:
    return (piece.span() for piece in _PIECES.finditer(text, start, end) if _is_random(piece[0]))


def _matches(text: str) -> Iterator[re.Match[str]]:
    # One byte for each character, so that positions carry over.
    lowered, position = text.encode("ascii", "replace").lower(), 0
    while start := _ANY_START.search(lowered, position):
        match = _SECRET.match(text, start.start())
        position = match.end() if match else start.start() + 1
        if match:
            yield match


def _in_text(text: str) -> Iterator[Span]:
    around = _Surroundings(text)
    for match in _matches(text):
        form = match.lastgroup or ""
        value, (start, end) = match[form], match.span(form)
        if value.lower() in _SWITCHES or around.is_code(start):
            continue
        if form == "user" and not _IN_CURL.search(text, max(start - 300, 0), start):
            continue
        may_end_in_host = form in ("joined", "apart") and "@" in value
        if may_end_in_host and around.connects and not around.is_setting(start):
            value = value.rpartition("@")[0]
            end = start + len(value)
        if not value:
            continue
        if form == "login":
            yield start, end
        elif form == "vendor":
            if _UNBROKEN.search(value) and not _GOES_ON_AS_A_NAME.match(text, end):
                yield start, end
        elif (
            form == "block" or _NAMES_A_THING.search(value) or around.could_use(form, start, value)
        ):
            yield from _random_pieces(text, start, end)
        else:
            yield start, end


def _in_secret_argument(text: str) -> Iterator[Span]:
    if "://" in text or text.lower() in _SWITCHES or _RUNS_TEXT.search(text):
        return _in_text(text)
    runs = (run.span() for run in _LITERALS.finditer(text))
    if _LOOKS_LIKE_CODE.search(text) or _NAMES_A_THING.search(text):
        return (span for run in runs for span in _random_pieces(text, *run))
    return runs


@lru_cache(maxsize=1024)
def _names_a_secret(ending: str) -> bool:
    return bool(_SECRET_KEY.search(ending))


def words_in(text: str) -> set[str]:
    return set(_WORDS.findall(text.lower()))


def secret_spans(text: str, key: str = "", keep: Set[str] = frozenset()) -> Iterator[Span]:
    """Where the secrets are in `text`, which is the value of an argument named `key`.

    A value stays in view if it holds one of the words in `keep`, as `words_in` gives them.
    """
    spans = _in_secret_argument(text) if key and _names_a_secret(key[-16:]) else _in_text(text)
    if not keep:
        return spans
    return ((start, end) for start, end in spans if keep.isdisjoint(words_in(text[start:end])))


def mask(value: Any, key: str = "") -> Any:
    """A copy of a JSON value with `MARK` in the place of each secret."""
    if isinstance(value, str):
        pieces, position = [], 0
        for start, end in secret_spans(value, key):
            pieces += [value[position:start], MARK]
            position = end
        return "".join(pieces) + value[position:] if pieces else value
    if isinstance(value, dict):
        return {name: mask(item, name) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [mask(item, key) for item in value]
    return value
