"""From a call's arguments to its targets."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from guardrails.limits import (
    MAX_ARGUMENT_PATH,
    MAX_CODE,
    MAX_NESTING,
    MAX_TARGETS,
    MAX_VALUES,
    Deadline,
    PastLimit,
)
from guardrails.targets.braces import expand_glob
from guardrails.targets.hosts import host_targets, is_connection_string, is_url, mail_targets
from guardrails.targets.model import DEEP, DELETE, EVERY_LEVEL, READ, UNKNOWN, WRITE, Target, unread
from guardrails.targets.names import any_table, name_target, named_table, split_name
from guardrails.targets.patches import patched_files
from guardrails.targets.paths import (
    file_server,
    is_file_url,
    is_rooted,
    join,
    marked_plain_path,
    path_target,
    plain_path_target,
)
from guardrails.targets.programs import Programs
from guardrails.targets.prose import is_plainly_sql, opens_like_sql
from guardrails.targets.tools import Tool, words_of

_FOLDER_KEYS = (
    *("cwd", "workdir", "workingdir", "workingdirectory", "directory", "dir", "folder"),
    *("basedir", "rootdir", "dirpath", "folderpath", "directorypath"),
)
_WORD_KEYS = ("args", "argv", "arguments")
_SOURCE_WORDS = frozenset({"source", "sources", "src", "from", "old"})
_RESULT_WORDS = frozenset({"output", "out", "dest", "dst", "destination", "save"})
_changes_shell = re.compile(r"\b(?:cd|pushd|export)\s|\w=").search
# `code` is also a voucher, an airport or a status; one plain token runs nothing.
_token = re.compile(r"[\w.#/+-]*").fullmatch

Siblings = Mapping[Any, Any]


class CallReader:
    """Reads one call. Each `_read_KIND` method takes a string and the object that holds it."""

    __slots__ = ("cwd", "deadline", "dialect", "programs", "targets", "tool", "values")

    def __init__(
        self, tool: Tool, programs: Programs, cwd: str | None, dialect: str | None
    ) -> None:
        self.tool = tool
        self.programs = programs
        self.cwd = cwd
        self.dialect = dialect
        self.targets: list[Target] = []
        self.values = 0
        self.deadline: Deadline | None = None

    def read(self, arguments: Mapping[str, Any]) -> list[Target]:
        self._object(arguments, "", "text", 0)
        if self.tool.searches_cwd and self.cwd and not any(t.kind == "path" for t in self.targets):
            self._read_path(".", "cwd", arguments)
        if len(self.targets) > MAX_TARGETS:
            raise PastLimit(f"it has more than {MAX_TARGETS:,} targets")
        return self.targets

    def _object(self, members: Siblings, prefix: str, inherited: str, depth: int) -> None:
        tool = self.tool
        for key, value in members.items():
            kind = tool.kinds.get(key) or tool.kind_of(str(key))
            argument = f"{prefix}{key}"
            if prefix:
                kind = (tool.declares_paths and tool.declared_at(argument)) or kind
                if kind == "text" and str(key).lower() in _CARRIERS.get(inherited, ()):
                    kind = inherited
                elif inherited in ("path", "address") and "." in str(key):  # A map by name.
                    _READERS[inherited](self, str(key), argument, {})
            if not isinstance(value, str):
                self._nested(value, argument, kind, members, depth + 1)
            elif kind != "text":
                _READERS[kind](self, value, argument, members)

    def _nested(self, value: Any, argument: str, kind: str, siblings: Siblings, depth: int) -> None:
        if not isinstance(value, list | tuple | Mapping):
            return
        self.values += len(value)
        if depth > MAX_NESTING:
            raise PastLimit(f"its arguments are nested more than {MAX_NESTING} deep")
        if len(argument) > MAX_ARGUMENT_PATH:
            raise PastLimit(f"an argument's name is longer than {MAX_ARGUMENT_PATH:,} characters")
        if self.values > MAX_VALUES or len(self.targets) > MAX_TARGETS:
            raise PastLimit(f"it has over {MAX_VALUES:,} values or {MAX_TARGETS:,} targets")
        if isinstance(value, Mapping):
            self._object(value, argument + ".", kind, depth)
        elif kind == "shell" and _is_words(value, argument):
            self._shell("", [str(word) for word in value], argument, siblings)
        else:
            if kind == "shell":
                self._in_one_shell(value, argument, siblings)
            for position, item in enumerate(value):
                if not isinstance(item, str):
                    self._nested(item, f"{argument}.{position}", kind, siblings, depth + 1)
                elif kind != "text":
                    _READERS[kind](self, item, f"{argument}.{position}", siblings)
                    if len(self.targets) > MAX_TARGETS:
                        break

    def _in_one_shell(self, commands: Any, argument: str, siblings: Siblings) -> None:
        """A list of commands may be run by one shell, in which a `cd` lasts."""
        lines = [each for each in commands if isinstance(each, str)]
        if any(map(_changes_shell, lines[:-1])):
            count = len(self.targets)
            self._shell("\n".join(lines), [], argument, siblings)
            for target in self.targets[count:]:
                target.sure, target.span = False, None

    def _read_path(self, text: str, argument: str, siblings: Siblings) -> None:
        tool = self.tool
        if server := file_server(text):
            self.targets += host_targets(server, tool.access, argument)
        if ":" in text and is_url(text.strip()) and not is_file_url(text.strip()):
            self.targets += host_targets(text, tool.access, argument, self.cwd)
            if ".." not in text:  # A file tool would resolve `http://x/../..` as a path.
                return
        cwd, descends = self.cwd, tool.descends
        accesses: tuple[str, ...] = (tool.access,)
        if len(siblings) > 1 or "." in argument:
            cwd, accesses = self._path_in_context(text, argument, siblings)
            descends = descends or siblings.get("recursive") is True
        for access in accesses:
            if target := plain_path_target(text, cwd, access, argument):
                if descends and not (access == WRITE and tool.moves):
                    target.levels = EVERY_LEVEL
                self.targets.append(target)

    def _path_in_context(
        self, text: str, argument: str, siblings: Siblings
    ) -> tuple[str | None, tuple[str, ...]]:
        """The folder that a path is relative to, and its accesses, given its neighbours."""
        tool = self.tool
        if text is _sibling(siblings, _FOLDER_KEYS):
            runs = _sibling(siblings, ("command", "cmd", "script")) is not None
            return self.cwd, (READ if runs and not tool.fixed_access else tool.access,)
        folder = self._folder(siblings)
        if tool.fixed_access:
            return folder, (tool.access,)
        if not tool.moves:
            return folder, (_access_by_name(argument, tool),)
        if _SOURCE_WORDS.isdisjoint(words_of(argument)) and text is not siblings.get("path"):
            return folder, (WRITE,)
        return folder, (READ, DELETE)

    def _folder(self, siblings: Siblings, keys: tuple[str, ...] = _FOLDER_KEYS) -> str | None:
        folder = _sibling(siblings, keys)
        return join(self.cwd, marked_plain_path(folder)) if isinstance(folder, str) else self.cwd

    def _read_place(self, text: str, argument: str, siblings: Siblings) -> None:
        """`source` or `destination` of a tool that may be about airports as well as files."""
        if (text.startswith(("/", "~/")) or is_url(text)) and " " not in text:
            self._read_path(text, argument, siblings)

    def _read_glob(self, text: str, argument: str, siblings: Siblings) -> None:
        folder = self._folder(siblings, ("path", *_FOLDER_KEYS))
        if folder == self.cwd and self.cwd and not is_rooted(text):
            self._read_path(".", argument, {})
        for glob in expand_glob(text) if not text.startswith("!") else ():
            beneath = glob if "/" in glob else f"{DEEP}/{glob}"
            if target := path_target(beneath, folder, self.tool.access, argument):
                self.targets.append(target)

    def _read_rooted_glob(self, text: str, argument: str, siblings: Siblings) -> None:
        """A pattern that only lists names matters where it leaves the folder being listed."""
        if is_rooted(text) or ".." in text:
            self._read_glob(text, argument, siblings)

    def _read_host(self, text: str, argument: str, siblings: Siblings) -> None:
        targets = host_targets(text, self.tool.access, argument, self.cwd)
        if "port" in siblings and re.fullmatch("[0-9]{1,5}", port := str(siblings["port"])):
            for target in targets:
                target.port = target.port or int(port)
        self.targets += targets
        if len(siblings) > 1 and targets and targets[0].url_path is not None and "?" not in text:
            path = _sibling(siblings, ("path", "endpoint"))
            if isinstance(path, str) and path is not text and not is_url(path):
                self.targets += host_targets(f"{text}/{path}", self.tool.access, argument, self.cwd)

    def _read_address(self, text: str, argument: str, siblings: Siblings) -> None:
        self.targets += mail_targets(text, self.tool.access, argument)

    def _read_database(self, text: str, argument: str, siblings: Siblings) -> None:
        access = self.tool.access
        if is_url(text) or is_connection_string(text):
            self._read_host(text, argument, siblings)
            return
        if "/" in text:  # SQLite and DuckDB databases are files.
            self._read_path(text, argument, {})
        for name in split_name(text):
            self.targets.append(name_target("database", (name,), access, argument))
        if self.tool.on_whole_database and not self._has_kind(siblings, "table", "sql", "query"):
            self.targets += any_table(access, argument)

    def _has_kind(self, siblings: Siblings, *kinds: str) -> bool:
        return any(self.tool.kind_of(str(key)) in kinds for key in siblings)

    def _read_table(self, text: str, argument: str, siblings: Siblings) -> None:
        if len(siblings) == 1 and "," not in text:
            self.targets += named_table(text, self.tool.access, argument)
            return
        schema = _sibling(siblings, ("schema", "schemaname"))
        for name in text.split(",", MAX_TARGETS):
            if schema and isinstance(schema, str) and "." not in name:
                name = f"{schema}.{name}"
            self.targets += named_table(name, self.tool.access, argument)

    def _read_shell(self, text: str, argument: str, siblings: Siblings) -> None:
        self._shell(text, [], argument, siblings)

    def _shell(self, text: str, words: list[str], argument: str, siblings: Siblings) -> None:
        folder, stdin, variables = self.cwd, "", {}
        if len(siblings) > 1:
            folder, more = self._folder(siblings), _sibling(siblings, _WORD_KEYS)
            given = _sibling(siblings, ("stdin", "input"))
            stdin = given if isinstance(given, str) else ""
            if isinstance(given := _sibling(siblings, ("env", "environment")), Mapping):
                variables = {str(name): str(value) for name, value in given.items()}
            if isinstance(more, str):
                text = f"{text} {more}"
            elif isinstance(more, list | tuple):
                words = words + [str(word) for word in more]
        given_size = sum(map(len, (*words, *variables.values()))) if words or variables else 0
        if len(text) + len(stdin) + given_size > MAX_CODE:
            raise PastLimit(f"a command is longer than {MAX_CODE:,} characters")
        context = argument, self.programs, self._deadline()
        self.targets += _shell_reader()(text, words, stdin, variables, folder, *context)

    def _deadline(self) -> Deadline:
        if self.deadline:
            self.deadline.check()
        else:
            self.deadline = Deadline()
        return self.deadline

    def _read_sql(
        self, text: str, argument: str, siblings: Siblings, guessed: bool = False
    ) -> None:
        from guardrails.targets.sql import read_sql

        dialect = self.tool.dialect or self.dialect
        self.targets += read_sql(text, dialect, argument, self.cwd, self._deadline(), guessed)

    def _read_query(self, text: str, argument: str, siblings: Siblings) -> None:
        if opens_like_sql(text):
            # With a tool that runs queries, what is plainly SQL asks even if it does not parse.
            plainly = self.tool.runs_queries and is_plainly_sql(text)
            self._read_sql(text, argument, siblings, guessed=not plainly)

    def _read_code(self, text: str, argument: str, siblings: Siblings) -> None:
        if text.strip():
            self.targets.append(unread("inline code", argument))

    def _read_maybe_code(self, text: str, argument: str, siblings: Siblings) -> None:
        if self.tool.runs_code or not _token(text):
            self._read_code(text, argument, siblings)

    def _read_patch(self, text: str, argument: str, siblings: Siblings) -> None:
        for path, access in patched_files(text):
            if target := path_target(path, self._folder(siblings), access, argument):
                self.targets.append(target)


@cache
def _shell_reader() -> Callable[..., list[Target]]:
    """Loaded at first use, so that calls with no shell never pay for its grammar."""
    from guardrails.targets.shell import read_shell

    return read_shell


def _sibling(siblings: Siblings, names: tuple[str, ...]) -> Any:
    """The value under the first of `names` that is a key, however that key is written."""
    # Searched once for each path in an object, so a huge object must not be scanned.
    if len(siblings) > 64:
        return next((siblings[name] for name in names if name in siblings), None)
    keys = {str(key).lower().replace("_", "").replace("-", ""): key for key in siblings}
    return next((siblings[keys[name]] for name in names if name in keys), None)


def _access_by_name(argument: str, tool: Tool) -> str:
    """An attachment that is sent is read, and a reader may write its `output_path`."""
    if tool.sends and "attachment" in argument.lower():
        return READ
    writes = tool.access == READ and not _RESULT_WORDS.isdisjoint(words_of(argument))
    return UNKNOWN if writes else tool.access


def _is_words(items: Any, argument: str) -> bool:
    """Whether a list is one command's words, and not a list of commands."""
    if not items or argument.lower().endswith("commands"):
        return False
    if any(isinstance(item, list | tuple | Mapping) for item in items):
        return False
    return len(str(items[0]).split()) == 1


# Keys that carry their parent's meaning: `{"to": [{"email": ...}]}`.
_CARRIERS = {
    "address": ("email", "address", "emailaddress"),
    "table": ("name",),
    "path": ("name",),
    "sql": ("text",),
    "shell": ("program", "executable", "text"),
}
_READERS = {
    name.removeprefix("_read_").replace("_", " "): method
    for name, method in vars(CallReader).items()
    if name.startswith("_read_")
} | {"url": CallReader._read_host}
