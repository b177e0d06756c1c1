"""What one word touches, given what it is to the program."""

import re
import shlex
from itertools import pairwise
from typing import TYPE_CHECKING

from guardrails.targets.hosts import host_targets, is_connection_string, is_url, mail_targets
from guardrails.targets.model import (
    DEEP,
    EVERY_LEVEL,
    HOLE,
    READ,
    STAR,
    UNKNOWN,
    WRITE,
    Target,
    mark_wildcards,
)
from guardrails.targets.names import name_target, named_table, split_name
from guardrails.targets.patches import patched_files
from guardrails.targets.paths import is_rooted, path_target
from guardrails.targets.programs.line import Word
from guardrails.targets.shell.state import (
    CWD,
    EXPORTED,
    IF_CD_FAILED,
    READ_ONLY,
    State,
    assigned,
    for_child,
    noted,
    other_folders,
)

if TYPE_CHECKING:
    from guardrails.targets.shell.walker import Walker

_RUNS = re.compile(r"\$\(|`|\bdata:")  # In a prompt or a list of options.
_LONGEST_SETTING = 4096
_FILE_TO_SEND = re.compile(r"fileb://|file://(?!/)")
_REMOTE = re.compile(r"((?:[^/@:]+@)?(?:\[[^]/]+\]|[^/:]{2,})):(.*)", re.S)
_COPY_URL = re.compile(r"(?:scp|sftp)://[^/]*/?(/.*)", re.S)
# `name=URL`, pip's `name @ URL` and HTTPie's `scheme:URL`.
_BEFORE_URL = re.compile(r"[\w.-]+(?:=| ?@ ?|:(?=https?://))(?=[\w+]+://)")
_ADDRESS = re.compile(
    r"(?:[\w.-]+@)?\d{1,3}(?:\.\d{1,3}){3}(?::.*|/.*)?|[\w.-]+@[\w.-]+:.*|(?:localhost|[\w-]+(?:\.[\w-]+)+):\d{2,5}(?:/.*)?"
)
_file_name = re.compile(r"\S*/\S*|\.\S*|[^\s.]\S*\.[A-Za-z]\w{0,9}").fullmatch
_SETTING = re.compile(r"^[\w.-]*=|^@")
_VOLUME_SOURCE = re.compile(r"(?:^|,)(?:source|src|device)=([^,]*)")
# Keys of `git -c` and `ssh -o` whose value is run, or is a host or a file.
_RUN_SETTING = re.compile(
    r"""(?: (?P<alias>alias\.[^=]*=) | pager\.[^=]*= | credential\.[^=]*helper=! | exec=
      | (?:[^=]*\.)?(?:\w*command|pager|editor|fsmonitor|askpass|external|cmd|textconv)[= ]
      | filter\.[^=]*\.(?:clean|smudge|process)=
    )(?P<code>.*)""",
    re.I | re.S | re.X,
)
_HOST_SETTING = re.compile(r"(?:hostname|proxyjump|https?[._]proxy)[= ]+(.*)", re.I)
_FORWARD_SETTING = re.compile(r"(?:local|remote)forward[= ](.*)", re.I)
_PUSH_SETTING = re.compile(r"remote\.[^=]*\.(?:push=(.+)|mirror(?!=false))", re.I)
_PATH_SETTING = re.compile(r"(?:^|,)[\w.-]+[= ]+([/~][^,]*)")
_URL = re.compile(r"\b[a-z]{2,9}://[^\s=,]+")


