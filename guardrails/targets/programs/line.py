"""A command's words, sorted into subcommands, options and operands by its entry in the table."""

import re
from collections.abc import Iterator

from guardrails.targets.model import HOLE, Span
from guardrails.targets.programs import Programs
from guardrails.targets.programs.spec import Spec


class Word:
    """`text` has its unquoted wildcards marked; `literal` keeps them as they were typed.

    A `loose` word holds an unquoted unknown value, so it may be several words, options among them.
    """

    __slots__ = ("literal", "loose", "span", "text")

    def __init__(self, text: str, literal: str, span: Span | None, loose: bool = False) -> None:
        self.text = text
        self.literal = literal
        self.span = span
        self.loose = loose

    def after(self, count: int) -> "Word":
        return Word(self.text[count:], self.literal[count:], self.span, self.loose)

    def saying(self, text: str) -> "Word":
        return Word(text, text, self.span, self.loose)


_backup_suffix = re.compile(r"|\.\w+").fullmatch
# What an option that the table lacks may take, to judge by its name.
_hint = re.compile(
    r"""(?P<result>^-[odp]$|-out|dir$|directory$|-dest|-cache|-report|-log|-prefix|-target|-save)
    | (?P<server>^-h$|-(?:host(?:name)?|server|endpoint|addr(?:ess)?|proxy|broker|registry)s?$)
    | (?P<database>-(?:db|dbname|database|schema)$) | (?P<table>-table$)
    | (?P<address>-(?:to|b?cc)$) | (?P<launch>^-c$|-(?:exec|command|cmd|run)$)""",
    re.I | re.X,
).search
_negative_number = re.compile(r"-\d+").fullmatch


def hinted_role(option: str) -> str:
    found = _hint(option)
    return (found and found.lastgroup) or ""


def base_name(program: str) -> str:
    if program.isalpha():
        return program.lower()
    name = program.rpartition("/")[2].rpartition("\\")[2].lower()
    # Package runners take `prettier@3`.
    return (name.partition("@")[0] or name).removesuffix(".exe")


