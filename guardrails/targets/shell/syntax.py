"""Parsing with tree-sitter-bash, which gives the statements. words.py reads what is in them."""

import re
import threading
import time
from typing import Any

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from guardrails.limits import MAX_PARSE_SECONDS, MAX_PIPES, PastLimit

_LANGUAGE = Language(tree_sitter_bash.language())
_WATCHED_FROM = 2000  # Characters. Recovering from errors takes quadratic time on longer text.
# After an error, each further stage of a pipeline can double the time that the grammar takes.
_PIPES_WATCHED_FROM = 12
_CHUNK = 16
_per_thread = threading.local()

# What the grammar reads differently from bash, and can be hidden from it without changing the
# statements. The first two alternatives only step over what must be left as it is.
_MISREAD = re.compile(
    r"""(?=[^\t\n -#%-;=?-\[\]-z|-~])(?:  # Only to pass over other characters quickly.
      (<<-?[ \t]*\\|\\[^\w \t]|\$\$)
    | \\[\w \t]                    # At the start of a line, joined to the command before.
    | [^\t\n -~]                   # One byte for each character keeps the offsets alike.
    | \$(?=[\s|;&)/.,:\\]|\Z)      # A dollar sign that expands nothing.
    | (?<![^\s;&|(])\{(?=[\w/.-]*,) # Braces that start a command's first word.
    | (?<=<)>                      # A file opened to read and write.
    )""",
    re.X | re.A,
)
_may_be_misread = re.compile(
    r"""[^\t\n -#%-;=-\[\]-z|-~]  # One class, which is quick to scan for; then the usual cases.
    (?<!\$(?=[\w({])) (?<!\\(?=[;()])) (?<!\{(?=\}))""",
    re.X | re.A,
).search
# The grammar takes a line of several assignments for the start of the next line's command.
_ASSIGNMENT = r"""\w++=(?:[^\s'"`;&|()<>\\]|"[^"\n\\`(]*+"|'[^'\n]*+')*+"""
_ASSIGNMENT_LINE = re.compile(rf"^(?<!\\\n)[ \t]*+{_ASSIGNMENT}(?: ++{_ASSIGNMENT})++ *+\n", re.M)
_AFTER_ASSIGNMENT = re.compile(rf"(?<!\w)({_ASSIGNMENT}) ")


def _hide(found: re.Match[str]) -> str:
    if found[1]:
        return re.sub(r"[^\t\n -~]", "_", found[1])
    return " " if found[0] == ">" else "_" * len(found[0])


def _separated(line: re.Match[str]) -> str:
    return _AFTER_ASSIGNMENT.sub(r"\1;", line[0][:-1] + " ")[:-1] + "\n"


def parse(text: str) -> Node | None:
    """The root, whose byte offsets are character offsets in `text`; None if it does not parse."""
    if "\n" in text:
        text = _ASSIGNMENT_LINE.sub(_separated, text)
    source = (_MISREAD.sub(_hide, text) if _may_be_misread(text) else text).encode("ascii")
    if len(source) > _WATCHED_FROM or source.count(b"|") > _PIPES_WATCHED_FROM:
        return _parse_watched(source)
    if not hasattr(_per_thread, "parser"):
        _per_thread.parser = Parser(_LANGUAGE)
    root: Node = _per_thread.parser.parse(source).root_node
    return None if root.has_error else root


def _parse_watched(source: bytes) -> Node | None:
    """The parser cannot be interrupted, so the text ends early: at a deadline, or at an error."""
    if (pipes := source.count(b"|")) > MAX_PIPES:
        raise PastLimit(f"a command holds more than {MAX_PIPES:,} pipes")
    deadline = time.thread_time() + MAX_PARSE_SECONDS
    given, end = 0, len(source)

    def read(offset: int, _point: Any) -> bytes:
        nonlocal given
        given = max(given, stop := min(offset + _CHUNK, end))
        return source[offset:stop] if time.thread_time() < deadline else b""

    def log(_kind: Any, message: str) -> None:
        nonlocal end
        if message.startswith("resume"):  # No reading is left, and recovery begins.
            end = given

    parser = Parser(_LANGUAGE)
    if pipes > _PIPES_WATCHED_FROM:
        parser.logger = log
    root = parser.parse(read).root_node
    if time.thread_time() >= deadline:
        raise PastLimit("a command is too intricate to parse in time")
    return None if root.has_error or end < len(source) else root
