"""The commands that change the shell's own state: its folder and its variables."""

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from guardrails.targets.model import HOLE, READ, STAR
from guardrails.targets.programs.line import CommandLine, Word
from guardrails.targets.shell.commands import note_command, run_program
from guardrails.targets.shell.effects import Effects
from guardrails.targets.shell.state import (
    CWD,
    EXPORTED,
    FOLDER_STACK,
    ITEM,
    LOCALS,
    POSITIONAL,
    READ_ONLY,
    SILENCE,
    STOPS_ON_ERROR,
    State,
    Stream,
    Unreadable,
    assigned,
    moved,
    noted,
    value_of,
)
from guardrails.targets.shell.words import MISREAD, Scanner, refuse_delayed_code

if TYPE_CHECKING:
    from guardrails.targets.shell.walker import Call, Walker

_assignment = re.compile(r"([A-Za-z_]\w*)(\[.*?\])?(\+?)=", re.S).match
_DECLARING = ("export", "declare", "typeset", "local", "readonly")
_EVALUATING = (*_DECLARING, "let", "read", "unset")


class Use(NamedTuple):
    walker: "Walker"
    line: CommandLine
    words: list[Word]
    state: State
    stdin: Stream | None


def assign(walker: "Walker", node: Node, state: State, exported: bool = False) -> State:
    scanner = Scanner(walker, state)
    found = _assignment(scanner.text, node.start_byte, node.end_byte)
    if not found:
        raise Unreadable(MISREAD)
    name, subscript, appends = found.groups()
    is_array = scanner.text.startswith("(", found.end(), node.end_byte)
    if is_array:
        value = ITEM.join(
            word.text for word in scanner.words(found.end(), node.end_byte, operators=True)
        )
    else:
        value = scanner.value(found.end(), node.end_byte)
    if subscript:
        scanner.text_of(*found.span(2))
    if subscript or (is_array and "]=" in scanner.text[found.end() : node.end_byte]):
        value = HOLE
    elif appends:
        value = value_of(state, name) + (ITEM if is_array else "") + value
    elif not is_array and ITEM in state.get(name, ""):  # It replaces only the first item.
        value += ITEM + state[name].partition(ITEM)[2]
    refuse_delayed_code(value)
    walker.printed = SILENCE
    word = Word(value, value, walker.source.span or (node.start_byte, node.end_byte))
    return Effects(walker, state).set_variable(name, word, exported)


def restored(state: State, earlier: State, names: Iterable[str]) -> State:
    names = set(names)
    kept = {name: value for name, value in state.items() if name not in names}
    return kept | {name: earlier[name] for name in names if name in earlier}


def declare(walker: "Walker", call: "Call") -> list[State]:
    """`export` and its kin, whose assignments are not split into words."""
    state, start = call.state, call.node.start_byte
    words: list[Word] = []
    for child in call.node.children:
        if child.type == "variable_assignment":
            words += Scanner(walker, state).words(start, child.start_byte)
            state, start = assign(walker, child, state), child.end_byte
            name = re.split(
                r"\W", walker.source.text[child.start_byte : child.end_byte], maxsplit=1
            )[0]
            words.append(Word(name, name, walker.source.span or (child.start_byte, child.end_byte)))
    words += Scanner(walker, state).words(start, call.node.end_byte)
    states = run(walker, words, state, call.stdin)
    # `declare -p` only prints, and `local` fails outside a function.
    idle = any(word.text == "-p" for word in words) or (
        words[0].text == "local" and LOCALS not in state
    )
    return [call.state, *states] if idle else states


def unset(walker: "Walker", call: "Call") -> list[State]:
    words = Scanner(walker, call.state).words(call.node.start_byte, call.node.end_byte)
    return walker.run_words(words, call.state, call.stdin)


def run(walker: "Walker", words: list[Word], state: State, stdin: Stream | None) -> list[State]:
    line = CommandLine.of(words, walker.programs)
    if line.name not in ("printf", "command", "builtin", "time"):
        note_command(walker, line, words)
    for word in words if line.name in _EVALUATING else ():
        refuse_delayed_code(word.literal)
    walker.printed = SILENCE
    return BUILTINS.get(line.name, _declare)(Use(walker, line, words, state, stdin))


def _cd(use: Use) -> list[State]:
    walker, line, words, state = use.walker, use.line, use.words, use.state
    here, stack = state.get(CWD, "."), state.get(FOLDER_STACK, HOLE)
    place = line.operands[0] if line.operands else words[0].saying(value_of(state, "HOME"))
    if "-n" in line.flags:  # Only the stack changes.
        return [assigned(state, FOLDER_STACK, HOLE)]
    if line.name == "popd" or (
        line.name == "pushd" and (not line.operands or place.text[:1] == "+")
    ):
        top, _, rest = stack.partition(ITEM)
        folder, stack = (
            (top, rest or HOLE) if line.name == "popd" and len(words) == 1 else (HOLE, HOLE)
        )
        state = {**state, CWD: folder}
    elif place.text == "-":
        state = {**state, CWD: value_of(state, "OLDPWD")}
    else:
        Effects(walker, state).file(place, READ)
        searched = "CDPATH" in state and not place.text.startswith(("/", ".", "~"))
        state = moved({**state, CWD: here}, HOLE if searched else place.text)
        stack = here + ITEM + stack if line.name == "pushd" else stack
    return [{**restored(state, {}, ["PWD"]), "OLDPWD": here, FOLDER_STACK: stack}]


