"""What the engine answers."""

from enum import StrEnum
from typing import Any, NamedTuple

from guardrails.targets.model import Span, Target


class Verdict(StrEnum):
    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


class Reason(NamedTuple):
    """`effect` is what this reason does to the call: `ask`, where a deny policy only may apply."""

    policy: str
    effect: Verdict
    target: str
    message: str
    argument: str = ""
    severity: str = "medium"
    queue: str = ""
    chain: tuple[str, ...] = ()
    span: Span | None = None

    def as_dict(self) -> dict[str, Any]:
        plain = {"effect": self.effect.value, "chain": list(self.chain)}
        return self._asdict() | plain | {"span": self.span and list(self.span)}


class Decision(NamedTuple):
    """`observed` holds the reasons of observe-only policies, which leave the verdict alone."""

    verdict: Verdict
    reasons: tuple[Reason, ...] = ()
    targets: tuple[Target, ...] = ()
    observed: tuple[Reason, ...] = ()

    def as_dict(self) -> dict[str, Any]:
        line: dict[str, Any] = {
            "verdict": self.verdict.value,
            "reasons": [reason.as_dict() for reason in self.reasons],
            "targets": [target.as_dict() for target in self.targets],
        }
        if self.observed:
            line["observed"] = [reason.as_dict() for reason in self.observed]
        return line


def refusal(policy: str, target: str, message: str) -> Decision:
    """The denial of a call that could not be judged."""
    return Decision(Verdict.DENY, (Reason(policy, Verdict.DENY, target, message, "", "high"),))
