"""One entry of the program table, checked and compiled."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from guardrails.checking import Checker, suggestion
from guardrails.wordlists import word_set

# What a word can be to a program. As a key of an entry, it lists the options that take one.
ROLES = sorted(
    word_set(
        "text secret read write delete edit move path key into fill store chdir base name guess "
        "rooted revision mount data form host url port forward database table sql shell line "
        "command script module code codefile sed awk setting method patch given item address "
        "link repository image configuration pair filepair rest splice "
        "upload scriptfile import output startup pathspec goal variable result ref "
        "yq strip pulled inventory"
    )
)
_RUNS_THE_REST = ("command", "script", "module", "line")

_FLAGS = (
    "recursive",
    "remote",
    "contained",
    "wrapper",
    "long",
    "bundled",
    "stop",
    "opaque",
    "mirrors",
    "spills",
    "nests",
    "launches",
)
_TEXTS = ("default", "means", "implies", "dialect", "alone", "like", "contacts", "uses")
_CHOICES = {
    "cwd": ("none", "read", "write", "delete", "fill", "escape"),
    "access": ("read", "write", "delete", "unknown"),
    "tables": ("none", "read", "write", "delete", "unknown"),
    "stdin": ("none", "shell", "sql", "code", "patch", "files"),
    "prints": (
        "unknown",
        "nothing",
        "word",
        "lines",
        "stdin",
        "files",
        "folder",
        "temporary",
        "echo",
        "printf",
        "date",
        "basename",
        "dirname",
        "realpath",
        "revision",
        "program",
    ),
    "reader": ("none", "find", "xargs", "parallel", "test"),
}
_KEYS = (
    *ROLES,
    *_FLAGS,
    *_TEXTS,
    *_CHOICES,
    "operands",
    "switches",
    "attached",
    "prefixes",
    "with",
    "commands",
)


@dataclass(frozen=True, slots=True)
class Spec:
    known: bool = True
    # Operand roles: those before the repeated one, that one, and those after it.
    leading: tuple[str, ...] = ()
    repeated: str = "guess"
    trailing: tuple[str, ...] = ()
    # By spelling: the option's first spelling, and the role of its value ("" for a switch).
    options: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    attached: frozenset[str] = frozenset()
    prefixes: Mapping[str, str] = field(default_factory=dict)
    # Each `with`: the sets of options of which one must be wholly present, and what it changes.
    modes: tuple[tuple[list[frozenset[str]], Mapping[str, Any]], ...] = ()
    commands: Mapping[str, tuple[str, "Spec"]] = field(default_factory=dict)
    keyed: bool = False  # Some options are written `name=value`, with no dash.
    recursive: bool = False
    remote: bool = False
    contained: bool = False
    wrapper: bool = False
    long: bool = False
    bundled: bool = False
    stop: bool = False
    opaque: bool = False
    mirrors: bool = False
    spills: bool = False
    nests: bool = False
    launches: bool = False
    default: str = ""
    means: str = ""
    implies: str = ""
    dialect: str = ""
    alone: str = ""  # The subcommand that it runs when given no words.
    like: str = ""  # The program that it stands in for.
    contacts: str = ""  # The host that it sends to unless it is set up otherwise.
    uses: str = ""  # A file of its own that it may open.
    cwd: str = "none"
    access: str = "unknown"
    tables: str = "none"
    stdin: str = "none"
    prints: str = "unknown"
    reader: str = "none"
    variants: dict[tuple[int, ...], "Spec"] = field(default_factory=dict, compare=False)

    @property
    def runs_the_rest(self) -> bool:
        return self.repeated in _RUNS_THE_REST

    def given(self, flags: Mapping[str, Any]) -> "Spec":
        """This entry, changed by each `with` whose option is present."""
        present = set(flags)
        active = tuple(
            [n for n, (sets, _) in enumerate(self.modes) if any(map(present.issuperset, sets))]
        )
        if not active:
            return self
        if active not in self.variants:
            changes = {key: value for n in active for key, value in self.modes[n][1].items()}
            changes["implies"] = " ".join(self.modes[n][1].get("implies", "") for n in active)
            self.variants[active] = replace(self, **changes, variants={})
        return self.variants[active]

    def for_other_subcommands(self) -> "Spec":
        """One that the table lacks may do anything to the paths that it is given."""
        if () not in self.variants:
            self.variants[()] = replace(
                self,
                access="unknown" if self.access == "read" else self.access,
                cwd="unknown" if self.cwd == "read" else self.cwd,
                repeated="rooted" if self.repeated == "text" else self.repeated,
                variants={},
            )
        return self.variants[()]


UNKNOWN_PROGRAM = Spec(known=False, launches=True)


def build_spec(entry: Mapping[str, Any], parent: Spec | None = None) -> Spec:
    """A subcommand starts from its parent's entry."""
    parent = parent or Spec()
    options = dict(parent.options)
    for role in ("switches", *ROLES):
        for group in entry.get(role, "").split():
            spellings = group.split("|")
            options |= dict.fromkeys(spellings, (spellings[0], "" if role == "switches" else role))
    for flag in " ".join(entry.get("with", ())).replace("&", " ").split():
        options.setdefault(flag, (flag, ""))
    modes = tuple(
        (
            [
                frozenset(options.get(flag, (flag,))[0] for flag in each.split("&"))
                for each in flags.split()
            ],
            _settings(changes),
        )
        for flags, changes in entry.get("with", {}).items()
    )
    settings: dict[str, Any] = {"means": "", "launches": False} | _settings(entry)
    spec = replace(
        parent,
        **settings,
        options=options,
        keyed=any(name.endswith("=") for name in options),
        attached=parent.attached | set(entry.get("attached", "").split()),
        prefixes=entry.get("prefixes", parent.prefixes),
        modes=parent.modes + modes,
        commands={},
        variants={},
    )
    commands: dict[str, tuple[str, Spec]] = {}
    for names, inner in entry.get("commands", {}).items():
        built = build_spec(inner or {}, spec)
        for spellings in (group.split("|") for group in names.split()):
            commands |= dict.fromkeys(spellings, (spellings[0], built))
    return replace(spec, commands=commands)


