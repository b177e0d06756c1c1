"""What each role of the program table makes of a word."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from guardrails.targets.braces import expand, expand_glob, marked
from guardrails.targets.hosts import is_url
from guardrails.targets.model import DEEP, DELETE, EVERY_LEVEL, READ, STAR, UNKNOWN, WRITE, has_mark
from guardrails.targets.programs.line import Word
from guardrails.targets.shell import scripts

if TYPE_CHECKING:
    from guardrails.targets.shell.commands import Run

_URL_RANGE = re.compile(r"\[\w{1,9}-\w{1,9}(?::\d+)?\]")
_ADDRESS_RANGE = re.compile(r"(?<=\.)\d{1,3}(?:/\d\d?$|-\d{1,3}(?=[\d.-]*$))")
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
        if spec.nests:
            name = source.rpartition("/./")[2].lstrip("/")
        its_contents = name in (".", "") or spec.spills or (spec.remote and source.endswith("/"))
        if spec.nests or not (spec.recursive and its_contents):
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
        run.effects.host(word.saying(_ADDRESS_RANGE.sub(STAR, each)), run.access)
    ports = [port.text for role, port in (*run.roles, *run.line.values) if role == "port"]
    if ports and re.fullmatch("[0-9]{1,5}", ports[0]):
        for target in run.walker.targets[count:]:
            target.port = target.port or int(ports[0])


def _url(run: "Run", word: Word) -> None:
    """curl expands braces and ranges itself, and takes a bare host for the root of its site."""
    for url in expand(marked(_URL_RANGE.sub(STAR, word.literal))):
        run.effects.host(word.saying(url if "/" in url else url + "/"), run.access)


def _upload(run: "Run", word: Word) -> None:
    for name in expand_glob(word.literal):
        run.effects.file(word.saying(name), READ)


def _store(run: "Run", word: Word) -> None:
    if word.text != ":memory:":
        run.effects.file(word, run.access)


def _configuration(run: "Run", word: Word) -> None:
    """`git config KEY VALUE` sets what `git -c KEY=VALUE` does, for later commands."""
    operands = run.line.operands
    if len(operands) > 1 and word is operands[-1]:
        run.effects.setting(word.saying(f"{operands[-2].literal}={word.literal}"), at_once=False)
        is_query = operands[0].text == "get" or any(f.startswith("--get") for f in run.line.flags)
        if not is_query and run.line.flags.keys().isdisjoint(("--global", "--system", "-f")):
            run.effects.file(word.saying("."), WRITE)


def _code_file(run: "Run", word: Word) -> None:
    if word.text != "-":
        run.effects.file(word, READ)
    if word.text != "-" or run.spec.stdin == "none":
        run.unread_code(word)


def _import(run: "Run", word: Word) -> None:
    """A module's name or file, in whose place some interpreters take code."""
    if re.search(r"^data:|[;(`]", word.literal):
        run.unread_code(word)
    else:
        run.effects.rooted(word, READ)


def _goal(run: "Run", word: Word) -> None:
    """make's target, or an assignment, in which it can run a shell."""
    if re.search(r"^\w+!=|\$[({]shell\s", word.literal):
        run.unread_code(word)
    run.effects.rooted(word, run.access)


def _variable(run: "Run", word: Word) -> None:
    """`NAME=VALUE` for a container, which may contact a URL that it is given."""
    if not has_mark(word.text) and is_url(value := word.literal.partition("=")[2]):
        run.effects.host(word.saying(value), UNKNOWN, sure=False)


def _result(run: "Run", word: Word) -> None:
    """Perhaps where output goes, perhaps after its format: `html:/tmp/report`."""
    format_ = re.match(r"\w{2,}:(?=/[^/]|~)", word.literal)
    run.effects.guess(word.after(format_.end()) if format_ else word)


def _output(run: "Run", word: Word) -> None:
    if word.literal.startswith("|"):
        run.effects.shell(word.after(1))
    else:
        run.effects.file(word, WRITE)


def _startup(run: "Run", word: Word) -> None:
    """A file for an editor or a pager; after `+`, a command unless it is a line or a search."""
    if not word.literal.startswith("+"):
        run.effects.file(word, run.access)
    elif not re.fullmatch(r"\+(?:\d*|[FG]|/[\w -]*)", word.literal):
        run.unread_code(word)


def _naming_a_file(pattern: str) -> Callable[["Run", Word], None]:
    """For a word that is text, such as a request body, unless it names a file to send."""

    def apply(run: "Run", word: Word) -> None:
        if found := re.match(pattern, word.literal):
            for name in dict.fromkeys((found[1], *found[1].split(","))):
                run.effects.file(word.saying(name.strip('"')), READ)

    return apply


_APPLIERS: dict[str, Callable[["Run", Word], None]] = {
    "guess": lambda run, word: run.effects.guess(word, run.access),
    "rooted": lambda run, word: run.effects.rooted(word, run.access),
    "revision": lambda run, word: run.effects.revision(word, run.access),
    "repository": lambda run, word: run.effects.repository(word, run.access),
    "image": lambda run, word: run.effects.image(word, run.access),
    "pulled": lambda run, word: run.effects.image(word, READ, sure=False),
    "inventory": lambda run, word: (
        _host(run, word) if "," in word.text else run.effects.file(word, READ)
    ),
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
    "yq": lambda run, word: scripts.read_yq(word, run.effects),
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
    "upload": _upload,
    "scriptfile": lambda run, word: run.read_script_file(word),
    "import": _import,
    "pathspec": lambda run, word: run.effects.pathspec(word, READ),
    "goal": _goal,
    "ref": lambda run, word: run.effects.file(word.saying("."), WRITE),
    "result": _result,
    "variable": _variable,
    "output": _output,
    "startup": _startup,
    "url": _url,
}
