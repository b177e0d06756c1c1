"""One program's run: its entry in the table, applied to its words."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from guardrails.targets.braces import MARK_BRACES, expand, expand_glob
from guardrails.targets.hosts import is_url, without_secrets
from guardrails.targets.model import (
    DEEP,
    DELETE,
    EVERY_LEVEL,
    HOLE,
    READ,
    UNKNOWN,
    WRITE,
    Target,
    has_mark,
)
from guardrails.targets.names import any_table
from guardrails.targets.paths import join
from guardrails.targets.programs.line import CommandLine, Word, base_name
from guardrails.targets.programs.spec import UNKNOWN_PROGRAM
from guardrails.targets.shell import runners, scripts
from guardrails.targets.shell.clients import client_targets
from guardrails.targets.shell.effects import Effects
from guardrails.targets.shell.outputs import output_of
from guardrails.targets.shell.state import (
    CWD,
    ITEM,
    POSITIONAL,
    UNKNOWN_STREAM,
    State,
    Stream,
    for_child,
)

if TYPE_CHECKING:
    from guardrails.targets.shell.walker import Walker

_MAX_SHOWN = 500
_system_program = re.compile(r"(?:/usr(?:/local)?|/opt/homebrew)?/s?bin/[^/]+").fullmatch
_stream = re.compile(r"-|/dev/(?:stdin|fd/\d+)|/proc/self/fd/\d+").fullmatch
_in_container = re.compile(r"[\w][\w./-]+:").match
_assignment = re.compile(r"([A-Za-z_]\w*)=").match
# Where the grammar has taken a compound command for a simple one's words.
_KEYWORDS = frozenset(
    [
        "{",
        "}",
        "!",
        "if",
        "then",
        "else",
        "elif",
        "fi",
        "for",
        "while",
        "until",
        "do",
        "done",
        "case",
        "esac",
        "coproc",
        "function",
        "[[",
    ]
)
_ACCESSES = {
    "read": (READ,),
    "write": (WRITE,),
    "delete": (DELETE,),
    "path": (UNKNOWN,),
    "edit": (READ, WRITE),
    "move": (READ, DELETE),
}
_METHODS = {
    "GET": READ,
    "HEAD": READ,
    "POST": WRITE,
    "PUT": WRITE,
    "PATCH": WRITE,
    "DELETE": DELETE,
}


def note_command(
    walker: "Walker", line: CommandLine, words: list[Word], incidental: bool = False
) -> Target:
    """An `incidental` command, like a wrapper, matches patterns that name it but not `"*"`."""
    shown = [base_name(words[0].text)] + [word.literal for word in words[1:]]
    for role, word in line.values:
        if role == "secret" and word.literal:
            shown[1:] = [
                each.removesuffix(word.literal) + "***" if each.endswith(word.literal) else each
                for each in shown[1:]
            ]
    target = Target(
        "command", without_secrets(" ".join(shown))[:_MAX_SHOWN], UNKNOWN, walker.argument
    )
    target.line = line
    if words[0].span and words[-1].span:
        target.span = words[0].span[0], max(words[0].span[1], words[-1].span[1])
    if incidental:
        target.wrapper = True
    walker.targets.append(target.note_marks())
    return target


def run_program(
    walker: "Walker",
    words: list[Word],
    state: State,
    stdin: Stream | None,
    incidental: bool = False,
) -> None:
    program = words[0]
    if "/" in program.text and not _system_program(program.text):
        Effects(walker, state).file(program, READ)
    if program.text in _KEYWORDS or (
        not program.text.isprintable() and has_mark(base_name(program.text))
    ):
        walker.unread("a program whose name is not known", program.span)
        line = CommandLine(HOLE, UNKNOWN_PROGRAM, words[1:])
        Run(walker, line, program, state, stdin).apply()
        return
    line = CommandLine.of(words, walker.programs)
    target = note_command(walker, line, words, incidental)
    run = Run(walker, line, program, state, stdin)
    run.apply()
    if run.ran_another and line.spec.wrapper:
        target.wrapper = True
    if line.doubtful and (line.spec.runs_the_rest or (line.root.commands and not line.subcommands)):
        _read_again(run, frozenset(line.doubtful.values()), state)


def _read_again(first: "Run", valued: frozenset[str], state: State) -> None:
    """An option that the table lacks may take a value, and then another word is the command."""
    walker, line = first.walker, first.line
    count, printed = len(walker.targets), walker.printed
    Run(
        walker,
        CommandLine(line.name, line.root, line.words, valued),
        first.program,
        state,
        first.stdin,
    ).apply()
    for target in walker.targets[count:]:
        target.sure = False
        target.wrapper = target.kind == "command"
    walker.printed = printed


class Run:
    __slots__ = (
        "access",
        "effects",
        "line",
        "program",
        "ran_another",
        "roles",
        "spec",
        "state",
        "stdin",
        "took_code",
        "walker",
    )

    def __init__(
        self, walker: "Walker", line: CommandLine, program: Word, state: State, stdin: Stream | None
    ) -> None:
        self.walker = walker
        self.line = line
        self.spec = line.spec
        self.program = program
        self.state = state
        self.stdin = stdin
        self.effects = Effects(walker, state)
        self.access = line.spec.access
        self.roles: list[tuple[str, Word]] = []
        self.ran_another = False
        self.took_code = False  # Its code came as an argument, so standard input is only data.

    def apply(self) -> None:
        spec, line = self.spec, self.line
        if spec.reader != "none":
            runners.READERS[spec.reader](self)
            return
        self.roles = line.roles()
        if spec.default and not any(role == spec.repeated for role, _ in self.roles):
            self.roles.append((spec.repeated, self.program.saying(spec.default)))
        if spec.dialect:
            client_targets(self)
        if line.values:
            self.apply_options()
        if spec.cwd == "fill":
            self.effects.fill(self.program.saying("."))
        elif spec.cwd != "none":
            self.effects.file(self.program.saying("."), spec.cwd)
        self._apply_operands()
        if spec.tables != "none":
            self.effects.add(any_table(spec.tables, self.walker.argument), self.program)
        if spec.stdin != "none" and self.stdin is not None and not self.took_code:
            self._read_stdin(self.stdin)
        if not self.ran_another:
            self.walker.printed = UNKNOWN_STREAM if spec.prints == "unknown" else output_of(self)

    def apply_options(self) -> None:
        values = self.line.values
        for role, word in values:
            if role == "chdir":
                self._enter(word)
            elif role == "method":
                self.access = _METHODS.get(word.text.upper(), UNKNOWN)
        for role, word in values:
            if role != "text":
                self._apply(role, word, 0)
        for role, word in values:
            if role == "base":
                self._enter(word)

    def _enter(self, folder: Word) -> None:
        self.effects.file(folder, READ)
        self.state = {**self.state, CWD: join(self.state.get(CWD), folder.text)}
        self.effects = Effects(self.walker, self.state)

    def _apply_operands(self) -> None:
        spec = self.spec
        levels = EVERY_LEVEL if spec.recursive else 0
        for position, (role, word) in enumerate(self.roles):
            if role in _RUNNERS:
                _RUNNERS[role](self, [word for _, word in self.roles[position:]])
                return
            if role == "revision" and position >= (
                self.line.plain_from if self.line.plain_from is not None else len(self.roles)
            ):
                self.effects.file(word, self.access)
            elif role != "text":
                self._apply(role, word, levels)
        if spec.repeated == "command" and spec.reader == "none":
            self.run_command([])

    def _apply(self, role: str, word: Word, levels: int) -> None:
        if role in _ACCESSES:
            for access in _ACCESSES[role]:
                self._file(word, access, levels)
        elif role in _APPLIERS:
            _APPLIERS[role](self, word)
        elif role in _RUNNERS:
            _RUNNERS[role](self, [word, *(self.line.operands if role == "module" else ())])

    def _file(self, word: Word, access: str, levels: int, sure: bool = True) -> None:
        if self.spec.contained and _in_container(word.text):
            return
        (self.effects.file_anywhere if self.spec.remote else self.effects.file)(
            word, access, levels, sure
        )

    def _into(self, destination: Word) -> None:
        """The destination may be the new name, or a folder that each source lands in."""
        spec, text = self.spec, destination.text
        levels = EVERY_LEVEL if spec.recursive else 0
        self._file(destination, WRITE, 0)
        for role, source in self.roles:
            if role not in ("read", "move"):
                continue
            name = re.split("[/:]", source.text.rstrip("/"))[-1]
            spills = spec.recursive and (
                name in (".", "") or spec.spills or (spec.remote and source.text.endswith("/"))
            )
            folder = text if text.endswith(":") else text + "/"
            if spills and spec.mirrors:
                self._file(destination, DELETE, levels)
            elif spills:
                self._file(destination.saying(folder + DEEP), WRITE, 0, sure=False)
            else:
                self._file(
                    destination.saying(folder + name), DELETE if spec.mirrors else WRITE, levels
                )

    def _name(self, glob: Word) -> None:
        for role, folder in self.roles:
            for each in (
                expand_glob(glob.literal)
                if role == "read" and not glob.literal.startswith("!")
                else ()
            ):
                self.effects.file(glob.saying(f"{folder.text}/{DEEP}/{each}"), READ)

    def _host(self, word: Word) -> None:
        count = len(self.walker.targets)
        for each in word.literal.split(",") if "/" not in word.literal else (word.literal,):
            self.effects.host(word.saying(each), self.access)
        ports = [port.text for role, port in (*self.roles, *self.line.values) if role == "port"]
        if ports and re.fullmatch("[0-9]{1,5}", ports[0]):
            for target in self.walker.targets[count:]:
                target.port = target.port or int(ports[0])

    def _url(self, word: Word) -> None:
        """curl expands braces itself, and takes a URL with no scheme for http."""
        for each in expand(word.literal.translate(MARK_BRACES)):
            bare = "://" not in each and "/" not in each and not each.startswith("file:")
            self.effects.host(word.saying(each + "/" * bare), self.access)

    def _configuration(self, word: Word) -> None:
        """`git config KEY VALUE` sets what `git -c KEY=VALUE` does, for later commands."""
        operands = self.line.operands
        if word is operands[-1] and len(operands) > 1:
            self.effects.setting(word.saying(f"{operands[-2].literal}={word.literal}"))

    def _code(self, word: Word) -> None:
        self.took_code = True
        self.walker.unread(f"code for {self.line.name}", word.span)

    def _code_file(self, word: Word) -> None:
        if word.text != "-":
            self.effects.file(word, READ)
            self._code(word)

    def _shell(self, word: Word) -> None:
        """`sh -c CODE NAME ARGUMENTS...`"""
        state = for_child(self.state)
        if self.spec.stdin == "shell":
            given = [each.text for _, each in self.roles if each is not word]
            state = {**state, "0": given[0] if given else "sh", POSITIONAL: ITEM.join(given[1:])}
        self._run_code(word, state, self.stdin)

    def _run_code(self, word: Word, state: State, stdin: Stream | None) -> None:
        self.took_code = self.ran_another = True
        self._elsewhere(
            lambda inner: self.walker.run_script(word.literal, inner, stdin, word.span), state
        )

    def _elsewhere(self, run: Callable[[State], object], state: State) -> None:
        """Run something on the machine, or in the container, that this program reaches."""
        walker = self.walker
        was_contained = walker.contained
        walker.contained = was_contained or self.spec.contained
        try:
            with walker.nested():
                run({CWD: "~"} if self.spec.remote else {} if self.spec.contained else state)
        finally:
            walker.contained = was_contained

    def _line(self, words: list[Word]) -> None:
        """Words that the program joins and hands to a shell, as ssh and watch do."""
        joined = words[0].saying(" ".join(word.literal for word in words))
        if words[0].span and words[-1].span:
            joined.span = words[0].span[0], max(words[0].span[1], words[-1].span[1])
        self._run_code(joined, for_child(self.state), self.stdin)

    def run_command(self, words: list[Word], incidental: bool = False) -> None:
        state = self.state
        start = 0
        words = self._spliced() + words
        while start < len(words) and (
            (found := _assignment(words[start].literal)) or words[start].text in ("-", "--")
        ):
            if found:
                state = Effects(self.walker, state).set_variable(
                    found[1], words[start].after(found.end()), True
                )
            start += 1
        if start < len(words):
            self.took_code = self.ran_another = True
            self.walker.spend(len(words))
            self._elsewhere(
                lambda inner: run_program(
                    self.walker, words[start:], inner, self.stdin, incidental
                ),
                state,
            )

    def _spliced(self) -> list[Word]:
        """The start of the command, where an option gives it: `env -S`, `docker run --entrypoint`."""
        given = [word for role, word in self.line.values if role == "splice"]
        if any(re.search(r"""['"\\$]""", word.literal) for word in given):
            self._code(given[0])
        return [word.saying(piece) for word in given for piece in word.literal.split()]

    def _module(self, words: list[Word]) -> None:
        self.run_command(words, incidental=True)

    def _script(self, words: list[Word]) -> None:
        """A script on disk is judged on its arguments alone."""
        script = words[0]
        if _stream(script.text):
            if script.text.endswith("/63") or self.stdin is None:
                self._code(script)
            for word in words[1:]:
                self.effects.guess(word)
            return
        self.took_code = True
        self.effects.file(script, READ)
        line = CommandLine.of(words, self.walker.programs)
        if "." not in line.name:
            line = CommandLine(line.name, UNKNOWN_PROGRAM, words[1:])
        note_command(self.walker, line, words, incidental=True)
        Run(self.walker, line, script, self.state, self.stdin).apply()

    def _read_stdin(self, stdin: Stream) -> None:
        kind, word = self.spec.stdin, self.program.saying(stdin.text)
        if kind == "patch":
            self.effects.patch(word)
        elif stdin.kind == "file" or kind == "sql":
            return  # A script on disk; and clients.py reads SQL.
        elif kind == "shell" and stdin.kind == "text" and stdin.text != HOLE:
            self._run_code(word, for_child(self.state), None)
        else:
            self._code(word)


_RUNNERS: dict[str, Callable[[Run, list[Word]], None]] = {
    "command": Run.run_command,
    "module": Run._module,
    "script": Run._script,
    "line": Run._line,
}
_APPLIERS: dict[str, Callable[[Run, Word], None]] = {
    "guess": lambda run, word: run.effects.guess(word, run.access),
    "rooted": lambda run, word: run.effects.rooted(word, run.access),
    "revision": lambda run, word: run.effects.revision(word, run.access),
    "key": lambda run, word: run.effects.file(word, READ, sure=False),
    "fill": lambda run, word: run.effects.fill(word),
    "mount": lambda run, word: run.effects.mount(word),
    "data": lambda run, word: run.effects.attached_file(word, r"[\w.-]*@(.+)"),
    "form": lambda run, word: run.effects.attached_file(word, r"[^=]*=[@<]([^;]+)"),
    "forward": lambda run, word: run.effects.forward(word),
    "setting": lambda run, word: run.effects.setting(word),
    "database": lambda run, word: run.effects.database(word, run.access),
    "table": lambda run, word: run.effects.table(word, run.access),
    "store": lambda run, word: (
        run.effects.file(word, run.access) if word.text != ":memory:" else None
    ),
    "sed": lambda run, word: scripts.read_sed(word, run.effects),
    "awk": lambda run, word: scripts.read_awk(word, run.effects),
    "patch": lambda run, word: run.effects.patch(word),
    "given": lambda run, word: run.effects.attached_file(word, r"(?:[^=]*=)?(.+)"),
    "item": lambda run, word: run.effects.attached_file(word, r"[\w.-]*(?::?=)?@(.+)"),
    "address": lambda run, word: run.effects.address(word),
    "link": lambda run, word: run.effects.host(word, run.access) if is_url(word.literal) else None,
    "repository": lambda run, word: run.effects.repository(word, run.access),
    "image": lambda run, word: run.effects.image(word, run.access),
    "configuration": Run._configuration,
    "into": Run._into,
    "name": Run._name,
    "host": Run._host,
    "url": Run._url,
    "code": Run._code,
    "codefile": Run._code_file,
    "shell": Run._shell,
}
