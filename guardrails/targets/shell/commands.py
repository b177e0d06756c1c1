"""One program's run: its entry in the table, applied to its words."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from guardrails.targets.masking import without_secrets
from guardrails.targets.model import (
    DELETE,
    EVERY_LEVEL,
    HOLE,
    READ,
    UNKNOWN,
    WRITE,
    Span,
    Target,
    has_mark,
)
from guardrails.targets.names import any_table
from guardrails.targets.programs.line import CommandLine, Word, base_name
from guardrails.targets.programs.spec import UNKNOWN_PROGRAM
from guardrails.targets.shell import guesses, runners
from guardrails.targets.shell.clients import client_targets, possible_sql
from guardrails.targets.shell.effects import Effects
from guardrails.targets.shell.outputs import output_of
from guardrails.targets.shell.roles import apply_role
from guardrails.targets.shell.state import (
    CWD,
    ITEM,
    POSITIONAL,
    UNKNOWN_STREAM,
    State,
    Stream,
    for_child,
    moved,
)
from guardrails.targets.shell.words import PIPE_FILE
from guardrails.wordlists import each_means, word_set

if TYPE_CHECKING:
    from guardrails.targets.shell.walker import Walker

_MAX_SHOWN_WORDS = 100
_MAX_SHOWN = 500
_MAX_LAUNCHER_WORDS = 32
_system_program = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew)?/s?bin/[^/]+").fullmatch
_stream = re.compile(r"-|/dev/(?:stdin|fd/\d+)|/proc/self/fd/\d+").fullmatch
_assignment = re.compile(r"([A-Za-z_]\w*)=").match
# Where the grammar has taken a compound command for a simple one's words.
_KEYWORDS = word_set(
    "{ } ! if then else elif fi for while until do done case esac coproc function [["
)
_METHODS = each_means("GET HEAD", READ) | each_means("POST PUT PATCH", WRITE) | {"DELETE": DELETE}


def _span_of(words: list[Word]) -> Span | None:
    first, last = words[0].span, words[-1].span
    return (first[0], max(first[1], last[1])) if first and last else None


def note_command(
    walker: "Walker", line: CommandLine, words: list[Word], incidental: bool = False
) -> Target:
    """An `incidental` command, like a wrapper, matches patterns that name it but not `"*"`."""
    shown = [word.literal for word in words[:_MAX_SHOWN_WORDS]]
    for role, word in line.values:
        if role == "secret" and (secret := word.literal):
            shown = [
                each[: -len(secret)] + "***" if each.endswith(secret) else each for each in shown
            ]
    shown[0] = base_name(words[0].text)
    value = without_secrets(" ".join(shown))[:_MAX_SHOWN]
    target = Target("command", value, UNKNOWN, walker.argument)
    target.line, target.span = line, _span_of(words)
    if incidental:
        target.wrapper = True
    walker.targets.append(target if value.isprintable() else target.note_marks())
    return target


def note_possible(walker: "Walker", words: list[Word]) -> None:
    """Among these words, a known program and its subcommand are a command that may be run."""
    for position, word in enumerate(words[:_MAX_LAUNCHER_WORDS]):
        # An image is often named after its program: `hashicorp/terraform:1.9`.
        name, spec = walker.programs.find(base_name(word.text).partition(":")[0])
        if spec.commands and (line := CommandLine(name, spec, words[position + 1 :])).subcommands:
            note_command(walker, line, words[position:], incidental=True).sure = False
            return


def run_program(
    walker: "Walker",
    words: list[Word],
    state: State,
    stdin: Stream | None,
    incidental: bool = False,
) -> None:
    program = words[0]
    name = base_name(program.text)
    if "/" in program.text and not _system_program(program.text):
        Effects(walker, state).file(program, READ)
    if program.text in _KEYWORDS or has_mark(name):
        walker.unread("a program whose name is not known", program.span)
        Run(walker, CommandLine(HOLE, UNKNOWN_PROGRAM, words[1:]), program, state, stdin).apply()
        return
    name, spec = walker.programs.find(name)
    if not spec.known and name.startswith("git-"):  # How git itself starts `git push`.
        note_possible(walker, [program.saying("git"), program.saying(name[4:]), *words[1:]])
    if spec.alone and len(words) == 1:
        words = [program, program.saying(spec.alone)]
    line = CommandLine(name, spec, words[1:])
    target = note_command(walker, line, words, incidental)
    run = Run(walker, line, program, state, stdin)
    run.apply()
    if run.ran_another and line.spec.wrapper:
        target.wrapper = True
    if line.doubtful and (line.spec.runs_the_rest or (spec.commands and not line.subcommands)):
        # An option that the table lacks may take a value, and then another word is the command.
        other = CommandLine(name, spec, line.words, frozenset(line.doubtful.values()))
        with guesses.possibly(walker):
            Run(walker, other, program, state, stdin).apply()
        walker.printed = UNKNOWN_STREAM


class Run:
    def __init__(
        self, walker: "Walker", line: CommandLine, program: Word, state: State, stdin: Stream | None
    ) -> None:
        self.walker = walker
        self.line = line
        self.spec = line.spec
        self.program = program
        self.state = state
        self.stdin = stdin
        self.effects: Effects = Effects(walker, state)
        self.access: str = line.spec.access
        self.roles: list[tuple[str, Word]] = []  # Of the operands.
        self.ran_another = False
        self.took_code = False  # Its code came as an argument, so standard input is only data.

    def apply(self) -> None:
        spec, line = self.spec, self.line
        if spec.reader != "none":
            runners.READERS[spec.reader](self)
            return
        self.roles = line.roles()
        if spec.default and spec.repeated not in dict(self.roles):
            self.roles.append((spec.repeated, self.program.saying(spec.default)))
        if spec.dialect:
            client_targets(self)
        if spec.launches or (spec.contained and spec.runs_the_rest):
            self._guess_what_it_runs()
        if line.values:
            self.apply_options()
        if spec.cwd == "fill":
            self.effects.fill(self.program.saying("."))
        elif spec.cwd == "escape":
            self.effects.file(self.program.saying(HOLE), WRITE)
        elif spec.cwd != "none":
            self.effects.file(self.program.saying("."), spec.cwd)
        if spec.contacts:
            self.effects.host(self.program.saying(spec.contacts), WRITE, sure=False)
        if spec.uses:
            self.effects.file(self.program.saying(spec.uses), UNKNOWN, sure=False)
        self._apply_operands()
        for option, word in line.hinted:
            guesses.by_option_name(self, option, word)
        if spec.tables != "none":
            self.effects.add(any_table(spec.tables, self.walker.argument), self.program)
        if spec.stdin != "none" and self.stdin is not None and not self.took_code:
            self._read_stdin(self.stdin)
        if not (self.ran_another and spec.wrapper):
            self.walker.printed = UNKNOWN_STREAM if spec.prints == "unknown" else output_of(self)

    def _guess_what_it_runs(self) -> None:
        line = self.line
        images = [word for role, word in line.values if role == "image"]
        note_possible(self.walker, images + line.operands[1:] if images else line.words)
        if self.spec.launches:
            possible_sql(self)
            self._possible_code()

    def _possible_code(self) -> None:
        """An interpreter among the words, with code of its own: `retry 3 bash -c CODE`."""
        words = self.line.words[:_MAX_LAUNCHER_WORDS]
        for position, word in enumerate(words[:-2]):
            if words[position + 1].text.startswith("-") and " " not in word.text:
                inner = CommandLine.of(words[position:], self.walker.programs)
                roles = {role for role, _ in (*inner.values, *inner.roles())}
                if inner.spec.stdin in ("shell", "code") and roles & {"shell", "code"}:
                    with guesses.possibly(self.walker), self.walker.nested():
                        run_program(self.walker, self.line.words[position:], self.state, None)
                    return

    def apply_options(self) -> None:
        values = self.line.values
        for role, word in values:
            if role == "chdir":
                self._enter(word)
            elif role == "method":
                self.access = _METHODS.get(word.text.upper(), UNKNOWN)
        for role, word in values:
            if role in _RUNNERS:
                _RUNNERS[role](self, [word])
            elif role != "text":
                apply_role(self, role, word, 0)
        for role, word in values:
            if role == "base":
                self._enter(word)

    def _enter(self, folder: Word) -> None:
        self.effects.file(folder, READ)
        self.state = moved(self.state, folder.text)
        self.effects = Effects(self.walker, self.state)

    def _apply_operands(self) -> None:
        spec, line = self.spec, self.line
        levels = EVERY_LEVEL if spec.recursive else 0
        for position, (role, word) in enumerate(self.roles):
            if role == "text":
                # After a long option that the table lacks, it may be that option's file or URL.
                if line.doubtful.get(position, "").startswith("--") and spec.repeated == "text":
                    self.effects.rooted(word)
            elif role in _RUNNERS:
                _RUNNERS[role](self, [word for _, word in self.roles[position:]])
                return
            elif role == "revision" and line.plain_from is not None and position >= line.plain_from:
                self.effects.pathspec(word, self.access)
            else:
                apply_role(self, role, word, levels)
        if spec.repeated == "command":
            self.run_command([])

    def unread_code(self, word: Word) -> None:
        self.took_code = True
        self.walker.unread(f"code for {self.line.name}", word.span)

    def read_script_file(self, word: Word) -> None:
        """A script on disk is only read; one that comes down a pipe is code in the call."""
        if _stream(word.text):
            self.unread_code(word)
        else:
            self.effects.file(word, READ)

    def run_shell(self, code: Word) -> None:
        """`sh -c CODE NAME ARGUMENTS...`, or an option whose value is run."""
        state = for_child(self.state)
        if self.spec.stdin == "shell":
            given = [each.text for _, each in self.roles if each is not code]
            state = {**state, "0": given[0] if given else "sh", POSITIONAL: ITEM.join(given[1:])}
        self._run_code(code, state, self.stdin)

    def _run_code(self, code: Word, state: State, stdin: Stream | None) -> None:
        self._elsewhere(
            lambda at: self.walker.run_script(code.literal, at, stdin, code.span), state
        )

    def _elsewhere(self, run: Callable[[State], object], state: State) -> None:
        """Run something here, or on the machine or in the container that this program reaches."""
        self.took_code = self.ran_another = True
        walker = self.walker
        was_contained = walker.contained
        walker.contained = was_contained or self.spec.contained
        try:
            with walker.nested():
                run({CWD: "~"} if self.spec.remote else {} if self.spec.contained else state)
        finally:
            walker.contained = was_contained

    def _run_line(self, words: list[Word]) -> None:
        """Words that the program joins and hands to a shell, as ssh and watch do."""
        code = " ".join(word.literal for word in words)
        self._run_code(Word(code, code, _span_of(words)), for_child(self.state), self.stdin)

    def run_command(self, words: list[Word], incidental: bool = False) -> None:
        state, remaining = self.state, iter(self._spliced() + words)
        self.walker.spend(len(words))
        for word in remaining:
            if found := _assignment(word.literal):
                value = word.after(found.end())
                state = Effects(self.walker, state).set_variable(found[1], value, exported=True)
            elif word.text not in ("-", "--"):
                break
        else:
            return
        inner = [word, *remaining]
        self._elsewhere(
            lambda at: run_program(self.walker, inner, at, self.stdin, incidental), state
        )

    def _spliced(self) -> list[Word]:
        """The command's start, where an option gives it: `env -S`, `docker run --entrypoint`."""
        given = [word for role, word in self.line.values if role == "splice"]
        if given and any(re.search(r"""['"\\$]""", word.literal) for word in given):
            self.unread_code(given[0])
        return [word.saying(piece) for word in given for piece in word.literal.split()]

    def _run_script(self, words: list[Word]) -> None:
        """A script on disk is judged on its arguments alone."""
        script = words[0]
        if _stream(script.text):
            if script.text == PIPE_FILE or self.stdin is None:
                self.unread_code(script)
            for word in words[1:]:
                self.effects.guess(word)
            return
        if script.text.startswith("+"):  # An option, as in `bash +e -c ...`, so not the script.
            self.unread_code(script)
        self.took_code = True
        self.effects.file(script, READ)
        line = CommandLine.of(words, self.walker.programs)
        if "." not in line.name:  # A script that is only named like a program is not that program.
            line = CommandLine(line.name, UNKNOWN_PROGRAM, words[1:])
        note_command(self.walker, line, words, incidental=True)
        with self.walker.nested():
            Run(self.walker, line, script, self.state, self.stdin).apply()

    def _read_stdin(self, stdin: Stream) -> None:
        kind, word = self.spec.stdin, self.program.saying(stdin.text)
        if kind == "patch":
            strips = [value.text for role, value in self.line.values if role == "strip"]
            self.effects.patch(word, "".join(strips[-1:]))
        elif kind == "files":
            for name in stdin.text.splitlines() if stdin.kind == "listing" else [HOLE]:
                self.effects.file(word.saying(name), READ)
        elif stdin.kind == "file" or kind == "sql":
            return  # A script on disk; and clients.py reads SQL.
        elif kind == "shell" and stdin.kind == "text" and stdin.text != HOLE:
            self._run_code(word, for_child(self.state), None)
        else:
            self.unread_code(word)


# Roles that take their word and all that follow it.
_RUNNERS: dict[str, Callable[[Run, list[Word]], None]] = {
    "command": Run.run_command,
    "module": lambda run, words: run.run_command(words, incidental=True),
    "script": Run._run_script,
    "line": Run._run_line,
}
