"""Policies as the engine holds them, and what each says about a target that it matches."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from guardrails.decision import Reason, Verdict
from guardrails.patterns import paths
from guardrails.patterns.globs import MAY, NO, YES, matcher
from guardrails.patterns.index import KEYWORD_KINDS, Patterns, fault_in
from guardrails.roles import names_tool
from guardrails.targets.model import DELETE, READ, UNKNOWN, WRITE, Target
from guardrails.targets.programs import Programs

if TYPE_CHECKING:
    from secondkey_common.conditions import Condition

FALLBACK = "Fallback"
FALLBACK_PATHS = ("/etc", "/var/run", "/private/etc", "/private/var/run", "/run")
FALLBACK_KEYWORDS = ("admin", "db_root", "production_db")

# By the policy's least access, then the target's.
_ACCESS = {
    READ: {READ: YES, WRITE: YES, DELETE: YES, UNKNOWN: YES},
    WRITE: {READ: NO, WRITE: YES, DELETE: YES, UNKNOWN: MAY},
    DELETE: {READ: NO, WRITE: NO, DELETE: YES, UNKNOWN: MAY},
}
_DOING = {READ: "Reading", WRITE: "Writing", DELETE: "Deleting", UNKNOWN: "Using"}
_ASK, _DENY = Verdict.ASK, Verdict.DENY


class Scope:
    """Where a pattern counts: at which access, and with which exceptions."""

    __slots__ = ("_exceptions", "_programs", "access", "excepted")

    def __init__(
        self, programs: Programs, access: str, excepted: Iterable[tuple[str, str]]
    ) -> None:
        self._programs = programs
        self.access = _ACCESS[access]
        self.excepted = tuple(excepted)  # Each as its kind and its pattern.
        self._exceptions: Patterns | None = None

    def narrow(self, target: Target, grade: int) -> int:
        if not target.sure:
            grade = MAY
        if target.kind not in ("command", "tool", "call") and self.access[target.access] < grade:
            grade = self.access[target.access]
        if grade and self.excepted:
            return min(grade, YES - self.exceptions().cover(target))
        return grade

    def exceptions(self) -> Patterns:
        # Built at the first match, since most policies never have one. A race builds it twice.
        if self._exceptions is None:
            patterns = Patterns(self._programs)
            for kind, pattern in self.excepted:
                patterns.add(kind, pattern, None)
            self._exceptions = patterns
        return self._exceptions


class Rule(Scope):
    __slots__ = (
        "denies",
        "name",
        "narrowed",
        "observe",
        "queue",
        "roles",
        "severity",
        "tools",
        "when",
    )

    def __init__(
        self,
        policy: Mapping[str, Any],
        programs: Programs,
        excepted: Iterable[tuple[str, str]] = (),
    ) -> None:
        super().__init__(programs, policy.get("access", READ), excepted)
        self.name: str = policy["name"]
        self.denies = policy.get("effect") == "deny"
        self.severity: str = policy.get("severity", "medium")
        self.queue: str = policy.get("queue", "")
        self.observe: bool = policy.get("observe", False)
        self.tools = tuple(policy.get("tools", ()))
        self.roles = tuple(policy.get("roles", ()))
        self.when: Condition | None = None
        if policy.get("when"):
            from secondkey_common import conditions

            self.when = conditions.Condition(policy["when"])
        self.narrowed = bool(self.tools or self.roles or self.when)

    def applies(self, tool: str, roles: Sequence[str], arguments: Mapping[str, Any]) -> int:
        if self.tools and not names_tool(self.tools, tool):
            return NO
        if self.roles and not any(matcher(g.lower())(r.lower()) for g in self.roles for r in roles):
            return NO
        holds = self.when.evaluate(arguments) if self.when else True
        return MAY if holds is None else YES if holds else NO

    def reason(self, target: Target, grade: int, chain: tuple[str, ...] = ()) -> Reason:
        kind, value = target.kind, target.value
        if kind in _SUBJECTS:
            subject = _SUBJECTS[kind].format(value)
        else:
            subject = f"{_DOING[target.access]} the {kind} {value}"
            if target.levels:
                subject += ", with what is beneath it,"
        effect = _DENY if self.denies and grade == YES else _ASK
        message = f'{subject} {"falls" if grade == YES else "may fall"} under "{self.name}".'
        if chain:
            message = f"{message[:-1]}: {'; '.join(chain)}."
        return Reason(
            self.name,
            effect,
            value,
            message,
            target.argument,
            self.severity,
            self.queue,
            chain,
            target.span,
        )


_SUBJECTS = {"command": "Running `{}`", "tool": "Calling {}", "call": "This call"}


def add_fallback(patterns: Patterns, exceptions: Sequence[str], programs: Programs) -> None:
    named = [
        (kind, text) for text in exceptions for kind in KEYWORD_KINDS if not fault_in(kind, text)
    ]
    # An exception that can match in any folder must not open a file of that name in /etc.
    anchored = [(kind, text) for kind, text in named if kind == "path" and paths.parse(text)[0]]
    for kind, targets, excepted in (
        ("path", FALLBACK_PATHS, anchored),
        ("keyword", FALLBACK_KEYWORDS, named),
    ):
        rule = Rule({"name": FALLBACK}, programs, excepted)
        for pattern in targets:
            patterns.add(kind, pattern, rule)


def unread_reason(target: Target) -> Reason:
    message = f"The call holds {target.value}, so what it touches is not known."
    return Reason("Unreadable code", _ASK, target.value, message, target.argument, span=target.span)
