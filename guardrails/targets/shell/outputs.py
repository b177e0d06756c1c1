"""What a program prints, where its words settle that. It feeds `$(...)` and pipes."""

import posixpath
import re
from typing import TYPE_CHECKING

from guardrails.targets.model import DEEP, HOLE, STAR, mark_wildcards
from guardrails.targets.paths import join
from guardrails.targets.shell.state import CWD, SILENCE, UNKNOWN_STREAM, Stream
from guardrails.targets.shell.words import unescaped

if TYPE_CHECKING:
    from guardrails.targets.shell.commands import Run

TEMPORARY_FILE = "/tmp/tmp.XXXXXXXXXX"


def output_of(run: "Run") -> Stream:
    kind, line = run.spec.prints, run.line
    if kind in ("stdin", "lines"):
        # `lines` is some of the input's lines: still a listing, but no longer the same script.
        stdin = run.stdin
        reads_files = any(role == "read" and word.text != "-" for role, word in run.roles)
        passes = (
            stdin
            and not reads_files
            and (stdin.kind == "listing" or (kind == "stdin" and stdin.kind == "text"))
        )
        return stdin if stdin and passes else UNKNOWN_STREAM
    if kind == "nothing":
        return SILENCE
    operands = [word.text for word in line.operands]
    if kind == "files":
        globs = [mark_wildcards(text) for text in operands] or ["."]
        return Stream(
            "".join(f"{DEEP}/{g}\n" if STAR in g else f"{g}/{DEEP}/{STAR}\n" for g in globs),
            "listing",
        )
    if kind in ("echo", "printf"):
        return _echoed(kind, [word.text for word in line.words])
    return Stream(_one_line(kind, operands, run) + "\n")


def _one_line(kind: str, operands: list[str], run: "Run") -> str:
    first = operands[0] if operands else ""
    if kind == "word":
        return STAR
    if kind == "revision":  # git prints a file's name as it is given.
        return HOLE if any(re.search(r"^[./~]|\.[A-Za-z]", text) for text in operands) else STAR
    if kind == "folder":
        return run.state.get(CWD, ".")
    if kind == "temporary":
        folders = [word.text for role, word in run.line.values if role == "write"]
        if folders or (first and "-t" not in run.line.flags and "--tmpdir" not in run.line.flags):
            return posixpath.join(*folders[-1:], first or "tmp.XXXXXXXXXX")
        return TEMPORARY_FILE
    if kind == "date":
        layout = next((text[1:] for text in operands if text.startswith("+")), STAR)
        return re.sub(r"(?:%[-_0^]?\w)+", STAR, layout)
    if len(operands) != 1 + (kind == "basename" and len(operands) == 2) or HOLE in first:
        return HOLE
    if kind == "basename":
        return posixpath.basename(first.rstrip("/")).removesuffix("".join(operands[1:]))
    if kind == "dirname":
        return posixpath.dirname(first.rstrip("/") or "/") or "."
    return join("/usr/bin" if kind == "program" else run.state.get(CWD), first)


def _echoed(kind: str, words: list[str]) -> Stream:
    if kind == "echo":
        options = ""
        while words and re.fullmatch("-[neE]+", words[0]):
            options += words.pop(0)
        text = " ".join(words) + ("" if "n" in options else "\n")
        # Some shells' echo works out escapes unasked, and shells differ on the numeric ones.
        if re.search(r"\\[0-7xuc]" if "e" in options else r"\\[0-7xn]", text):
            return UNKNOWN_STREAM
        return Stream(unescaped(text) if "e" in options else text)
    layout, *values = words or [""]
    pieces = unescaped(layout).split("%s")
    if (
        layout.startswith("-")
        or "%" in "".join(pieces)
        or "\0" in "".join(pieces)
        or len(values) > 100
    ):
        return UNKNOWN_STREAM
    slots = len(pieces) - 1
    rounds = (
        [values[start : start + slots] for start in range(0, len(values) or 1, slots)]
        if slots
        else [[]]
    )
    return Stream(
        "".join(
            piece + "".join(each[n : n + 1]) for each in rounds for n, piece in enumerate(pieces)
        )
    )