def _declare(use: Use) -> list[State]:
    walker, line, state = use.walker, use.line, use.state
    if "-n" in line.flags and line.name != "export":
        raise Unreadable("a variable that refers to another")
    for word in line.operands:
        name, equals, value = word.literal.partition("=")
        if HOLE in name:
            # It could set any variable, so none is known any longer.
            state = {key: each if key.startswith(".") else HOLE for key, each in state.items()}
            continue
        exported = line.name == "export" or "-x" in line.flags
        if equals or (exported and name in state):
            state = Effects(walker, state).set_variable(
                name, word.saying(value if equals else state[name]), exported
            )
        elif exported:
            state = noted(state, EXPORTED, name)
        if line.name == "readonly" or "-r" in line.flags:
            state = noted(state, READ_ONLY, name)
        if (
            line.name in ("local", "declare", "typeset")
            and LOCALS in state
            and "-g" not in line.flags
        ):
            state = noted(state, LOCALS, name)
    return [state]


def _read(use: Use) -> list[State]:
    line, state, stdin = use.line, use.state, use.stdin
    if "-C" in line.flags:
        raise Unreadable("code that runs for each line of a file")
    names = [word.text for word in (*line.operands, *line.flags.get("-a", ()))] or [
        "REPLY" if line.name == "read" else "MAPFILE"
    ]
    if line.name == "read" and len(names) == 1 and stdin and stdin.kind == "listing":
        return [assigned(state, names[0], path) for path in stdin.text.splitlines()] or [state]
    return [
        {**state, **dict.fromkeys([*names, "OPTARG"] if line.name == "getopts" else names, HOLE)}
    ]


def _unset(use: Use) -> list[State]:
    line, state = use.line, use.state
    names = [word.text.partition("[")[0] for word in line.operands]
    use.walker.has_unset = True
    return [
        {**state, **dict.fromkeys(names, HOLE)}
        if "IFS" not in names
        else restored(state, {}, names)
    ]


def _set(use: Use) -> list[State]:
    line, state = use.line, use.state
    if line.name == "shift":
        known = not line.operands and HOLE not in state.get(POSITIONAL, HOLE)
        return [
            assigned(state, POSITIONAL, state[POSITIONAL].partition(ITEM)[2] if known else HOLE)
        ]
    given = [word.text for word in line.operands]
    if any(word.startswith("+") for word in given):
        state = assigned(state, STOPS_ON_ERROR, "off")
    elif "-e" in line.flags or any(word.text == "errexit" for word in line.flags.get("-o", ())):
        state = assigned(state, STOPS_ON_ERROR, "on")
    if line.plain_from is not None:
        return [assigned(state, POSITIONAL, ITEM.join(given[line.plain_from :]))]
    # An option can start with `+`, or end a cluster and take a word: `set +o history`.
    while given and given[0].startswith("+"):
        del given[: 2 if given[0].endswith("o") else 1]
    return [assigned(state, POSITIONAL, ITEM.join(given)) if given else state]


def _eval(use: Use) -> list[State]:
    walker, words, state, stdin = use.walker, use.words, use.state, use.stdin
    code = [word.literal for word in words[1:] if word.text != "--"]
    return walker.run_script(" ".join(code), state, stdin, words[-1].span)


def _alias(use: Use) -> list[State]:
    """An alias is judged where it is defined, with unknown words after it."""
    walker, line, state = use.walker, use.line, use.state
    for word in line.operands:
        if code := word.literal.partition("=")[2].strip(" ;&"):
            walker.run_script(code + ' "$@"' * (code[-1] not in ")}"), {}, None, word.span)
    return [state]


def _trap(use: Use) -> list[State]:
    """The code may run at any later point; it is judged here and at the end."""
    if len(use.line.operands) > 1 and (code := use.line.operands[0]).text != "-":
        use.walker.traps.append(code)
        after = use.walker.run_script(code.literal, use.state, None, code.span)
        if any(word.text not in ("EXIT", "0") for word in use.line.operands[1:]):
            return [use.state, *after]
    return [use.state]


def _jump(use: Use) -> list[State]:
    use.walker.jumps.append(use.state)
    return [use.state]


def _printf(use: Use) -> list[State]:
    walker, line, words, state, stdin = use.walker, use.line, use.words, use.state, use.stdin
    run_program(walker, words, state, stdin)
    names = [word.text for word in line.flags.get("-v", ())]
    for name in names:
        refuse_delayed_code(name)
    return [{**state, **dict.fromkeys(names, HOLE)} if names else state]


def _let(use: Use) -> list[State]:
    line, state = use.line, use.state
    return [{**state, **{re.split(r"\W", word.text)[0]: STAR for word in line.operands}}]


def _in_this_shell(use: Use) -> list[State]:
    """`command cd x` and `time cd x` still change this shell."""
    walker, line, words, state, stdin = use.walker, use.line, use.words, use.state, use.stdin
    if line.spec.runs_the_rest and line.operands and line.operands[0].text in BUILTINS:
        with walker.nested():
            return run(walker, line.operands, state, stdin)
    run_program(walker, words, state, stdin)
    return [state]


BUILTINS: dict[str, Callable[[Use], list[State]]] = {
    **dict.fromkeys(("cd", "pushd", "popd"), _cd),
    **dict.fromkeys(_DECLARING, _declare),
    **dict.fromkeys(("read", "mapfile", "readarray", "getopts"), _read),
    **dict.fromkeys(("set", "shift"), _set),
    **dict.fromkeys(("command", "builtin", "time"), _in_this_shell),
    **dict.fromkeys(("break", "continue", "return"), _jump),
    "trap": _trap,
    "unset": _unset,
    "eval": _eval,
    "alias": _alias,
    "printf": _printf,
    "let": _let,
}
