"""Follows a script statement by statement, through every branch, gathering its targets."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from tree_sitter import Node

from guardrails.limits import MAX_NESTING, MAX_STEPS, Deadline, PastLimit
from guardrails.targets.model import HOLE, Span, Target, unread
from guardrails.targets.programs import Programs
from guardrails.targets.programs.line import Word
from guardrails.targets.shell import builtins, control, statements
from guardrails.targets.shell.commands import run_program
from guardrails.targets.shell.effects import Effects
from guardrails.targets.shell.redirects import REDIRECTS, redirect
from guardrails.targets.shell.state import (
    ITEM,
    LOCALS,
    POSITIONAL,
    SILENCE,
    UNKNOWN_STREAM,
    State,
    Stream,
    Unreadable,
    assigned,
    followed_by,
    may_have_stayed,
    merged,
)
from guardrails.targets.shell.syntax import parse
from guardrails.targets.shell.words import MISREAD, Scanner

_DESCRIPTOR = re.compile(r"(?<=\s)(?:\d{1,9}|\{\w{1,64}\})\Z")
_NOT_WORDS = REDIRECTS | {"variable_assignment", "subshell", "comment"}
_not_only_words = re.compile("[<>=(#]").search  # Each of those holds one of these.
_MAX_CLOSERS_TRIED = 32
_STEPS_BETWEEN_CHECKS = 200


@dataclass(slots=True)
class Source:
    text: str
    root: Node | None
    span: Span | None  # For code inside a word of the command: where that word is.
    reads_last_word: bool = False  # It holds `$_`.


_NO_SOURCE = Source("", None, None)


@dataclass(slots=True)
class Call:
    """A statement, with what it inherits."""

    node: Node
    state: State
    stdin: Stream | None
    redirects: list[Node]


class Walker:
    def __init__(self, argument: str, programs: Programs, deadline: Deadline) -> None:
        self.deadline = deadline
        self.argument = argument
        self.programs = programs
        self.targets: list[Target] = []
        self.source = _NO_SOURCE
        self.printed = SILENCE  # By the latest statement.
        self.substituted = UNKNOWN_STREAM  # By the latest `$(...)` or `<(...)`.
        self.contained = False  # Inside a container, whose paths are its own.
        self.functions: dict[str, list[tuple[Source, Node]]] = {}
        self.has_unset = False  # After `unset`, a function may be gone.
        self.traps: list[Word] = []
        self.jumps: list[State] = []  # The state at each `break`, `continue` and `return`.
        self._called: set[str] = set()
        self._running: set[str] = set()
        self._placed = True
        self._steps = 0
        self._next_check = _STEPS_BETWEEN_CHECKS
        self._depth = 0

    def finish(self) -> list[Target]:
        # A shell that outlives the call can run its functions later.
        while waiting := [name for name in self.functions if name not in self._called]:
            for name in waiting:
                self.call_function(name, HOLE, {}, None)
        for t in () if self._placed else self.targets:
            t.span = None
        if len({t.value for t in self.targets}) == len(self.targets):
            return self.targets
        distinct: dict[tuple[object, ...], Target] = {}
        for t in self.targets:
            distinct.setdefault(
                (t.kind, t.value, t.access, t.parts, t.sure, t.levels, t.port, t.url_path, t.line),
                t,
            )
        return list(distinct.values())

    def spend(self, steps: int, pending: int = 0) -> None:
        self._steps += steps
        if self._steps + pending > self._next_check:
            if self._steps + pending > MAX_STEPS:
                raise PastLimit(f"a command takes more than {MAX_STEPS:,} steps to follow")
            self._next_check = min(self._steps + _STEPS_BETWEEN_CHECKS, MAX_STEPS)
            self.deadline.check()

    @contextmanager
    def nested(self) -> Iterator[None]:
        self._descend()
        try:
            yield
        finally:
            self._depth -= 1

    def _descend(self) -> None:
        self._depth += 1
        if self._depth > MAX_NESTING:
            raise PastLimit(f"a command is nested more than {MAX_NESTING} deep")

    def unread(self, what: str, span: Span | None) -> None:
        self.targets.append(unread(what, self.argument, self.source.span or span))

    def run_script(
        self,
        text: str,
        state: State,
        stdin: Stream | None,
        span: Span | None = None,
        own: bool | None = None,
    ) -> list[State]:
        """`own` is given for the call's own text: whether its offsets are the argument's."""
        outer = self.source
        if own is None:
            span = outer.span or span
            self._placed = self._placed and span is not None
            self.spend(len(text) >> 4)
        else:
            self._placed = own
        if HOLE in text:
            self.unread("shell made from an unknown value", span)
        root = parse(text)
        if root is None:
            self.unread("shell that does not parse", span or (0, len(text)))
            self.printed = UNKNOWN_STREAM
            return [state]
        self.source = Source(text, root, span, "$_" in text)
        try:
            return self.run_all(root.children, [state], stdin)
        finally:
            self.source = outer

    def run_all(
        self, nodes: Sequence[Node], states: list[State], stdin: Stream | None
    ) -> list[State]:
        """Statements in order, among which there may be keywords and punctuation."""
        before, printed, last = states, SILENCE, None
        for node in nodes:
            if node.is_named:
                if last and states != before and not control.leaves_on_failure(self, last):
                    states = merged(may_have_stayed(each, before) for each in states)
                before, states, last = states, self.run(node, states, stdin), node
                printed = followed_by(printed, self.printed)
            elif node.type == "&":
                states = before
        self.printed = printed
        return states

    def run(
        self, node: Node, states: list[State], stdin: Stream | None, redirects: Sequence[Node] = ()
    ) -> list[State]:
        self._descend()
        results: list[State] = []
        try:
            for state in states:
                self.spend(1)
                call = Call(node, state, stdin, [*redirects])
                results += _TAKING_REDIRECTS.get(node.type, Walker._statement)(self, call)
        except Unreadable as error:
            self.unread(str(error), (node.start_byte, node.end_byte))
            self.printed, results = UNKNOWN_STREAM, states
        finally:
            self._depth -= 1
        if len(states) > 1:
            self.printed = UNKNOWN_STREAM
        return merged(results) if len(results) > 1 else results

    def _statement(self, call: Call) -> list[State]:
        kind = call.node.type
        if kind not in _STATEMENTS:
            raise Unreadable(f"shell syntax that is not followed ({kind.replace('_', ' ')})")
        if call.redirects:
            stdin, words, _ = redirect(
                call.redirects, Scanner(self, call.state), Effects(self, call.state), call.stdin
            )
            if words:
                raise Unreadable(MISREAD)
            call = replace(call, stdin=stdin)
        self.printed = SILENCE
        states = _STATEMENTS[kind](self, call)
        if call.redirects:
            self.printed = UNKNOWN_STREAM
        return states

    def _command(self, call: Call) -> list[State]:
        node, state, stdin, outer = call.node, call.state, call.stdin, call.redirects
        scanner = Scanner(self, state)
        words: list[Word] = []
        redirects: list[Node] = []
        environment = state
        start, end = node.start_byte, node.end_byte
        # Making a Python object for every word's node costs more than ruling these out.
        for child in node.children if _not_only_words(self.source.text, start, end) else ():
            if (kind := child.type) not in _NOT_WORDS:
                continue
            if kind == "variable_assignment":
                environment = builtins.assign(self, child, environment, exported=True)
            elif kind == "subshell":  # After `time`.
                self.run(child, [state], stdin)
            elif kind != "comment":
                redirects.append(child)
            else:
                raise Unreadable(MISREAD)
            words += scanner.words(start, self._before_descriptor(start, child.start_byte))
            start = child.end_byte
        if outer:
            end = self._before_descriptor(start, end)
        words += scanner.words(start, end)
        diverted = False
        if redirects or outer:
            stdin, more, diverted = redirect(
                redirects + outer, scanner, Effects(self, state), stdin
            )
            words += more
        states = self.run_words(words, environment, stdin) if words else [state]
        if diverted or not words:
            self.printed = SILENCE
        if words and self.source.reads_last_word:
            states = [assigned(each, "_", words[-1].text) for each in states]
        if environment is state:
            return states
        # An assignment ahead of a command lasts for that command alone.
        temporary = [name for name in environment if environment[name] != state.get(name)]
        return [builtins.restored(each, state, temporary) for each in states]

    def _before_descriptor(self, start: int, end: int) -> int:
        """The grammar takes the `0` of `0<file` for an argument."""
        text = self.source.text
        found = text[end : end + 1] in ("<", ">") and _DESCRIPTOR.search(
            text, max(start, end - 70), end
        )
        return found.start() if found else end

    def run_words(self, words: list[Word], state: State, stdin: Stream | None) -> list[State]:
        name = words[0].text
        if name in self.functions and name not in self._running:
            # Where the definition may not have run, a program of that name counts as well.
            definitions = self.functions[name]
            if self.has_unset or not any(self._surely_ran(*each) for each in definitions):
                run_program(self, words, state, stdin)
            return self.call_function(
                name, ITEM.join(word.text for word in words[1:]), state, stdin
            )
        if name in self._running:
            self.unread("a shell function that calls itself", words[0].span)
        if name in builtins.BUILTINS:
            return builtins.run(self, words, state, stdin)
        run_program(self, words, state, stdin)
        return [state]

    def _surely_ran(self, source: Source, definition: Node) -> bool:
        after = definition.next_sibling
        in_background = after is not None and after.type == "&"
        return source is self.source and definition.parent == source.root and not in_background

    def call_function(
        self, name: str, arguments: str, state: State, stdin: Stream | None
    ) -> list[State]:
        self._called.add(name)
        self._running.add(name)
        outer, results, earlier = self.source, [], len(self.jumps)
        try:
            for source, node in list(self.functions[name]):
                self.source = source
                entered = {**state, POSITIONAL: arguments, LOCALS: ""}
                body = node.children_by_field_name("body")[0]
                results += self.run(body, [entered], stdin, node.children_by_field_name("redirect"))
        finally:
            self.source = outer
            self._running.discard(name)
        results = merged(results + self.jumps[earlier:])
        del self.jumps[earlier:]
        return [
            builtins.restored(each, state, [POSITIONAL, LOCALS, *each.get(LOCALS, "").split()])
            for each in results
        ]

    def substitute(self, at: int, end: int, state: State) -> tuple[str, int]:
        """Run the `$(...)`, `<(...)` or `>(...)` at `at`: what it prints, and where it ends."""
        text, root = self.source.text, self.source.root
        stdin = UNKNOWN_STREAM if text[at] == ">" else None
        opener = root and root.descendant_for_byte_range(at + 1, at + 2)
        node = opener.parent if opener and opener.type in ("$(", "<(", ">(") else None
        if node is not None and node.end_byte <= end:
            self.run_all(node.children, [state], stdin)
            self.substituted = self.printed
            return self.printed.text.rstrip("\n"), node.end_byte
        # The grammar passes over some substitutions, in here-documents for one.
        close = at
        for _ in range(_MAX_CLOSERS_TRIED):
            if (close := text.find(")", close + 1, end)) < 0:
                break
            self.spend((close - at) >> 4)
            if parse(f"( {text[at + 2 : close]})"):
                return self.capture(text[at + 2 : close], state, (at, close + 1)), close + 1
        raise Unreadable(MISREAD)

    def capture(self, code: str, state: State, span: Span) -> str:
        self.run_script(code, state, None, span)
        self.substituted = self.printed
        return self.printed.text.rstrip("\n")

    def _redirected(self, call: Call) -> list[State]:
        """The grammar hangs a redirection on a list or pipeline; it is the last command's."""
        children = call.node.children
        redirects = [child for child in children if child.type in REDIRECTS]
        if children[0].type in REDIRECTS:
            redirect(
                redirects + call.redirects,
                Scanner(self, call.state),
                Effects(self, call.state),
                None,
            )
            return [call.state]
        states = self.run(children[0], [call.state], call.stdin, redirects + call.redirects)
        # What follows `<<END` on its line is parsed as part of the here-document.
        for node in redirects:
            for child in node.children if node.type == "heredoc_redirect" else ():
                if child.type == "pipeline" and child.children[0].type in ("|", "|&"):
                    states = merged(states + self.run_all(child.children, states, self.printed))
            for right in node.children_by_field_name("right"):
                states = merged(states + self.run(right, states, call.stdin))
                self.printed = UNKNOWN_STREAM
        return states

    def _pipeline(self, call: Call) -> list[State]:
        *feeding, last = call.node.named_children
        stream = call.stdin
        for stage in feeding:
            self.run(stage, [call.state], stream)
            if stage.type != "comment":
                stream = self.printed
        states = self.run(last, [call.state], stream, call.redirects)
        # zsh runs the last stage in this shell, and the grammar can put an `&&` list inside it.
        return states if states == [call.state] else merged([call.state, *states])


Handler = Callable[[Walker, Call], list[State]]

_TAKING_REDIRECTS: dict[str, Handler] = {
    "command": Walker._command,
    "redirected_statement": Walker._redirected,
    "pipeline": Walker._pipeline,
    "list": control.run_list,
    "negated_command": lambda w, call: w.run(
        call.node.children[-1], [call.state], call.stdin, call.redirects
    ),
}
_STATEMENTS: dict[str, Handler] = {
    "comment": statements.run_comment,
    "subshell": statements.run_subshell,
    "compound_statement": statements.run_group,
    "do_group": statements.run_group,
    "variable_assignments": statements.run_group,
    "function_definition": statements.run_define,
    "test_command": statements.run_test,
    "file_redirect": statements.run_bare_redirect,
    "variable_assignment": lambda w, call: [builtins.assign(w, call.node, call.state)],
    "declaration_command": builtins.declare,
    "unset_command": builtins.unset,
    "if_statement": control.run_if,
    "case_statement": control.run_case,
    "for_statement": control.run_for,
    "while_statement": control.run_while,
    "c_style_for_statement": control.run_counted,
}
