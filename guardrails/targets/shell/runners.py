"""Programs whose arguments are a small language: find, xargs, parallel and test."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING

from guardrails.targets.model import (
    DEEP,
    DELETE,
    EVERY_LEVEL,
    HOLE,
    READ,
    STAR,
    WRITE,
    mark_wildcards,
)
from guardrails.targets.programs.line import Word
from guardrails.targets.shell.state import UNKNOWN_STREAM, Stream, moved
from guardrails.targets.shell.words import refuse_delayed_code

if TYPE_CHECKING:
    from guardrails.targets.shell.commands import Run

_FILE_TESTS = frozenset("-" + letter for letter in "bcdefghkprsuwxGLNOS")
_FILE_COMPARISONS = ("-nt", "-ot", "-ef")
_EXECUTING = frozenset({"-exec", "-execdir", "-ok", "-okdir"})
_NAMING = frozenset(
    {"-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex"}
)
_READING = frozenset({"-newer", "-anewer", "-cnewer", "-samefile", "-files0-from"})
_WRITING = frozenset({"-fprint", "-fprint0", "-fprintf", "-fls"})
_NOT_LISTING = frozenset({"-printf", "-ls", "-files0-from"})
_leading_option = re.compile(r"-[HLPEXdsxf]+|-O\d|--").fullmatch
_PARALLEL_INPUT = re.compile(r"\{\d*[./]*\}")


def tested_files(words: list[Word]) -> Iterator[Word]:
    for first, second in pairwise(words):
        refuse_delayed_code(first.literal)
        refuse_delayed_code(second.literal)
        if first.text in _FILE_TESTS or first.text in _FILE_COMPARISONS:
            yield second
        if second.text in _FILE_COMPARISONS:
            yield first


def _test(run: "Run") -> None:
    for word in tested_files(run.line.words):
        run.effects.file(word, READ)


class _Find:
    """What a `find` expression selects, and what it does with it."""

    def __init__(self, run: "Run") -> None:
        self.names: list[str] = []
        self.commands: list[tuple[str, list[Word]]] = []
        self.seen: set[str] = set()
        self.depth = EVERY_LEVEL
        words = run.line.words
        first = 0
        while first < len(words) and _leading_option(words[first].text):
            first += 1
        last = first
        while last < len(words) and words[last].text[:1] not in ("-", "(", "!"):
            last += 1
        self._read(words[last:], run)
        self.starts = words[first:last] or [run.program.saying(".")]

    def _read(self, words: list[Word], run: "Run") -> None:
        remaining = iter(words)
        negated, groups, negated_groups = False, 0, 0
        undecided = 0  # Names from here on may yet turn out to be pruned.
        for word in remaining:
            test = word.text
            self.seen.add(test)
            if test in _EXECUTING:
                self.commands.append((test, list(_executed(remaining))))
            elif test == "-prune":
                del self.names[undecided:]
            elif test in ("-print", "-print0") or (test in ("-o", "-or") and not groups):
                undecided = len(self.names)
            elif (
                test in _NAMING or test in _READING or test in _WRITING or test == "-maxdepth"
            ) and (value := next(remaining, None)):
                self._valued(test, value, negated or negated_groups > 0, run)
            elif word.loose:
                run.walker.unread("an unknown part of a find expression", word.span)
            elif test in run.spec.options:
                next(remaining, None)
            if test == "(":
                groups += 1
                negated_groups += negated or negated_groups > 0
            elif test == ")":
                groups -= 1
                negated_groups -= negated_groups > 0
            negated = test in ("!", "-not")

    def _valued(self, test: str, value: Word, negated: bool, run: "Run") -> None:
        if test == "-maxdepth":
            self.depth = int(value.text) if re.fullmatch("[0-9]{1,3}", value.text) else EVERY_LEVEL
        elif test not in _NAMING:
            run.effects.file(value, WRITE if test in _WRITING else READ)
        elif not negated:
            # Whatever the pattern, the file lies beneath the start, so it cannot climb.
            glob = _as_glob(value.literal) if test.endswith("regex") else value.literal
            name = mark_wildcards(glob).replace(HOLE, STAR).rpartition("/")[2]
            self.names.append(name if name.strip(".") else STAR)

    def found(self) -> list[Word]:
        if self.depth == 0:
            return self.starts
        between = "/" if self.depth == 1 else f"/{DEEP}/"
        names = dict.fromkeys(self.names or [STAR])
        found = [
            start.saying(start.text + between + name) for start in self.starts for name in names
        ]
        return [*found, self.starts[0].saying(HOLE)] if "-files0-from" in self.seen else found


def _as_glob(regex: str) -> str:
    """Any name, unless the expression is only text and `.*`."""
    glob = regex.strip("^$").replace(".*", STAR).replace("\\.", ".")
    return STAR if re.search(r"[][\\(){}|+?*]", glob) else glob


def _executed(remaining: Iterator[Word]) -> Iterator[Word]:
    previous = ""
    for word in remaining:
        if word.text == ";" or (word.text == "+" and "{}" in previous):
            return
        previous = word.text
        yield word


def _find(run: "Run") -> None:
    find = _Find(run)
    run.walker.spend(len(find.starts) * len(find.names))
    found = find.found()
    for start in find.starts:
        run.effects.file(start, READ, max(find.depth - 1, 0))
    if "-delete" in find.seen:
        unfiltered = find.seen <= {"-delete", "-depth", "-type", "-mindepth"}
        for word in find.starts if unfiltered else found:
            run.effects.file(word, DELETE, EVERY_LEVEL if unfiltered else 0)
    state = run.state
    for action, words in find.commands:
        for each in found:
            run.state = state
            if action.endswith("dir"):
                folder, _, name = each.text.rpartition("/")
                run.state, each = moved(state, folder or "/"), each.saying("./" + name)
            run.run_command(_replaced(words, "{}", each))
    listing = not find.commands and find.seen.isdisjoint(_NOT_LISTING)
    run.walker.printed = (
        Stream("".join([word.text + "\n" for word in found]), "listing")
        if listing
        else UNKNOWN_STREAM
    )


def _replaced(words: list[Word], mark: str, fed: Word) -> list[Word]:
    return [
        Word(
            word.text.replace(mark, fed.text),
            word.literal.replace(mark, fed.text),
            word.span,
            word.loose,
        )
        if mark in word.text
        else word
        for word in words
    ]


def _fed(run: "Run") -> list[Word]:
    """What arrives on standard input is unknown, unless it is a listing of files."""
    stdin = run.stdin
    if stdin and stdin.kind == "listing" and "-a" not in run.line.flags:
        return [run.program.saying(path) for path in stdin.text.splitlines()]
    return [Word(HOLE, HOLE, run.program.span, loose=True)]


def _xargs(run: "Run") -> None:
    run.apply_options()
    line, fed = run.line, _fed(run)
    words = line.operands or [run.program.saying("echo")]
    marks = [word.text for flag in ("-I", "-J", "-i") for word in line.flags.get(flag, ())]
    run.stdin = None
    if marks or "-i" in line.flags:
        for each in fed:
            run.run_command(_replaced(words, "".join(marks[-1:]) or "{}", each))
    else:
        run.run_command(words + fed)
    run.walker.printed = UNKNOWN_STREAM


def _parallel(run: "Run") -> None:
    run.apply_options()
    words = list(takewhile(lambda word: not word.text.startswith(":::"), run.line.operands))
    given = run.line.operands[len(words) :]
    fed = _fed(run)
    if given:  # Words after `::::` name files of inputs.
        listed = all(word.text != "::::" for word in given)
        fed = [word if listed else word.saying(HOLE) for word in given if word.text != ":::"]
    template = " ".join(word.literal for word in words)
    for each in fed:
        quoted = "'" + each.text.replace("'", "'\\''") + "'" if template else each.text
        code, count = _PARALLEL_INPUT.subn(quoted.replace("\\", "\\\\"), template)
        run.effects.shell(run.program.saying(code if count else f"{template} {quoted}"))
    run.ran_another = True
    run.walker.printed = UNKNOWN_STREAM


READERS: dict[str, Callable[["Run"], None]] = {
    "find": _find,
    "xargs": _xargs,
    "parallel": _parallel,
    "test": _test,
}
