"""Command patterns. A pattern is read by the same program table as the commands it must match."""

import shlex
from collections.abc import Iterator
from typing import Any, NamedTuple

from guardrails.patterns.globs import MAY, NO, YES, compare, is_glob
from guardrails.patterns.trie import Hit, Node
from guardrails.targets.model import UNKNOWN, Target, has_mark, mark_wildcards
from guardrails.targets.programs import Programs
from guardrails.targets.programs.line import CommandLine, Word

Words = tuple[str, ...]

_MAX_SKIPPED = 8


class _Pattern(NamedTuple):
    words: Words
    flags: tuple[tuple[str, Words], ...]
    item: Any


def split(pattern: str) -> list[str]:
    try:
        words = shlex.split(pattern) if any(c in pattern for c in "'\"\\") else pattern.split()
    except ValueError:
        raise ValueError("a quote is not closed") from None
    if not words or not words[0] or words[0].startswith("-"):
        raise ValueError("start it with the program's name")
    if not {"|", "&&", "||", ";", ">"}.isdisjoint(words):
        raise ValueError("it must be one command; each part of a pipeline is judged by itself")
    return words[:-1] if len(words) > 1 and words[-1] == "*" else words


def _line(words: list[str], programs: Programs) -> CommandLine:
    return CommandLine.of([Word(word, word, None) for word in words], programs)


def probe(pattern: str, programs: Programs) -> Target:
    """The least that a command matching the pattern holds."""
    target = Target("command", pattern, UNKNOWN, "")
    target.line = _line([mark_wildcards(word) for word in split(pattern)], programs)
    return target


def _plain_words(line: CommandLine) -> Iterator[Words]:
    """The words after the program, and the same in any form that the table equates with them."""
    operands = [word.text.lower() for word in line.operands]
    yield (*line.subcommands, *operands)
    if line.spec.means:
        yield (*line.spec.means.split(), *operands)


class CommandIndex:
    """By program, then by whichever of its words or options the fewest other patterns share."""

    def __init__(self, programs: Programs) -> None:
        self._programs = programs
        self._names = Node()
        self._by_token: dict[Node, dict[str, list[_Pattern]]] = {}

    def add(self, pattern: str, item: Any) -> None:
        line = _line(split(pattern), self._programs)
        by_token = self._by_token.setdefault(
            self._names.descend([line.name.replace("**", "*")]), {}
        )
        flags = tuple(
            (name, tuple(w.text.lower() for w in values)) for name, values in line.flags.items()
        )
        *_, words = _plain_words(line)
        if line.spec.means:  # The option that makes the forms equal is not in the other form.
            flags = tuple(
                flag
                for flag in flags
                if not any(
                    {flag[0]} in sets and "means" in changes for sets, changes in line.spec.modes
                )
            )
        tokens = [*words, *(token for name, values in flags for token in (*values, name))]
        usable = [token for token in reversed(tokens) if not is_glob(token)] or [""]
        rarest = min(usable, key=lambda token: len(by_token.get(token, ())))
        by_token.setdefault(rarest, []).append(_Pattern(words, flags, item))

    def find(self, target: Target) -> list[Hit]:
        line: CommandLine = target.line
        hits = self._as_program(line.name, line)
        if line.root.like not in ("", line.name):
            hits += [(item, MAY) for item, _ in self._as_program(line.root.like, line)]
        return hits

    def covering(self, target: Target) -> list[Hit]:
        return self._as_program(target.line.name, target.line)

    def _as_program(self, name: str, line: CommandLine) -> list[Hit]:
        hits = []
        for node, named in self._names.meet(name):
            readings = list(_plain_words(line))
            for pattern in _candidates(self._by_token[node], line, readings):
                grade = min(
                    named, max(_words_match(pattern.words, words, line) for words in readings)
                )
                if grade and (grade := min(grade, _flags_match(pattern, line))):
                    hits.append((pattern.item, grade))
        return hits


def _candidates(
    by_token: dict[str, list[_Pattern]], line: CommandLine, readings: list[Words]
) -> list[_Pattern]:
    tokens = {"", *line.flags, *(word for words in readings for word in words)}
    tokens.update(word.text.lower() for values in line.flags.values() for word in values)
    if line.loose or has_mark("".join(tokens)):
        return [pattern for patterns in by_token.values() for pattern in patterns]
    return [pattern for token in tokens for pattern in by_token.get(token, ())]


def _words_match(wanted: Words, words: Words, line: CommandLine) -> int:
    if not wanted:
        return YES
    if line.spec.known and not line.subcommands and not line.spec.commands:
        # With no subcommands there is nothing to lead: `rm -rf /` is also `rm -rf a /`.
        found = min(max((compare(each, word) for word in words), default=NO) for each in wanted)
        return max(found, MAY if line.loose else NO)
    first_operand = len(words) - len(line.operands)
    skippable = {first_operand + position for position in line.doubtful}
    grade = _lead(wanted, words, 0, skippable, _MAX_SKIPPED)
    if grade or not line.loose:
        return grade
    # An unquoted unknown word may supply the rest, if all that is ahead of it fits.
    ahead = []
    for word in line.words:
        if word.loose:
            break
        ahead.append(word)
    before = CommandLine(line.name, line.root, ahead)
    return MAY if all(map(compare, wanted, next(_plain_words(before)))) else NO


def _lead(wanted: Words, words: Words, at: int, skippable: set[int], skips: int) -> int:
    """How surely `words`, from `at`, start with `wanted`, if some may be options' values."""
    grade = YES
    for position, each in enumerate(wanted, at):
        if position >= len(words):
            return NO
        here = compare(each, words[position])
        if not here and position in skippable:
            rest = (
                _lead(wanted[position - at :], words, position + 1, skippable, skips - 1)
                if skips
                else MAY
            )
            return min(rest, MAY)
        grade = min(grade, here)
        if not grade:
            return NO
    return grade


def _flags_match(pattern: _Pattern, line: CommandLine) -> int:
    if line.spec.commands and line.operands and has_mark(line.operands[0].text):
        return MAY  # What an option means depends on the subcommand, which is not known.
    grade = YES
    for name, wanted in pattern.flags:
        given = line.flags.get(name)
        found = NO if given is None else YES
        for value in wanted:
            found = min(
                found, max((compare(value, word.text.lower()) for word in given or ()), default=MAY)
            )
        grade = min(grade, max(found, MAY if line.loose else NO))
    return grade
