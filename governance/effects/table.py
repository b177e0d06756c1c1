"""The effects table: what each thing that can happen to an attempt means for the proposal."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from governance.models import Outcome, Status

MAX_ATTEMPTS = 3
PAUSES = (1.0, 3.0)
LONGEST_PAUSE = 8.0


@dataclass(frozen=True, slots=True)
class Result:
    """`detail` is shown to agents and reviewers, so it never quotes a URL or an exception."""

    outcome: Outcome
    detail: str
    retry_after: float = 0.0
    value: Any = None


@dataclass(frozen=True, slots=True)
class Effect:
    """Ready to go: everything that could be checked beforehand has been."""

    body: str
    send: Callable[[str], Result]
    idempotent: bool = False


def pause_before_retry(results: list[Result], idempotent: bool) -> float | None:
    """Seconds until the next attempt, or None if there must be none."""
    last = results[-1]
    again = last.outcome in (Outcome.NOT_SENT, Outcome.SERVER_ERROR) or (
        last.outcome == Outcome.NO_ANSWER and idempotent
    )
    # Trying sooner than the receiver asked would not be heeding it.
    if not again or len(results) >= MAX_ATTEMPTS or last.retry_after > LONGEST_PAUSE:
        return None
    return max(last.retry_after, PAUSES[len(results) - 1] * random.uniform(0.8, 1.2))


def conclusion(results: list[Result]) -> Status:
    """Failed only if no attempt can have applied; anything doubtful is unknown."""
    outcomes = {result.outcome for result in results}
    if Outcome.APPLIED in outcomes:
        return Status.EXECUTED
    return Status.FAILED if outcomes <= {Outcome.NOT_SENT, Outcome.REFUSED} else Status.UNKNOWN
