"""What each role of the program table makes of a word."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from guardrails.targets.braces import MARK_BRACES, expand, expand_glob
from guardrails.targets.model import DEEP, DELETE, EVERY_LEVEL, READ, STAR, UNKNOWN, WRITE
from guardrails.targets.programs.line import Word
from guardrails.targets.shell import scripts

if TYPE_CHECKING:
    from guardrails.targets.shell.commands import Run

_URL_RANGE = re.compile(r"\[\w{1,9}-\w{1,9}(?::\d+)?\]")
_in_container = re.compile(r"\w[\w./-]+:").match
_ACCESSES = {
    "read": (READ,),
    "write": (WRITE,),
    "delete": (DELETE,),
    "path": (UNKNOWN,),
    "edit": (READ, WRITE),
    "move": (READ, DELETE),
}


def apply_role(run: "Run", role: str, word: Word, levels: int) -> None:
    """Roles that are not here, such as `port` and `chdir`, act through other words."""
    if role in _ACCESSES:
        for access in _ACCESSES[role]:
            _file(run, word, access, levels)
    elif role in _APPLIERS:
        _APPLIERS[role](run, word)


def _file(run: "Run", word: Word, access: str, levels: int = 0, sure: bool = True) -> None:
    if run.spec.remote:
        run.effects.file_anywhere(word, access, levels, sure)
    elif not (run.spec.contained and _in_container(word.text)):
        run.effects.file(word, access, levels, sure)


def _into(run: "Run", destination: Word) -> None:
    """The destination may be the new name, or a folder that each source lands in."""
    spec = run.spec
    levels = EVERY_LEVEL if spec.recursive else 0
    folder = destination.text + ("" if destination.text.endswith(":") else "/")
    _file(run, destination, WRITE)
    for source in [word.text for role, word in run.roles if role in ("read", "move")]:
        name = re.split("[/:]", source.rstrip("/"))[-1]
        its_contents = name in (".", "") or spec.spills or (spec.remote and source.endswith("/"))
        if not (spec.recursive and its_contents):
            _file(run, destination.saying(folder + name), DELETE if spec.mirrors else WRITE, levels)
        elif spec.mirrors:
            _file(run, destination, DELETE, levels)
        else:
            _file(run, destination.saying(folder + DEEP), WRITE, sure=False)


def _name(run: "Run", glob: Word) -> None:
    names = [] if glob.literal.startswith("!") else expand_glob(glob.literal)
    for folder in [word.text for role, word in run.roles if role == "read"]:
        for name in names:
            run.effects.file(glob.saying(f"{folder}/{DEEP}/{name}"), READ)


def _host(run: "Run", word: Word) -> None:
    count = len(run.walker.targets)
    for each in word.literal.split(",") if "/" not in word.literal else (word.literal,):
        run.effects.host(word.saying(each), run.access)
    ports = [port.text for role, port in (*run.roles, *run.line.values) if role == "port"]
    if ports and re.fullmatch("[0-9]{1,5}", ports[0]):
        for target in run.walker.targets[count:]:
            target.port = target.port or int(ports[0])


def _url(run: "Run", word: Word) -> None:
    """curl expands braces and ranges itself, and takes a bare host for the root of its site."""
    for url in expand(_URL_RANGE.sub(STAR, word.literal).translate(MARK_BRACES)):
        run.effects.host(word.saying(url if "/" in url else url + "/"), run.access)


def _store(run: "Run", word: Word) -> None:
    if word.text != ":memory:":
        run.effects.file(word, run.access)


def _configuration(run: "Run", word: Word) -> None:
    """`git config KEY VALUE` sets what `git -c KEY=VALUE` does, for later commands."""
    operands = run.line.operands
    if len(operands) > 1 and word is operands[-1]:
        run.effects.setting(word.saying(f"{operands[-2].literal}={word.literal}"))


def _code_file(run: "Run", word: Word) -> None:
    if word.text != "-":
        run.effects.file(word, READ)
    if word.text != "-" or run.spec.stdin == "none":
        run.unread_code(word)


def _naming_a_file(pattern: str) -> Callable[["Run", Word], None]:
    """For a word that is text, such as a request body, unless it names a file to send."""

    def apply(run: "Run", word: Word) -> None:
        if found := re.match(pattern, word.literal):
            run.effects.file(word.saying(found[1].strip('"')), READ)

    return apply


_APPLIERS: dict[str, Callable[["Run", Word], None]] = {
    "guess": lambda run, word: run.effects.guess(word, run.access),
    "rooted": lambda run, word: run.effects.rooted(word, run.access),
    "revision": lambda run, word: run.effects.revision(word, run.access),
    "repository": lambda run, word: run.effects.repository(word, run.access),
    "image": lambda run, word: run.effects.image(word, run.access),
    "database": lambda run, word: run.effects.database(word, run.access),
    "table": lambda run, word: run.effects.table(word, run.access),
    "key": lambda run, word: run.effects.file(word, READ, sure=False),
    "fill": lambda run, word: run.effects.fill(word),
    "mount": lambda run, word: run.effects.mount(word),
    "forward": lambda run, word: run.effects.forward(word),
    "setting": lambda run, word: run.effects.setting(word),
    "patch": lambda run, word: run.effects.patch(word),
    "address": lambda run, word: run.effects.address(word),
    "sed": lambda run, word: scripts.read_sed(word, run.effects),
    "awk": lambda run, word: scripts.read_awk(word, run.effects),
    "code": lambda run, word: run.unread_code(word),
    "shell": lambda run, word: run.run_shell(word),
    "data": _naming_a_file(r"[\w.-]*@(.+)"),
    "form": _naming_a_file(r"[^=]*=[@<]([^;]+)"),
    "given": _naming_a_file(r"(?:[^=]*=)?(.+)"),
    "item": _naming_a_file(r"[\w.-]*(?::?=)?@(.+)"),
    "codefile": _code_file,
    "configuration": _configuration,
    "host": _host,
    "into": _into,
    "link": lambda run, word: run.effects.link(word, run.access),
    "name": _name,
    "store": _store,
    "url": _url,
}
