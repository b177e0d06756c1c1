"""The small statements: groups, tests, arithmetic, definitions and comments."""

import re
from typing import TYPE_CHECKING

from guardrails.targets.model import READ, STAR
from guardrails.targets.shell.effects import Effects
from guardrails.targets.shell.redirects import redirect
from guardrails.targets.shell.runners import tested_files
from guardrails.targets.shell.state import UNKNOWN_STREAM, State, Unreadable, assigned
from guardrails.targets.shell.words import MISREAD, Scanner

if TYPE_CHECKING:
    from guardrails.targets.shell.walker import Call, Walker


def run_bare_redirect(walker: "Walker", call: "Call") -> list[State]:
    """As in `$(<file)`."""
    redirect([call.node], Scanner(walker, call.state), Effects(walker, call.state), None)
    walker.printed = UNKNOWN_STREAM
    return [call.state]


def run_test(walker: "Walker", call: "Call") -> list[State]:
    node = call.node
    double = walker.source.text.startswith(("[[", "(("), node.start_byte)
    words = Scanner(walker, call.state).words(
        node.start_byte + 1 + double, node.end_byte - 1 - double, double
    )
    for word in tested_files(words):
        Effects(walker, call.state).file(word, READ)
    return [call.state]


def run_group(walker: "Walker", call: "Call") -> list[State]:
    node = call.node
    if node.children[0].type != "((":
        return walker.run_all(node.children, [call.state], call.stdin)
    return [arithmetic(walker, node.start_byte + 2, node.end_byte - 2, call.state)]


def arithmetic(walker: "Walker", start: int, end: int, state: State) -> State:
    text = Scanner(walker, state).text_of(start, end)
    for name in re.findall(r"\b([A-Za-z_]\w*+)\s*+(?:[-+*/]?=(?!=)|\+\+|--)", text):
        state = assigned(state, name, STAR)
    return state


def run_subshell(walker: "Walker", call: "Call") -> list[State]:
    walker.run_all(call.node.children, [call.state], call.stdin)
    return [call.state]


def run_define(walker: "Walker", call: "Call") -> list[State]:
    name = call.node.children_by_field_name("name")[0]
    definitions = walker.functions.setdefault(
        walker.source.text[name.start_byte : name.end_byte], []
    )
    if (walker.source, call.node) not in definitions:
        definitions.append((walker.source, call.node))
    return [call.state]


def run_comment(walker: "Walker", call: "Call") -> list[State]:
    """A `#` starts a comment only at the start of a word."""
    before = walker.source.text[max(0, call.node.start_byte - 3) : call.node.start_byte]
    if before[-1:] not in " \t\n;&|(" or re.search(r"\S\\\n\Z", before):
        raise Unreadable(MISREAD)
    return [call.state]
