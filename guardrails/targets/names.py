"""Databases, tables and columns. `parts` runs from the outermost qualifier to the name."""

import re
from collections.abc import Iterable

from guardrails.limits import MAX_NAME, PastLimit
from guardrails.targets.masking import without_secrets
from guardrails.targets.model import HOLE, READ, STAR, Target

EVERY_COLUMN = "*"

_bare = re.compile(r"\w{1,255}").fullmatch
_QUOTES = str.maketrans("", "", "\"`[]'")


def split_name(text: str) -> tuple[str, ...]:
    """`"Shop".[Orders]` as `("shop", "orders")`."""
    if _bare(text):
        return (text.lower(),)
    if len(text) > MAX_NAME:
        raise PastLimit(f"a name is longer than {MAX_NAME:,} characters")
    text = without_secrets(text)
    parts = (part.strip() for part in text.translate(_QUOTES).lower().split("."))
    return tuple(part for part in parts if part)


def name_target(kind: str, parts: tuple[str, ...], access: str, argument: str) -> Target:
    value = ".".join(parts)
    target = Target(kind, value, access, argument, parts)
    return target if value.isprintable() else target.note_marks()


def table_and_qualifiers(parts: tuple[str, ...], access: str, argument: str) -> list[Target]:
    targets = [name_target("table", parts, access, argument)]
    for qualifier in parts[:-1]:
        targets.append(name_target("database", (qualifier,), access, argument))
    return targets


def any_column(table: tuple[str, ...], access: str, argument: str) -> Target:
    """For an operation that may touch every column of a table."""
    target = name_target("column", (*table, EVERY_COLUMN), access, argument)
    target.sure = False
    return target


def named_table(text: str, access: str, argument: str) -> list[Target]:
    """A table given by name alone, outside SQL."""
    if text.isidentifier() and len(text) < 256:  # As most are; this halves the cost.
        name = text.lower()
        columns = Target("column", name + ".*", access, argument, (name, EVERY_COLUMN))
        columns.sure = False
        return [Target("table", name, access, argument, (name,)), columns]
    parts = split_name(text.replace("*", STAR))
    if not parts:
        return []
    targets = table_and_qualifiers(parts, access, argument)
    targets.append(any_column(parts, access, argument))
    return targets


def any_table(access: str, argument: str) -> list[Target]:
    """For an operation on a whole database or schema."""
    table = name_target("table", (HOLE,), access, argument)
    table.sure = False
    return [table, any_column((HOLE,), access, argument)]


def table_targets(table: str, columns: Iterable[str], access: str = READ) -> tuple[Target, ...]:
    """A possibly qualified table and exactly these columns of it, for `decide(touches=...)`."""
    parts = split_name(table)
    named = [name_target("column", (*parts, column.lower()), access, "") for column in columns]
    return (*table_and_qualifiers(parts, access, ""), *named)
