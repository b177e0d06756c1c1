"""A checked project. Nothing here reads a file or a database."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, timedelta, tzinfo
from decimal import Decimal
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from ontologiq.effects import Handler, Webhook
from ontologiq.expressions import Expression
from ontologiq.rules import Rule
from secondkey_common.problems import Problem

TYPES = ("string", "integer", "decimal", "boolean", "date", "timestamp", "json")
NUMBERS = ("integer", "decimal")
STATE = "state"


@dataclass(frozen=True, slots=True)
class Caller:
    """Who calls. `attributes` are `actor.*`; with none, the caller counts as unverified."""

    roles: tuple[str, ...] = ()
    attributes: Mapping[str, Any] | None = None


@dataclass(frozen=True, slots=True)
class Spot:
    """Where something was written, for faults that come to light after its file is read."""

    file: str
    line: int
    column: int

    def problem(self, cause: str, fix: str = "", *, warning: bool = False) -> Problem:
        return Problem(self.file, self.line, self.column, cause, fix, warning)


@dataclass(frozen=True, slots=True)
class Grant:
    """One entry under `read`. With no roles, it is for every caller."""

    roles: tuple[str, ...]
    where: Rule | None

    def covers(self, caller: Caller) -> bool:
        return not self.roles or any(role in self.roles for role in caller.roles)

    def __str__(self) -> str:
        who = ", ".join(sorted(self.roles)) or "anyone"
        return f"{who} where {self.where.canonical}" if self.where else who


@dataclass(frozen=True, slots=True, eq=False)
class Property:
    name: str
    type: str
    expression: Expression
    column: str | None  # None for a derived property.
    description: str
    owl_class: str
    spot: Spot
    sensitive: bool = False
    # Its own `read`, or those of the data that it is made from. A caller must satisfy each.
    guards: tuple[tuple[Grant, ...], ...] = ()
    columns: frozenset[str] = frozenset()  # Every source column that it reads.
    lookups: frozenset[tuple[str, str]] = frozenset()  # (table, column) read in subqueries.


@dataclass(frozen=True, slots=True)
class State:
    name: str
    condition: Expression | None  # None for the fallback.
    spot: Spot


@dataclass(frozen=True, slots=True)
class Relation:
    name: str
    type: str
    target: str
    left: str
    right: str
    description: str
    spot: Spot
    reveals: tuple[Property, ...] = ()  # The restricted properties whose data it joins on.


@dataclass(frozen=True, slots=True)
class Param:
    name: str
    type: str
    required: bool = False
    description: str = ""
    minimum: Decimal | None = None
    maximum: Decimal | None = None
    enum: tuple[Any, ...] = ()
    pattern: re.Pattern[str] | None = None


@dataclass(frozen=True, slots=True)
class Limit:
    per: frozenset[str]
    period: timedelta | None
    param: str | None
    maximum: Decimal
    exceeded: str = "ask"

    def __str__(self) -> str:
        plural = "" if self.maximum == 1 else "s"
        what = f"in total {self.param}" if self.param else f"proposal{plural}"
        scope = f"per {' and '.join(sorted(self.per, reverse=True))}" if self.per else "overall"
        period = f" in {spell_duration(self.period)}" if self.period else ""
        return f"at most {self.maximum:f} {what} {scope}{period}"


@dataclass(frozen=True, slots=True, eq=False)
class Action:
    object: str
    name: str
    description: str
    params: Mapping[str, Param]
    roles: tuple[str, ...]
    where: Rule | None
    requires: Rule | None
    approval_required: bool
    when: Rule | None
    queue: str
    approvers: int
    expires_in: timedelta | None
    limits: tuple[Limit, ...]
    dry_run: bool
    effect: Webhook | Handler
    spot: Spot
    effect_spot: Spot
    definition: str = ""

    @property
    def would(self) -> dict[str, str]:
        return self.effect.would

    @property
    def fingerprint(self) -> str:
        return short_hash(self.definition)

    @property
    def rules(self) -> list[Rule]:
        return [rule for rule in (self.where, self.requires, self.when) if rule]


@dataclass(frozen=True, slots=True, eq=False)
class BusinessObject:
    name: str
    description: str
    table_parts: tuple[str, ...]
    identity: tuple[str, ...]
    properties: Mapping[str, Property]
    states: tuple[State, ...]
    spot: Spot
    owl_class: str = ""
    state_columns: frozenset[str] = frozenset()
    relations: Mapping[str, Relation] = field(default_factory=dict)
    actions: Mapping[str, Action] = field(default_factory=dict)
    grants: tuple[Grant, ...] = ()  # Empty where every caller may read every row.
    view_filter: Rule | None = None

    @property
    def table(self) -> str:
        return ".".join(self.table_parts)

    @property
    def state_names(self) -> list[str]:
        return list(dict.fromkeys(state.name for state in self.states))

    @property
    def fields(self) -> list[str]:
        """The names in a row, in order, before any is withheld."""
        return list(dict.fromkeys([*self.identity, *self.properties, *[STATE][: len(self.states)]]))

    @property
    def sensitive_columns(self) -> set[str]:
        """The source columns of sensitive properties, bar those that another property shows."""
        properties = self.properties.values()
        shown = {prop.column for prop in properties if not prop.sensitive}
        return {column for p in properties if p.sensitive for column in p.columns} - shown


@dataclass(frozen=True, slots=True, eq=False)
class Project:
    name: str
    folder: Path
    digest: str
    adapter: str
    connection: Mapping[str, str] = field(repr=False)
    seeds: tuple[str, ...]
    timezone: str
    timeout: float
    prefixes: Mapping[str, str]
    view_schema: str
    sensitive_in_views: bool
    objects: Mapping[str, BusinessObject]
    spots: Mapping[str, Spot]  # Of "adapter", "connection.KEY" and "seeds.INDEX".
    warnings: tuple[Problem, ...] = ()

    @property
    def zone(self) -> tzinfo:
        return UTC if self.timezone == "UTC" else ZoneInfo(self.timezone)

    @property
    def roles(self) -> frozenset[str]:
        found: set[str] = set()
        for obj in self.objects.values():
            found.update(*(action.roles for action in obj.actions.values()))
            for grants in [obj.grants, *(g for p in obj.properties.values() for g in p.guards)]:
                found.update(*(grant.roles for grant in grants))
        return frozenset(found)

    @property
    def class_members(self) -> tuple[tuple[str, str, str], ...]:
        members = []
        for obj in self.objects.values():
            if obj.owl_class:
                members.append(
                    (self.expand(obj.owl_class), "table", ".".join(obj.table_parts[-2:]))
                )
            for prop in obj.properties.values():
                if prop.owl_class:
                    read = {(obj.table, column) for column in prop.columns} | prop.lookups
                    members += [
                        (self.expand(prop.owl_class), "column", f"{table.split('.')[-1]}.{column}")
                        for table, column in sorted(read)
                    ]
        return tuple(dict.fromkeys(members))

    def expand(self, owl_class: str) -> str:
        """The IRI for a prefix that the project declares. Class files declare the others."""
        prefix, colon, local = owl_class.partition(":")
        return self.prefixes[prefix] + local if colon and prefix in self.prefixes else owl_class


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def spell_duration(period: timedelta) -> str:
    seconds = int(period.total_seconds())
    units = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
    unit, size = next(item for item in units.items() if seconds % item[1] == 0)
    return f"{seconds // size} {unit}{'' if seconds == size else 's'}"
