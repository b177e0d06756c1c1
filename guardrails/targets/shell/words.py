"""Words as bash reads them: quotes, expansions, braces, splitting and wildcards.

The grammar's own view of words is loose in places, so they are read again here from the text.
Where the two disagree about where a command ends, the command is unreadable.
"""

import re
from typing import TYPE_CHECKING

from guardrails.limits import MAX_CODE, PastLimit
from guardrails.targets import braces
from guardrails.targets.model import HOLE, STAR, mark_wildcards
from guardrails.targets.programs.line import Word
from guardrails.targets.shell import parameters
from guardrails.targets.shell.state import ITEM, State, Unreadable, value_of

if TYPE_CHECKING:
    from guardrails.targets.shell.walker import Walker

MISREAD = "shell that could be read in more than one way"
PIPE_FILE = "/dev/fd/63"

# Quoted characters are moved to a private range until splitting and globbing are done.
_SPECIAL = "*?[]~ \t\n" + HOLE
_QUOTED_NOTHING = "\ue0ff"
_QUOTE = {ord(c): 0xE000 + ord(c) for c in _SPECIAL}
_UNQUOTE = {moved: code for code, moved in _QUOTE.items()} | {ord(_QUOTED_NOTHING): None}

_BARE = r"\w@%+=:,./^!\-"  # Characters that mean nothing to the shell, wherever in a word.
# One whole word that needs no expansion: bare, in either quotes, or an escaped mark of find's.
_simple = re.compile(
    rf"""(?:
        ([{_BARE}][{_BARE}\#~]*+|\{{\}}) | '([^']*+)' | "([^"$`\\]*+)" | \\([;()!])
    )(?=[ \t]|\Z)""",
    re.X,
).match
# As many bare ones as lead a command, in one match.
_bare_words = re.compile(rf"(?:[{_BARE}]++(?: |\Z))++", re.A).match
_simple_glob = re.compile(rf"[{_BARE}*?]++(?=[ \t]|\Z)").match
_gap = re.compile(r"(?:[ \t]|\\\n)*+").match
_loose_gap = re.compile(r"(?:[\s;&|()]|[<>](?!\()|\\\n)*+").match
_unquoted = re.compile(r"""[^ \t\n;&|()<>'"\\$`]++""").match
_in_braces = re.compile(r"""[^}'"\\$`]++""").match
_in_quotes = re.compile(r'[^"\\$`]++').match
_in_text = re.compile(r"[^\\$`]++").match
_name = re.compile(r"[A-Za-z_][A-Za-z_0-9]*|[0-9@*#?$!-]").match
_backquoted = re.compile(r"`((?:[^`\\]|\\.)*+)`", re.S).match
_ansi_c = re.compile(r"\$'((?:[^'\\]|\\.)*+)'", re.S).match
_ESCAPE = re.compile(
    r"\\(?:x([0-9a-fA-F]{1,2})|u([0-9a-fA-F]{1,4})|U([0-9a-fA-F]{1,8})|([0-7]{1,3})|(.))", re.S
)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}
_FIELD = re.compile(f"[^ \t\n{ITEM}]+")
_array_start = re.compile(r"\w\[|=\(").search
runs_code = re.compile(r"\$\(|`").search


def refuse_delayed_code(text: str) -> None:
    """Bash expands an array's subscript, or a declared array, even where it was quoted."""
    if (start := _array_start(text)) and runs_code(text, start.end()):
        raise Unreadable("quoted code that the shell may run later")


def unescaped(text: str) -> str:
    """With the backslash escapes of `$'...'`, `printf` and `echo -e` worked out."""

    def character(found: re.Match[str]) -> str:
        if found[5]:
            return _LETTERS.get(found[5], found[0])
        code = int(found[4], 8) if found[4] else int(found[1] or found[2] or found[3], 16)
        return chr(code) if 8 < code < 0xD800 else "\0" if code == 0 else "_"

    return _ESCAPE.sub(character, text)


