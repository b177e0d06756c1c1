"""Lists, branches and loops. Every branch counts as taken, and each leaves its own state."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from tree_sitter import Node

from guardrails.targets.model import HOLE
from guardrails.targets.shell.state import (
    ITEM,
    POSITIONAL,
    UNKNOWN_STREAM,
    State,
    assigned,
    merged,
    widened,
)
from guardrails.targets.shell.statements import arithmetic
from guardrails.targets.shell.words import Scanner, refuse_delayed_code

if TYPE_CHECKING:
    from guardrails.targets.shell.walker import Call, Walker

Round = Callable[[list[State]], list[State]]

_leaves = re.compile(r"(?:\{.*[;\n]\s*+)?(?:exit|return|continue|break)\b[\s\d;}]*", re.S).fullmatch


def run_list(walker: "Walker", call: "Call") -> list[State]:
    """`a && b || c`, which the grammar nests to the left."""
    steps, node = [], call.node
    while node.type == "list":
        node, operator, *rest = node.children
        steps += [(operator.type, each) for each in reversed(rest)]
    states = walker.run(node, [call.state], call.stdin)
    printed, moves = walker.printed, walker.source.text.startswith("cd ", node.start_byte)
    stopped: list[State] = []  # Where the list can end early, because a command failed.
    while steps:
        operator_type, right = steps.pop()
        redirects = [] if steps else call.redirects
        if operator_type == "&&":
            if not stopped or states[0] is not stopped[-1]:
                stopped = merged(stopped + states)
            states = walker.run(right, states, call.stdin, redirects)
            # What follows `&&` may not run; after a `cd` it is taken to.
            printed = walker.printed if moves and len(stopped) == 1 else UNKNOWN_STREAM
        else:
            failed = merged([call.state, *stopped, *(states if stopped or not moves else ())])
            after = walker.run(right, failed, call.stdin, redirects)
            # `cd build || exit` must not leave the old folder as a possibility.
            states = merged(states + [state for state in after if state not in failed])
            printed = UNKNOWN_STREAM if walker.printed.text else printed
    walker.printed = printed
    return merged(stopped + states) if stopped else states


def leaves_on_failure(walker: "Walker", node: Node) -> bool:
    """As `cd build || exit` does."""
    while node.type == "redirected_statement":
        node = node.children[0]
    if node.type != "list" or node.children[1].type != "||":
        return False
    return bool(_leaves(walker.source.text, node.children[-1].start_byte, node.end_byte))


def run_if(walker: "Walker", call: "Call") -> list[State]:
    clauses = [
        child for child in call.node.children if child.type in ("elif_clause", "else_clause")
    ]
    untaken, results = [call.state], []
    for clause in (call.node, *clauses):
        nodes = [
            child for child in clause.children if child.type not in ("elif_clause", "else_clause")
        ]
        then = next((n for n, child in enumerate(nodes) if child.type == "then"), 0)
        untaken = walker.run_all(nodes[:then], untaken, call.stdin)
        results += walker.run_all(nodes[then:], untaken, call.stdin)
    if not clauses or clauses[-1].type != "else_clause":
        results += untaken
    walker.printed = UNKNOWN_STREAM
    return results


def run_case(walker: "Walker", call: "Call") -> list[State]:
    scanner = Scanner(walker, call.state)
    entering, results = [call.state], [call.state]
    for value in call.node.children_by_field_name("value"):
        scanner.words(value.start_byte, value.end_byte)
    for item in call.node.children:
        if item.type == "case_item":
            close = next(n for n, child in enumerate(item.children) if child.type == ")")
            scanner.words(item.start_byte, item.children[close].start_byte, operators=True)
            states = walker.run_all(item.children[close + 1 :], entering, call.stdin)
            results += states
            if item.children[-1].type in (";&", ";;&"):
                entering = merged(entering + states)
    walker.printed = UNKNOWN_STREAM
    return results


def run_for(walker: "Walker", call: "Call") -> list[State]:
    node = call.node
    [variable], [body] = (
        node.children_by_field_name("variable"),
        node.children_by_field_name("body"),
    )
    name = walker.source.text[variable.start_byte : variable.end_byte]
    values = call.state.get(POSITIONAL, HOLE).split(ITEM)
    if given := node.children_by_field_name("value"):
        values = [
            word.text
            for word in Scanner(walker, call.state).words(given[0].start_byte, given[-1].end_byte)
        ]
    states, earlier = [call.state], len(walker.jumps)
    for value in values or [""]:
        refuse_delayed_code(value)

        def once(entering: list[State], value: str = value) -> list[State]:
            return walker.run(body, [assigned(each, name, value) for each in entering], call.stdin)

        # A wildcard or an unknown value stands for any number of rounds.
        states = (
            _round(walker, once, states)
            if value.isprintable()
            else _repeat(walker, once, states, name)
        )
    walker.printed = UNKNOWN_STREAM
    return merged(states + walker.jumps[earlier:] + ([] if values else [call.state]))


def _round(walker: "Walker", once: Round, states: list[State]) -> list[State]:
    """One round of a loop, which `break` or `continue` may cut short."""
    earlier = len(walker.jumps)
    return merged(once(states) + walker.jumps[earlier:])


def run_while(walker: "Walker", call: "Call") -> list[State]:
    return _repeat(
        walker, lambda states: walker.run_all(call.node.children, states, call.stdin), [call.state]
    )


def run_counted(walker: "Walker", call: "Call") -> list[State]:
    [body] = call.node.children_by_field_name("body")
    state = arithmetic(walker, call.node.start_byte, body.start_byte, call.state)
    return _repeat(walker, lambda states: walker.run(body, states, call.stdin), [state])


def _repeat(
    walker: "Walker",
    once: Round,
    states: list[State],
    variable: str = "",
) -> list[State]:
    """Run a loop's body until it leaves nothing new. What keeps changing becomes unknown."""
    first = _round(walker, once, states)
    unchanged = [{**state, variable: ""} for state in states]
    if any({**state, variable: ""} not in unchanged for state in first):
        latest = _round(walker, once, first)
        while any(state not in first for state in latest):
            covering = [widened(first + latest)]
            if covering == first:
                break
            first, latest = covering, _round(walker, once, covering)
    walker.printed = UNKNOWN_STREAM
    return merged(first + states)
