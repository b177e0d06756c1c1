"""What the shell knows at one point of a script. A state is never changed, only replaced."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from guardrails.limits import MAX_VARIABLES, PastLimit
from guardrails.targets.model import HOLE, STAR
from guardrails.wordlists import word_set

State = Mapping[str, str]  # Variables by name, and the entries below, which no name can clash with.

CWD = ".cwd"
FOLDER_STACK = ".stack"
LOCALS = ".locals"
EXPORTED = ".exported"
READ_ONLY = ".read only"
POSITIONAL = "@"
ITEM = "\x07"  # Between the items of an array.

MAX_STATES = 8

# Set by the shell or the system to a number or a simple name.
_SIMPLE = word_set(
    "$ ! ? # RANDOM SECONDS LINENO PPID BASHPID UID EUID USER LOGNAME HOSTNAME EPOCHSECONDS"
)


class Unreadable(Exception):
    """The message completes "The call holds ..."."""


class Stream(NamedTuple):
    """What one command prints and the next reads. A `listing` is file names, one to a line."""

    text: str
    kind: str = "text"  # Or "listing", or "file" for a redirection from one.


UNKNOWN_STREAM = Stream(HOLE)
SILENCE = Stream("")


def value_of(state: State, name: str) -> str:
    if name in state:
        return state[name]
    if name == "PWD":
        return state.get(CWD, ".")
    if name.isdigit() and name != "0" and HOLE not in (given := state.get(POSITIONAL, HOLE)):
        return "".join(given.split(ITEM)[int(name[:9]) - 1 : int(name[:9])])
    return "~" if name == "HOME" else STAR if name in _SIMPLE else HOLE


def assigned(state: State, name: str, value: str) -> State:
    if len(state) > MAX_VARIABLES:
        raise PastLimit(f"a command sets more than {MAX_VARIABLES} variables")
    return {**state, name: value}


def noted(state: State, entry: str, name: str) -> State:
    """With `name` added to the names under LOCALS, EXPORTED or READ_ONLY."""
    names = state.get(entry, "").split()
    return state if name in names else assigned(state, entry, " ".join([*names, name]))


def for_child(state: State) -> State:
    """What a new process inherits."""
    names = (CWD, EXPORTED, "HOME", *state.get(EXPORTED, "").split())
    return {name: state[name] for name in names if name in state}


def merged(states: Iterable[State]) -> list[State]:
    """The distinct states; or, where there are too many to follow, one that covers them all."""
    distinct: list[State] = []
    for state in states:
        if state not in distinct:
            distinct.append(state)
        if len(distinct) > MAX_STATES:
            distinct = [widened(distinct)]
    return distinct


def widened(states: list[State]) -> State:
    """One state in which whatever differs among them is unknown."""
    names = {name for state in states for name in state}
    first = states[0]
    return {
        name: first[name] if all(s.get(name) == first.get(name) for s in states) else HOLE
        for name in names
    }


def followed_by(first: Stream, second: Stream) -> Stream:
    if not first.text or not second.text:
        return first if first.text else second
    if first.kind != second.kind or len(first.text) > 65536 or HOLE in (first.text, second.text):
        return UNKNOWN_STREAM
    return Stream(first.text + second.text, first.kind)