class Scanner:
    """Expands parts of the walker's current source, running the substitutions that it meets."""

    __slots__ = ("state", "text", "walker")

    def __init__(self, walker: "Walker", state: State) -> None:
        self.walker = walker
        self.state = state
        self.text = walker.source.text

    def words(self, start: int, end: int, operators: bool = False) -> list[Word]:
        """With `operators`, as in `[[ ]]`, characters such as `&` and `(` only separate words."""
        text, fixed_span = self.text, self.walker.source.span
        words: list[Word] = []
        if bare := _bare_words(text, start, end):
            for value in bare[0].split():
                stop = start + len(value)
                words.append(Word(value, value, fixed_span or (start, stop)))
                start = stop + 1
        while start < end:
            if simple := _simple(text, start, end):
                value, stop = simple[simple.lastindex or 0], simple.end()
                words.append(Word(value, value, fixed_span or (start, stop)))
                start = stop + 1
                continue
            if glob := _simple_glob(text, start, end):
                value, stop = glob[0], glob.end()
                words.append(Word(mark_wildcards(value), value, fixed_span or (start, stop)))
                start = stop + 1
                continue
            begin = _end_of((_loose_gap if operators else _gap)(text, start, end))
            if begin > start:
                start = begin
                continue
            raw, start = self._word(begin, end)
            if start == begin or (text[begin] == "#" and not operators):
                raise Unreadable(MISREAD)
            words += self._fields(raw, fixed_span or (begin, start))
            self.walker.spend(0, len(words))
        self.walker.spend(len(words))
        return words

    def value(self, start: int, end: int) -> str:
        """The right side of an assignment, which is neither split nor globbed."""
        raw, stop = self._word(start, end)
        if stop != end:
            raise Unreadable(MISREAD)
        return self._tilde(braces.unmarked(raw)).translate(_UNQUOTE).replace(ITEM, " ")

    def text_of(self, start: int, end: int) -> str:
        """A here-document's body, or arithmetic: quotes are plain characters there."""
        return self._quoted(start, end, closer="")[0].replace(ITEM, " ")

    def operand(self, start: int, end: int) -> tuple[str, int]:
        """What follows an operator in `${name...}`, and the place of the closing brace."""
        raw, stop = self._word(start, end, in_braces=True)
        if stop >= end:
            raise Unreadable(MISREAD)
        return self._tilde(braces.unmarked(raw)).translate(_UNQUOTE), stop

    def _fields(self, raw: str, span: tuple[int, int]) -> list[Word]:
        words = []
        for choice in braces.expand(raw) if braces.OPEN in raw else (braces.unmarked(raw),):
            for field in _FIELD.findall(self._tilde(choice)):
                marked, literal = mark_wildcards(field), field
                if not field.isascii():  # Part of it was quoted.
                    marked, literal = marked.translate(_UNQUOTE), field.translate(_UNQUOTE)
                words.append(Word(marked, literal, span, HOLE in field))
        return words

    def _tilde(self, raw: str) -> str:
        if raw[:1] != "~":
            return raw
        prefix, slash, rest = raw.partition("/")
        name = {"~": "HOME", "~+": "PWD", "~-": "OLDPWD"}.get(prefix)
        return value_of(self.state, name).translate(_QUOTE) + slash + rest if name else raw

    def _word(self, at: int, end: int, in_braces: bool = False) -> tuple[str, int]:
        text = self.text
        pieces = []
        while at < end:
            char = text[at]
            if plain := (_in_braces if in_braces else _unquoted)(text, at, end):
                piece, at = braces.marked(plain[0]), plain.end()
            elif char == "\\":
                piece, at = (
                    text[at + 1 : min(at + 2, end)].replace("\n", "").translate(_QUOTE),
                    at + 2,
                )
            elif char in "'\"" or text.startswith(("$'", '$"'), at, end):
                piece, at = self._in_any_quotes(at, end)
                # Where the whole `${...}` is in double quotes, single ones quote nothing.
                if in_braces and char == "'" and runs_code(piece):
                    raise Unreadable(MISREAD)
                piece = _QUOTED_NOTHING + piece.translate(_QUOTE).replace(
                    ITEM, ITEM + _QUOTED_NOTHING
                )
            elif char in "$`":
                piece, at = self._expansion(at, end)
                if "IFS" in self.state and self.state["IFS"].strip() and piece != "$":
                    piece = (
                        re.sub(f"[{re.escape(self.state['IFS'])}]", " ", piece)
                        if HOLE not in self.state["IFS"]
                        else HOLE
                    )
            elif text.startswith(("<(", ">("), at, end):
                piece, at = PIPE_FILE, self.walker.substitute(at, end, self.state)[1]
            else:
                break
            pieces.append(piece)
        return self._joined(pieces), min(at, end)

    def _in_any_quotes(self, at: int, end: int) -> tuple[str, int]:
        text = self.text
        if text[at] == "'":
            if (stop := text.find("'", at + 1, end)) >= 0:
                return text[at + 1 : stop], stop + 1
        elif not text.startswith("$'", at):
            return self._quoted(text.index('"', at) + 1, end, '"')
        elif found := _ansi_c(text, at, end):
            return unescaped(found[1]).partition("\0")[0], found.end()
        raise Unreadable(MISREAD)

    def _quoted(self, at: int, end: int, closer: str) -> tuple[str, int]:
        text = self.text
        pieces = []
        while at < end and text[at] != closer:
            if plain := (_in_quotes if closer else _in_text)(text, at, end):
                piece, at = plain[0], plain.end()
            elif text[at] == "\\":
                after = text[at + 1 : min(at + 2, end)]
                piece, at = (
                    "" if after == "\n" else after if after in "$`\\" + closer else "\\" + after,
                    at + 2,
                )
            else:
                piece, at = self._expansion(at, end)
            pieces.append(piece)
        if closer and at >= end:
            raise Unreadable(MISREAD)
        return self._joined(pieces), at + 1

    def _joined(self, pieces: list[str]) -> str:
        size = sum(map(len, pieces))
        if size > MAX_CODE:
            raise PastLimit(f"a word expands to more than {MAX_CODE:,} characters")
        self.walker.spend(size >> 7)
        return "".join(pieces)

    def _expansion(self, at: int, end: int) -> tuple[str, int]:
        text, walker = self.text, self.walker
        walker.spend(1)
        if text[at] == "`":
            if not (found := _backquoted(text, at, end)):
                raise Unreadable(MISREAD)
            code = re.sub(r"\\([$`\\])", r"\1", found[1])
            return walker.capture(code, self.state, found.span()), found.end()
        if text.startswith("$((", at, end) and (stop := _arithmetic_end(text, at + 3, end)):
            with walker.nested():
                self.text_of(at + 3, stop - 2)
            return STAR, stop
        if text.startswith("$(", at, end):
            printed, stop = walker.substitute(at, end, self.state)
            # If a simple word turns out empty, `$(...)/etc` starts at the root.
            may_root = printed == STAR and text.startswith(("/", '"/'), stop)
            starts_word = text[at - 1 : at] in ' \t"=<>'
            return HOLE if may_root and starts_word else printed, stop
        if text.startswith("${", at, end):
            with walker.nested():
                return parameters.expand(self, at + 2, end)
        if name := _name(text, at + 1, end):
            return parameters.plain_value(self.state, name[0]), name.end()
        if text.startswith(("$[", "$\\\n"), at, end):
            raise Unreadable(MISREAD)
        return "$", at + 1


def _end_of(found: re.Match[str] | None) -> int:
    assert found is not None  # The expressions for gaps match nothing too.
    return found.end()


def _arithmetic_end(text: str, at: int, end: int) -> int | None:
    """Past the closing `))`; None where `$((` opens a substitution that starts with a subshell."""
    depth = 0
    for found in re.compile(r"[()]").finditer(text, at, end):
        depth += 1 if found[0] == "(" else -1
        if depth < 0:
            return found.end() + 1 if text.startswith("))", found.start(), end) else None
    return None