def _settings(entry: Mapping[str, Any]) -> dict[str, Any]:
    settings = {key: entry[key] for key in (*_FLAGS, *_TEXTS, *_CHOICES) if key in entry}
    if "operands" in entry:
        roles = entry["operands"].split()
        star = next((n for n, role in enumerate(roles) if role.endswith("*")), len(roles))
        settings["leading"], settings["trailing"] = tuple(roles[:star]), tuple(roles[star + 1 :])
        settings["repeated"] = roles[star][:-1] if star < len(roles) else "guess"
    return settings


def check_programs(entries: Mapping[str, Any], checker: Checker) -> dict[str, Any]:
    return {names: _check(checker.mapping(entries, names), checker) for names in entries}


def _check(entry: Mapping[str, Any], checker: Checker) -> dict[str, Any]:
    checker.keys(entry, _KEYS, "a program")
    checked: dict[str, Any] = {}
    for key in entry:
        if key in ("with", "commands"):
            checked[key] = check_programs(checker.mapping(entry, key), checker)
        elif key == "prefixes":
            prefixes = checker.mapping(entry, key)
            checked[key] = {prefix: checker.text(prefixes, prefix) for prefix in prefixes}
        elif key in _FLAGS:
            checked[key] = checker.flag(entry, key)
        elif key in _CHOICES:
            checked[key] = checker.choice(entry, key, _CHOICES[key], _CHOICES[key][0])
        else:
            checked[key] = " ".join(checker.texts(entry, key))
    operands = checked.get("operands", "")
    for role in operands.replace("*", " ").split():
        if role not in ROLES:
            checker.fault(entry, "operands", f'"{role}" is not a role', suggestion(role, ROLES))
    if operands.count("*") > 1:
        checker.fault(entry, "operands", "only one operand can be repeated with *")
    return checked