class Effects:
    __slots__ = ("cwd", "state", "walker")

    def __init__(self, walker: "Walker", state: State) -> None:
        self.walker = walker
        self.state = state
        self.cwd = state.get(CWD)

    def add(self, targets: list[Target], word: Word, sure: bool = True) -> None:
        self.walker.spend(len(targets))
        for target in targets:
            if target.kind != "path" or not self.walker.contained:
                target.span = word.span
                if not sure:
                    target.sure = False
                self.walker.targets.append(target)

    def file(self, word: Word, access: str, levels: int = 0, sure: bool = True) -> None:
        text = word.text
        if not text or text == "-":
            return
        if ":" in text and is_url(word.literal):
            self.host(word, access, sure)
            if ".." not in text:
                return
        if target := path_target(text, self.cwd, access, self.walker.argument):
            if levels:
                target.levels = levels
            self.add([target], word, sure)
        if IF_CD_FAILED in self.state and not is_rooted(text):
            # Or `cd project; grep -r x .` would ask, in a home, about all that the home holds.
            depth = 0 if access == READ else levels
            for folder in other_folders(self.state):
                Effects(self.walker, {CWD: folder}).file(word, access, depth, sure=False)

    def file_anywhere(self, word: Word, access: str, levels: int = 0, sure: bool = True) -> None:
        """A file that may be written `host:path`."""
        remote = None if is_url(word.literal) else _REMOTE.fullmatch(word.literal)
        if remote:
            self.host(word.saying(remote[1]), access)
            place = word.after(remote.start(2))
            path = place.text.lstrip(":").replace("*", STAR) or "."  # The far shell expands it.
            Effects(self.walker, {CWD: "~"}).file(place.saying(path), access, levels, sure)
        else:
            self.file(word, access, levels, sure)
            if found := _COPY_URL.fullmatch(word.literal):
                Effects(self.walker, {CWD: "~"}).file(word.saying(found[1]), access, levels, False)

    def fill(self, folder: Word) -> None:
        """Files whose names the call does not give are written somewhere in the folder."""
        self.file(folder, WRITE)
        self.file(folder.saying(f"{folder.text}/{DEEP}"), WRITE, sure=False)

    def host(self, word: Word, access: str, sure: bool = True) -> None:
        self.add(host_targets(word.literal, access, self.walker.argument, self.cwd), word, sure)

    def database(self, word: Word, access: str) -> None:
        if is_url(word.literal) or is_connection_string(word.literal):
            self.host(word, access)
        else:
            names = split_name(word.literal)
            self.add(
                [name_target("database", (name,), access, self.walker.argument) for name in names],
                word,
            )

    def table(self, word: Word, access: str) -> None:
        self.add(named_table(word.literal, access, self.walker.argument), word)

    def address(self, word: Word) -> None:
        text = f"@{HOLE}" if word.text == HOLE else word.literal
        self.add(mail_targets(text, WRITE, self.walker.argument), word)

    def repository(self, word: Word, access: str) -> None:
        """A remote's name is text; anything else is a URL, `host:path` or a folder."""
        if word.text.startswith("ext::"):
            self.walker.unread("a git remote that runs a command", word.span)
        elif is_url(word.literal) or _REMOTE.fullmatch(word.text):
            self.host(word, access)
        else:
            self.rooted(word, access)

    def image(self, word: Word, access: str, sure: bool = True) -> None:
        registry, slash, _ = word.text.partition("/")
        if slash and ("." in registry or ":" in registry):
            self.host(word.saying(registry), access, sure)

    def patch(self, word: Word, strip: str = "") -> None:
        count = int(strip) if re.fullmatch("[0-9]{1,3}", strip) else None
        for path, access in patched_files(word.literal, count):
            self.file(word.saying(HOLE if strip and count is None else path), access)

    def guess(self, word: Word, access: str = UNKNOWN) -> None:
        """For a word whose meaning is not known: it counts if it looks like a path or a URL."""
        if (setting := _SETTING.match(word.literal)) and not is_url(word.literal):
            word = word.after(setting.end())
        text = word.text
        if is_url(word.literal) or (len(text) < 2048 and _ADDRESS.fullmatch(text)):
            self.host(word, access)
        elif is_rooted(text) or (len(text) < 2048 and _file_name(text)):
            self.file(word.saying(text.partition("::")[0]), access)

    def rooted(self, word: Word, access: str = UNKNOWN) -> None:
        """A name, such as a package's, that is a path only where it starts like one."""
        if (setting := _SETTING.match(word.literal)) and not is_url(word.literal):
            word = word.after(setting.end())
        if word.text.startswith(("/", ".", "~", HOLE + "/")):
            self.guess(word, access)
        else:
            self.link(word, access)

    def link(self, word: Word, access: str) -> None:
        """Text, unless it is a URL. To the AWS tools, `file://name` is a relative path."""
        if found := _FILE_TO_SEND.match(word.literal):
            self.file(word.after(found.end()), READ)
        if "://" in word.literal and (found := _BEFORE_URL.match(word.literal)):
            word = word.after(found.end())
        if is_url(word.literal) and not word.literal.startswith("fileb:"):
            self.host(word, access)

    def revision(self, word: Word, access: str) -> None:
        """A word of git's that names a commit, a file, or a file in a commit."""
        text = word.text
        if ":" in text and not is_url(text):
            self.file(word.saying(re.sub(r"^\(.*?\)", "", text.rpartition(":")[2])), READ)
        elif not text.startswith((HOLE, "~")) or text.startswith((HOLE + "/", "~/")):
            is_range = ".." in text and "../" not in text and text != ".."
            if not is_range and (re.search(r"^[./~\x03]|/$|\.(?!v\d|x$)[A-Za-z]\w*\*?$", text)):
                self.pathspec(word, access)

    def pathspec(self, word: Word, access: str) -> None:
        """git expands quoted wildcards itself, and takes options ahead of a path: `:(top)a`."""
        if not re.match(r":(?:[!^]|\(exclude)", word.literal):
            path = re.sub(r"^:(?:\(.*?\)|/)?", "", word.literal)
            self.file(word.saying(mark_wildcards(path)), access)

    def mount(self, word: Word) -> None:
        """Only the host's side counts. A bare name is a volume."""
        text = word.text
        if "=" in text.partition(":")[0]:
            sources = _VOLUME_SOURCE.findall(text)
            read_only = re.search(
                r"(?:^|,)(?:ro|readonly)(?:=true|=1)?(?:,|$)|^id=|type=secret", text
            )
        else:
            found = re.fullmatch(r"((?:[A-Za-z]:(?=[/\\]))?[^:]*):(.*)", text, re.S)
            sources = [found[1]] if found else [text] if HOLE in text else []
            read_only = re.search(r":.*:(?:\w+,)*ro(?:,|$)", text[-512:])
        for source in sources:
            if is_rooted(source) or source.startswith(".") or "/" in source:
                self.file(word.saying(source), READ if read_only else UNKNOWN, levels=EVERY_LEVEL)

    def forward(self, word: Word) -> None:
        """`ssh -L [bind:]port:host:port`, and curl's `--resolve` and `--connect-to`."""
        fields = re.findall(r"\[[^]]*\]|[^:]+", word.literal)
        for field, following in pairwise([*fields, ""]):
            if not field.isdigit():
                self.host(
                    word.saying(f"{field}:{following}" if following.isdigit() else field), UNKNOWN
                )

    def setting(self, word: Word, at_once: bool = True) -> None:
        """With `at_once`, it is for this command, whose other words follow an alias."""
        if len(word.literal) > _LONGEST_SETTING:
            self.walker.unread("a setting that is too long to read", word.span)
        elif found := _RUN_SETTING.match(word.literal):
            code = found["code"]
            if found["alias"]:
                code = code[1:] if code.startswith("!") else f"git {code}"
                code += " $@" * at_once
            self.shell(word.saying(code))
        elif found := _PUSH_SETTING.match(word.literal):
            self.shell(word.saying("git push . " + shlex.quote(found[1] or "--mirror")))
        elif found := _HOST_SETTING.match(word.literal):
            self.host(word.saying(found[1]), UNKNOWN)
        elif found := _FORWARD_SETTING.match(word.literal):
            self.forward(word.saying(":".join(found[1].split())))
        elif not word.literal.lower().startswith("user."):
            for url in _URL.findall(word.literal):
                self.host(word.saying(url), UNKNOWN, sure=False)
            for path in _PATH_SETTING.findall(word.literal):
                self.file(word.saying(path), UNKNOWN, sure=False)

    def shell(self, word: Word) -> None:
        self.walker.run_script(word.literal, for_child(self.state), None, word.span)

    def set_variable(self, name: str, word: Word, exported: bool) -> State:
        """The state after an assignment. Some variables tell programs what to touch or run."""
        role = self.walker.programs.find("$environment")[1].options.get(name + "=", ("", ""))[1]
        if role == "shell":
            self.shell(word)
        elif (role == "codefile" and word.text) or (role == "code" and _RUNS.search(word.literal)):
            self.walker.unread(f"code loaded through {name}", word.span)
        elif role == "key":
            self.file(word, READ, sure=False)
        elif role == "path":
            self.file(word, UNKNOWN)
        elif role in ("host", "database"):
            (self.host if role == "host" else self.database)(word, UNKNOWN)
        elif exported and is_url(word.literal):
            self.host(word, UNKNOWN, sure=False)
        may_fail = name in self.state.get(READ_ONLY, "").split()
        state = assigned(self.state, name, HOLE if may_fail else word.literal)
        return noted(state, EXPORTED, name) if exported else state
