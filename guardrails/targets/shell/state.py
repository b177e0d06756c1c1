"""What the shell knows at one point of a script. A state is never changed, only replaced."""

from collections.abc import Iterable, Mapping
from itertools import takewhile
from typing import NamedTuple

from guardrails.limits import MAX_VARIABLES, PastLimit
from guardrails.targets.model import DEEP, HOLE, STAR
from guardrails.targets.paths import is_rooted, join
from guardrails.wordlists import word_set

State = Mapping[str, str]  # Variables by name, and the entries below, which no name can clash with.

CWD = ".cwd"
IF_CD_FAILED = ".if cd failed"  # The other folders that the shell may be in.
STOPS_ON_ERROR = ".set -e"
FOLDER_STACK = ".stack"
LOCALS = ".locals"
EXPORTED = ".exported"
READ_ONLY = ".read only"
POSITIONAL = "@"
ITEM = "\x07"  # Between the items of an array.

MAX_STATES = 8

_ALWAYS_THERE = word_set("/ ~ /tmp /var/tmp")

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


def other_folders(state: State) -> list[str]:
    return state[IF_CD_FAILED].split(ITEM) if state.get(IF_CD_FAILED) else []


def moved(state: State, place: str) -> State:
    """After a change of folder that worked."""
    others = [] if is_rooted(place) else other_folders(state)
    # `cd ..` is taken to undo a `cd` that worked, or every script would seem to leave its project.
    if not place.startswith(".."):
        others = [_folder(other, place) for other in others]
    return _in_folder(state, _folder(state.get(CWD), place), others)


def may_have_stayed(state: State, before: list[State]) -> State:
    """A script goes on after a `cd` that fails."""
    here = state.get(CWD, ".")
    left = [each for each in before if each.get(CWD, ".") != here]
    if len(left) < len(before) or state.get(STOPS_ON_ERROR) == "on":
        return state
    earlier = [folder for each in left for folder in (each.get(CWD, "."), *other_folders(each))]
    if here in earlier or here in _ALWAYS_THERE:
        return state
    return _in_folder(state, here, other_folders(state) + earlier)


def _folder(start: str | None, place: str) -> str:
    """With each `name/..` dropped, so that a loop which goes down and up ends where it began."""
    folder = join(start, place.rstrip("/") or place)
    if ".." not in folder:
        return folder
    names: list[str] = []
    for name in folder.split("/"):
        last = names[-1] if len(names) > 1 else ""
        if name == ".." and last.strip(".") and last != DEEP and HOLE not in last:
            names.pop()
        else:
            names.append(name)
    return "/".join(names) or "/"


def _in_folder(state: State, folder: str, others: list[str]) -> State:
    kept = sorted(set(others) - {folder}, key=lambda each: (len(each), each))[:MAX_STATES]
    rest = {name: value for name, value in state.items() if name != IF_CD_FAILED}
    return rest | {CWD: folder} | ({IF_CD_FAILED: ITEM.join(kept)} if kept else {})


def for_child(state: State) -> State:
    """What a new process inherits."""
    names = (CWD, IF_CD_FAILED, EXPORTED, "HOME", *state.get(EXPORTED, "").split())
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
    wide = {
        name: first[name] if all(s.get(name) == first.get(name) for s in states) else HOLE
        for name in names
    }
    if HOLE in (wide.get(CWD), wide.get(IF_CD_FAILED)):
        wide.pop(IF_CD_FAILED, None)
        wide[CWD] = _around([each for s in states for each in (s.get(CWD, "."), *other_folders(s))])
    return wide


def _around(folders: list[str]) -> str:
    """A glob that takes in all of them."""
    paths = [folder.split("/") for folder in folders]
    shared = [
        names[0] for names in takewhile(lambda n: len(set(n)) == 1, zip(*paths, strict=False))
    ]
    if not any(shared) or any(".." in path or HOLE in "".join(path) for path in paths):
        return HOLE
    return "/".join([*takewhile(DEEP.__ne__, shared), DEEP])


def followed_by(first: Stream, second: Stream) -> Stream:
    if not first.text or not second.text:
        return first if first.text else second
    if first.kind != second.kind or len(first.text) > 65536 or HOLE in (first.text, second.text):
        return UNKNOWN_STREAM
    return Stream(first.text + second.text, first.kind)
