"""Secondkey's defence of itself: its commands, its console, its home and the hook's settings."""

from dataclasses import dataclass
from glob import escape

from guardrails.decision import Reason, Verdict
from guardrails.patterns.globs import MAY, NO, YES, compare
from guardrails.patterns.paths import PathIndex, parse
from guardrails.targets.hosts import IPV4_MAPPED, canonical_host
from guardrails.targets.model import HOLE, READ, UNKNOWN, Target, has_mark
from guardrails.targets.paths import resolve
from guardrails.wordlists import word_set

POLICY = "Secondkey protects itself"

_MANAGEMENT = word_set(
    "demo serve load agent reviewer webhook-secret webhook_secret audit upstream database"
)
_HARMLESS = frozenset({"decide", "policy", "help"})
_HOOK_SETTINGS = (
    "**/.claude/settings.json",
    "**/.claude/settings.local.json",
    "**/claude-code/managed-settings*",
    "**/ClaudeCode/managed-settings*",
)
_LOCAL_NAMES = frozenset(
    {"localhost", "localhost.localdomain", "ip6-localhost", "host.docker.internal"}
)


@dataclass(frozen=True, slots=True)
class Protected:
    home: str
    console: tuple[tuple[str, int], ...]  # Each host and port at which the console answers.


class Protection:
    """A target that holds an unknown value is left to the fallback, which asks about it."""

    def __init__(self, protected: Protected) -> None:
        self._console = {
            (_machine(*canonical_host(host.strip(".*") or "0.0.0.0")), port)
            for host, port in protected.console
        }
        self._home, self._settings = PathIndex(), PathIndex()
        self._home_parts = parse(escape(protected.home))[1]
        self._home.add(escape(protected.home), None)
        if beneath := _beneath_user_home(resolve(protected.home.casefold())[1]):
            self._home.add("~/" + escape("/".join(beneath)), None)
        for pattern in _HOOK_SETTINGS:
            self._settings.add(pattern, None)

    def reason(self, target: Target) -> Reason | None:
        grade, what = NO, ""
        if target.kind == "command":
            grade, what = _manages(target), "runs one of Secondkey's management commands"
        elif target.kind == "host":
            grade, what = self._reaches_console(target), "is the address of Secondkey's console"
        elif target.kind == "path":
            grade, what = self._touches_home(target), "touches Secondkey's home"
            if not grade:
                grade, what = self._changes_hook(target), "holds the hook's settings"
        if not grade:
            return None
        effect = Verdict.DENY if grade == YES and target.sure else Verdict.ASK
        message = f"{target.value} {'' if effect is Verdict.DENY else 'possibly '}{what}."
        return Reason(
            POLICY, effect, target.value, message, target.argument, "critical", span=target.span
        )

    def _reaches_console(self, target: Target) -> int:
        machine = _machine(".".join(target.parts), target.address)
        if target.port is None and not self._console.isdisjoint([(machine, 80), (machine, 443)]):
            return YES if target.url_path is not None else MAY
        return YES if (machine, target.port) in self._console else NO

    def _touches_home(self, target: Target) -> int:
        parts = target.parts
        # A search of all of `/`, `/tmp` or a user's home is not aimed at Secondkey.
        aimed = parts if target.anchor != "/" else _beneath_user_home(list(parts))
        is_broad = len(parts) < 2 if aimed is None else not aimed
        grade = max(
            (grade for _, grade in self._home.named(target, 0 if is_broad else target.levels)),
            default=NO,
        )
        if grade == MAY and target.marked:
            known = [part for part in parts if HOLE not in part]
            return (
                MAY
                if any(compare(self._home_parts[-1], part, by_text=True) for part in known)
                else NO
            )
        return grade

    def _changes_hook(self, target: Target) -> int:
        if target.access == READ or target.open:
            return NO
        grade = max((grade for _, grade in self._settings.named(target, 0)), default=NO)
        if target.levels and target.parts[-1:] == (".claude",):
            grade = YES
        return min(grade, MAY if target.access == UNKNOWN else YES)


def _beneath_user_home(segments: list[str]) -> list[str] | None:
    if segments[:1] == ["root"]:
        return segments[1:]
    return segments[2:] if segments[:1] in (["home"], ["users"]) else None


def _machine(name: str, address: int | None) -> str:
    """One name for all the spellings of this machine."""
    return "localhost" if _is_local(name, address) else name


def _is_local(name: str, address: int | None) -> bool:
    if address is None:
        return name in _LOCAL_NAMES or name.endswith(".localhost")
    return address in (0, 1, IPV4_MAPPED) or address >> 24 == (IPV4_MAPPED >> 24) + 127


def _manages(target: Target) -> int:
    line = target.line
    first = line.operands[0].text if line.operands else ""
    if line.name in ("secondkey", "governance") or line.name.startswith("governance."):
        return YES if first and first not in _HARMLESS else MAY if line.loose else NO
    if line.name in ("manage.py", "manage", "django-admin", "django"):
        return YES if first in _MANAGEMENT else MAY if has_mark(first) else NO
    return NO
