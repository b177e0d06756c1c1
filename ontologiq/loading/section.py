"""Typed reads from one YAML mapping. A bad value is reported and reading goes on without it."""

import re
from collections.abc import Iterator, Sequence
from datetime import timedelta
from decimal import Decimal
from typing import Any

from ontologiq import expressions
from ontologiq.effects import VARIABLE
from ontologiq.expressions import Expression, InvalidExpression
from ontologiq.format import DURATION, NAME, Schema
from ontologiq.model import Spot
from ontologiq.values import TRUTH
from secondkey_common import yamlfile
from secondkey_common.problems import InvalidFile, Problem, nearest

_NAME = re.compile(NAME)
_NUMERAL = re.compile(r"[-+]?[0-9]{1,60}(\.[0-9]{1,60})?")
_LONGEST_PERIOD = timedelta(days=36500)


def choose(word: str, known: Sequence[str]) -> str:
    """A fix for a word that is not among those known."""
    if match := nearest(word, known):
        return f'write "{match}".'
    return f"use one of: {', '.join(known[:20])}." if known else ""


def as_text(value: Any) -> str | None:
    """A scalar as it was typed, so that `5432` and `"5432"` are the same."""
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | Decimal) else None


def as_number(value: Any) -> Decimal | None:
    if type(value) in (int, Decimal) or (isinstance(value, str) and _NUMERAL.fullmatch(value)):
        return Decimal(value)
    return None


class Section:
    def __init__(self, file: str, values: dict[str, Any], problems: list[Problem]) -> None:
        self.file = file
        self.values = values
        self.problems = problems

    @classmethod
    def of_file(cls, file: str, text: str, problems: list[Problem]) -> "Section | None":
        try:
            values = yamlfile.load(text, file)
        except InvalidFile as error:
            problems += error.problems
            return None
        if isinstance(values, dict):
            return cls(file, values, problems)
        cause = "the file is empty" if values is None else "the top level is not a mapping"
        problems.append(Problem(file, 1, 1, cause, "write it as `key: value` lines."))
        return None

    def __contains__(self, key: str) -> bool:
        return self.values.get(key) is not None

    def spot(self, key: str | None = None) -> Spot:
        return Spot(self.file, *yamlfile.place_of(self.values, key))

    def error(self, key: str | None, cause: str, fix: str = "") -> None:
        self.problems.append(self.spot(key).problem(cause, fix))

    def warn(self, key: str | None, cause: str, fix: str = "") -> None:
        self.problems.append(self.spot(key).problem(cause, fix, warning=True))

    def check_keys(self, schema: Schema) -> "Section":
        known = schema["properties"]
        meant = set()
        for key in self.values:
            if key not in known:
                meant.add(nearest(key, known))
                self.error(key, f'unknown key "{key}"', choose(key, list(known)))
        for key in schema["required"]:
            if key not in self and key not in meant:
                self.error(key, f'"{key}" is missing', f'add "{key}" with a value.')
        return self

    def refuse_blank(self, *keys: str) -> None:
        """For keys that restrict something, where a lost value must not lift the restriction."""
        for key in keys:
            if key in self.values and key not in self:
                self.error(key, f'"{key}" has no value', "give it one, or remove the key.")

    def text(self, key: str) -> str:
        if key not in self:
            return ""
        text = as_text(self.values[key])
        if text is None:
            self.error(key, f'"{key}" must be text', "quote text that starts with { or [.")
        elif "\0" in text:
            self.error(key, f'"{key}" holds a NUL character', "remove it.")
        return (text or "").strip()

    def word(self, key: str) -> str:
        """Text that may be left out, but not left empty."""
        if isinstance(self.values.get(key), str) and not self.values[key].strip():
            self.error(key, f'"{key}" is empty', "give it a value.")
        return self.text(key)

    def template(self, key: str) -> str:
        text = self.text(key)
        if "{{" in VARIABLE.sub("", text):
            fix = "write a variable as {{ env.NAME }}, with no default or filter."
            self.error(key, f'"{key}" has a {{{{ that does not name a variable', fix)
        return text

    def name(self, key: str) -> str:
        text = self.word(key)
        if text:
            self.check_name(key, text)
        return text

    def check_name(self, key: str, text: str) -> None:
        if not _NAME.fullmatch(text):
            fix = "use lower-case letters, digits and _, starting with a letter."
            self.error(key, f'"{text}" is not a valid name', fix)

    def flag(self, key: str, default: bool = False) -> bool:
        if key not in self:
            return default
        text = (as_text(self.values[key]) or "").lower()
        if text not in TRUTH:
            self.error(key, f'"{key}" must be true or false', "write true or false.")
        return TRUTH.get(text, default)

    def choice(self, key: str, options: Sequence[str], default: str = "") -> str:
        text = self.word(key)
        if text and text not in options:
            self.error(key, f'"{text}" is not a valid {key}', choose(text, options))
        return text if text in options else default

    def number(self, key: str) -> Decimal | None:
        number = as_number(self.values.get(key))
        if number is None and key in self:
            self.error(key, f'"{key}" must be a number', "write it like 1000 or 0.5.")
        return number

    def duration(self, key: str) -> timedelta | None:
        if not (text := self.word(key)):
            return None
        if found := re.fullmatch(DURATION, text):
            period = timedelta(**{f"{expressions.UNITS[found[2]].lower()}s": int(found[1])})
            if period <= _LONGEST_PERIOD:
                return period
        fix = "write a whole number and s, m, h, d or w, such as 12h; 100 years at most."
        self.error(key, f'"{text}" is not a duration', fix)
        return None

    def expression(self, key: str) -> Expression | None:
        if not (text := self.word(key)):
            return None
        try:
            return expressions.parse(text)
        except InvalidExpression as error:
            fix = "write a SQL value such as `amount > 500`, with text in 'single quotes'."
            self.error(key, f'the expression for "{key}" {error}', fix)
            return None

    def section(self, key: str, schema: Schema | None = None) -> "Section":
        """The mapping under `key`; an empty one if it is absent or is something else."""
        value = self.values.get(key)
        if isinstance(value, dict):
            section = Section(self.file, value, self.problems)
            return section.check_keys(schema) if schema else section
        if value is not None:
            self.error(key, f'"{key}" must be a mapping', "indent `key: value` lines under it.")
        return Section(self.file, {}, self.problems)

    def items(self, key: str) -> Iterator[tuple[Any, Spot]]:
        items = self.values.get(key)
        if isinstance(items, list):
            for index, item in enumerate(items):
                yield item, Spot(self.file, *yamlfile.place_of(items, index))
        elif items is not None:
            self.error(key, f'"{key}" must be a list', "write [a, b], or start each item with -.")

    def sections(self, key: str, schema: Schema | None = None) -> Iterator["Section"]:
        for item, spot in self.items(key):
            if isinstance(item, dict):
                section = Section(self.file, item, self.problems)
                yield section.check_keys(schema) if schema else section
            else:
                fix = "write it as `- key: value`."
                self.problems.append(spot.problem(f'each item of "{key}" must be a mapping', fix))

    def words(self, key: str) -> tuple[str, ...]:
        """A list of texts that may be left out, but not left empty."""
        if self.values.get(key) == []:
            self.error(key, f'"{key}" is empty', "list at least one.")
        words = []
        for item, spot in self.items(key):
            text = (as_text(item) or "").strip()
            if text and "\0" not in text:
                words.append(text)
            else:
                cause = f'each item of "{key}" must be text'
                self.problems.append(spot.problem(cause, "remove or quote this one."))
        return tuple(words)
