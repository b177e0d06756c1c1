"""Redirections and here-documents."""

import re
from typing import NamedTuple

from tree_sitter import Node

from guardrails.targets.model import READ, WRITE, Span
from guardrails.targets.programs.line import Word
from guardrails.targets.shell.effects import Effects
from guardrails.targets.shell.state import UNKNOWN_STREAM, Stream, Unreadable
from guardrails.targets.shell.words import MISREAD, PIPE_FILE, Scanner

REDIRECTS = frozenset({"file_redirect", "heredoc_redirect", "herestring_redirect"})

_operator = re.compile(r"(\d*)(<<<|<<-?|<>|[<>]&-?|&>>?|>[>|]?|<)").match
_SOCKET = re.compile(r"/dev/(?:tcp|udp)/([^/]+)/([^/]+)")


class Redirected(NamedTuple):
    stdin: Stream | None
    words: list[Word]  # Arguments that were written after a redirection.
    diverted: bool  # Standard output goes elsewhere.


def redirect(
    nodes: list[Node], scanner: Scanner, effects: Effects, stdin: Stream | None
) -> Redirected:
    words: list[Word] = []
    diverted = False
    pending = nodes[::-1]
    while pending:
        node = pending.pop()
        found = _operator(scanner.text, node.start_byte, node.end_byte)
        if not found:
            raise Unreadable(MISREAD)
        descriptor, operator = found.groups()
        if node.type == "heredoc_redirect":
            stdin = _here_document(node, scanner, operator == "<<-")
            pending += reversed(node.children_by_field_name("redirect"))
            if more := node.children_by_field_name("argument"):
                words += scanner.words(more[0].start_byte, more[-1].end_byte)
            continue
        given = scanner.words(found.end(), node.end_byte)
        diverted = diverted or (operator[0] != "<" and descriptor in ("", "1"))
        if operator.endswith("-") or not given:
            words += given
            continue
        place = given[0]
        words += given[1:]
        if operator == "<<<":
            stdin = Stream(" ".join(word.literal for word in given if word.span == place.span))
        elif not (operator.endswith("&") and re.fullmatch(r"\d+-?|-", place.text)):
            _open(place, operator, effects)
            if operator[0] == "<" and descriptor in ("", "0"):
                stdin = (
                    scanner.walker.substituted
                    if place.text == PIPE_FILE
                    else Stream(UNKNOWN_STREAM.text, "file")
                )
    return Redirected(stdin, words, diverted)


def _open(place: Word, operator: str, effects: Effects) -> None:
    access = READ if operator in ("<", "<&") else WRITE
    if socket := _SOCKET.fullmatch(place.text):
        effects.host(place.saying(f"{socket[1]}:{socket[2]}"), access)
    else:
        effects.file(place, access)


def _here_document(node: Node, scanner: Scanner, indented: bool) -> Stream:
    parts = {child.type: child for child in node.children}
    opener, body, closer = (parts.get(f"heredoc_{part}") for part in ("start", "body", "end"))
    if not opener or not closer:
        raise Unreadable(MISREAD)
    text = scanner.text
    written = text[opener.start_byte : opener.end_byte]
    delimiter = re.sub(r"""['"\\]""", "", written)
    start = text.rfind("\n", 0, (body or closer).start_byte) + 1
    # The grammar takes some lines for the end that bash does not, and skips blank first lines.
    indent = "\t*" if indented else ""
    last_line = re.compile(rf"^{indent}{re.escape(delimiter)}(?=$|\))", re.M).search(text, start)
    if not last_line or last_line.end() != closer.end_byte or start < opener.end_byte:
        raise Unreadable(MISREAD)
    span: Span = start, last_line.start()
    if written == delimiter and text.endswith("\\\n", *span):
        raise Unreadable(MISREAD)
    return Stream(scanner.text_of(*span) if written == delimiter else text[span[0] : span[1]])
