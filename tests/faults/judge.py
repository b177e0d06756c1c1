"""The verdict on a run, from the receiver's log and from what the harness was told.

It shares no code with the product: the rules are those of the effects table, written again.
"""

from dataclasses import dataclass, field
from itertools import pairwise

EFFECT_TIMEOUT = 2
MOST_ATTEMPTS = 3
REFUSALS = {409, 302}
RETRIED = {500, 503}
UNANSWERED = {502, 504, "stall", "reset", "drip"}

# What a proposal may end as, once each decision has been acknowledged.
ENDINGS = {
    "approve": {"executed", "effect_failed", "unknown"},
    "reject": {"rejected"},
    "cancel": {"cancelled"},
    "leave": {"pending_approval"},
    "redeem": {"redeemed"},
}


@dataclass
class Request:
    arguments: dict
    key: str
    sent_at: int
    reply: int | str
    applied: bool
    approvals: int  # How many times a person had said "send" when it arrived.


@dataclass
class Case:
    """One proposal's story."""

    fate: str
    idempotent: bool
    arguments: dict
    id: str = ""
    approvals: int = 0
    redeemed: int = 0
    settled: bool = False
    requests: list[Request] = field(default_factory=list)


def faults_of(case, status):
    if status not in ENDINGS[case.fate]:
        yield f"lost or stuck: {status} after the decision to {case.fate}"
    if case.redeemed > 1:
        yield "redeemed twice"
    yield from request_faults(case)
    if not case.settled:
        replies = {request.reply for request in case.requests}
        if status == "executed" and 200 not in replies:
            yield "executed, but the receiver never said so"
        if status == "effect_failed" and not replies <= REFUSALS:
            yield f"effect_failed, but it may have applied: {replies}"


def request_faults(case):
    rounds = [request.approvals for request in case.requests]
    if 0 in rounds:
        yield "an effect without an approval"
    if any((r.arguments, r.key) != (case.arguments, case.id) for r in case.requests):
        yield "an effect with other arguments"
    if any(rounds.count(number) > MOST_ATTEMPTS for number in rounds):
        yield "too many attempts"
    for first, second in pairwise(case.requests):
        # On a loaded machine, even an answer that was given may come too late.
        unanswered = first.reply in UNANSWERED or second.sent_at - first.sent_at >= EFFECT_TIMEOUT
        retry = first.reply in RETRIED or (case.idempotent and unanswered)
        if not (retry or second.approvals > first.approvals):
            yield f"a second request after {first.reply}"