class CommandLine:
    """`valued` names unlisted options to read as taking a value, for a second reading."""

    __slots__ = (
        "doubtful",
        "flags",
        "hinted",
        "name",
        "operands",
        "plain_from",
        "root",
        "spec",
        "subcommands",
        "unlisted",
        "values",
        "words",
    )

    def __init__(
        self, name: str, spec: Spec, words: list[Word], valued: frozenset[str] = frozenset()
    ) -> None:
        self.name = name
        self.root = self.spec = spec  # The program's entry, and that of its subcommand.
        self.words = words
        self.subcommands: list[str] = []
        self.operands: list[Word] = []
        self.flags: dict[str, list[Word]] = {}  # By first spelling, with any values.
        self.values: list[tuple[str, Word]] = []  # Options' values with their roles.
        # Operands that may be the value of this unlisted option.
        self.doubtful: dict[int, str] = {}
        self.hinted: list[tuple[str, Word]] = []  # Those, and values given with `=`.
        self.plain_from: int | None = None  # The first operand after `--`.
        self.unlisted = ""
        if spec.reader == "find":  # Its expression is read by itself.
            for word in words:
                if word.text[:1] == "-":
                    self.flags[word.text] = []
                else:
                    self.operands.append(word)
            return
        self._parse(_unbundled(words, spec) if spec.bundled else words, valued)
        self._equate_forms()

    @classmethod
    def of(cls, words: list[Word], programs: Programs) -> "CommandLine":
        return cls(*programs.find(base_name(words[0].text)), words[1:])

    @property
    def loose(self) -> bool:
        """Whether unknown words, options among them, may stand anywhere in it."""
        return any(word.loose for word in self.words[: len(self.words) - self._after_dashes()])

    def _after_dashes(self) -> int:
        return 0 if self.plain_from is None else len(self.operands) - self.plain_from

    def _parse(self, words: list[Word], valued: frozenset[str]) -> None:
        operands = self.operands
        remaining = iter(words)
        for word in remaining:
            text, spec = word.literal, self.spec
            before, self.unlisted = self.unlisted, ""
            if text[:1] == "-" and len(text) > 1 and self.plain_from is None:
                if text == "--":
                    self.plain_from = len(operands)
                    continue
                wanted = self._option(word)
                if self.unlisted in valued:
                    wanted, self.unlisted = (self.unlisted, "guess"), ""
                if wanted:
                    self._take_values(*wanted, remaining)
                if self.values and self.values[-1][0] == "module":  # The rest is the module's.
                    operands += [self.values.pop()[1], *remaining]
            elif (
                spec.keyed and "=" in text and (key := text[: text.index("=") + 1]) in spec.options
            ):
                self._value(*spec.options[key], word.after(len(key)))
            elif not operands and text in spec.commands:
                name, self.spec = spec.commands[text]
                self.subcommands.append(name)
            else:
                if before:
                    self.doubtful[len(operands)] = before
                    self.hinted.append((before, word))
                operands.append(word)
                if (spec.stop or spec.runs_the_rest) and self._options_end():
                    operands += remaining

    def _take_values(self, name: str, role: str, remaining: Iterator[Word]) -> None:
        if role in ("pair", "filepair"):  # `jq --arg NAME VALUE`
            next(remaining, None)
            role = "text" if role == "pair" else "read"
        for value in remaining:
            if role == "rest" and value.text.startswith("-") and len(value.text) > 1:
                self._option(value)
                return
            self._value(name, role, value)
            if role != "rest":
                return

    def _options_end(self) -> bool:
        """Whether the latest operand starts the command that this one runs."""
        spec = self.spec.given(self.flags) if self.spec.modes else self.spec
        return spec.stop or (spec.runs_the_rest and len(self.operands) > len(spec.leading))

    def _option(self, word: Word) -> tuple[str, str] | None:
        """Record an option word; its name and role if the next word is its value."""
        text, options = word.literal, self.spec.options
        if text in options:
            return self._listed(*options[text])
        if text[1] != "-" and not self.spec.long and text.partition("=")[0] not in options:
            return None if _negative_number(text) else self._cluster(word)
        spelling, equals, _ = text.partition("=")
        if self.spec.long:
            spelling = "-" + spelling.lstrip("-")
        name, role = options.get(spelling) or self._abbreviated(spelling, bool(equals))
        if equals:
            value = word.after(text.index("=") + 1)
            self._value(name, role or ("text" if name in options else "result"), value)
            if name not in options:
                self.hinted.append((name, value))
            return None
        self.unlisted = "" if name in options else name
        return self._listed(name, role)

    def _listed(self, name: str, role: str) -> tuple[str, str] | None:
        self.flags.setdefault(name, [])
        return (name, role) if role and name not in self.spec.attached else None

    def _abbreviated(self, spelling: str, has_value: bool) -> tuple[str, str]:
        """GNU programs and git take any start of a long option that fits only one."""
        fitting = {
            option for known, option in self.spec.options.items() if known.startswith(spelling)
        }
        if len(fitting) != 1 or len(spelling) < 4:
            return spelling, ""
        name, role = fitting.pop()
        # It may be another option in full, which must not turn the next word into mere text.
        return (spelling, "") if role in ("text", "secret") and not has_value else (name, role)

    def _cluster(self, word: Word) -> tuple[str, str] | None:
        text, spec = word.literal, self.spec
        for position in range(1, min(len(text), 40)):
            flag = "-" + text[position]
            if not text[position].isalnum() and flag not in spec.options:
                self.unlisted = ""
                self.values.append(("guess", word.after(position + (text[position] == "="))))
                return None
            name, role = spec.options.get(flag) or (flag, "")
            self.unlisted = "" if flag in spec.options else flag
            if role and position + 1 < len(text):
                self._value(name, role, word.after(position + 1 + (text[position + 1] == "=")))
                return None
            if (wanted := self._listed(name, role)) or flag in spec.attached:
                return wanted
        return None

    def _value(self, name: str, role: str, word: Word) -> None:
        self.flags.setdefault(name, []).append(word)
        self.values.append((role, word))

    def _equate_forms(self) -> None:
        for prefix, flag in self.spec.prefixes.items():
            if any(word.text.startswith(prefix) for word in self.operands):
                self.flags.setdefault(flag, [])
        if self.spec.opaque:
            self.values.clear()
            self.doubtful.clear()
            self.hinted.clear()
        if self.flags and self.spec.modes:
            self.spec = self.spec.given(self.flags)
        if self.operands and self.spec.commands:
            self.spec = self.spec.for_other_subcommands()
        for flag in self.spec.implies.split():
            self.flags.setdefault(flag, [])

    def roles(self) -> list[tuple[str, Word]]:
        """Each operand with its role."""
        spec, operands = self.spec, self.operands
        if not operands:
            return []
        if not spec.leading and not spec.trailing:
            return [(spec.repeated, word) for word in operands]
        if spec.leading[:1] == ("sed",):  # BSD writes `sed -i '' ...`.
            operands = operands[bool(operands and _backup_suffix(operands[0].text)) :]
        repeats = len(operands) - len(spec.leading) - len(spec.trailing)
        if spec.trailing and repeats < 1 and not spec.leading:
            # With one operand, as in `ln -s target`, it is a source, and lands in this folder.
            here = [(spec.trailing[0], word.saying(".")) for word in operands if not spec.remote]
            return [(spec.repeated, word) for word in operands] + here
        roles = (*spec.leading, *[spec.repeated] * repeats, *spec.trailing)
        paired = list(zip(roles, operands, strict=False))
        # An unquoted unknown word can spill into the roles after its own.
        for role, word in paired[: len(spec.leading)]:
            if word.loose and role != spec.repeated and not spec.runs_the_rest:
                paired.append((spec.repeated, word.saying(HOLE)))
        return paired


def _unbundled(words: list[Word], spec: Spec) -> list[Word]:
    """`tar czf out.tgz` as `tar -c -z -f out.tgz`."""
    if not words or not words[0].text.isalpha():
        return words
    remaining = iter(words[1:])
    options = []
    for letter in words[0].text:
        options.append(words[0].saying("-" + letter))
        if spec.options.get("-" + letter, ("", ""))[1] and (value := next(remaining, None)):
            options.append(value)
    return options + list(remaining)
