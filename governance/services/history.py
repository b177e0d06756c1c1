"""The rules that look at earlier proposals: repeats and running limits.

The gateway applies them to a new call, under a lock. The worker applies them again with
`proposal` set, and then ignores proposals that only came later and have not run.
"""

from datetime import timedelta
from decimal import Decimal, localcontext

from django.db.models import Q, QuerySet
from django.utils import timezone

import ontologiq
from governance.errors import Refusal
from governance.models import WAITING, Proposal, Status
from governance.services.judging import Judgement

REPEAT_WINDOW = timedelta(minutes=10)
_MAY_HAVE_RUN = Q(status__in=[Status.EXECUTING, Status.EXECUTED, Status.UNKNOWN]) | Q(
    status=Status.APPROVED, in_doubt=True
)


def hold_if_repeat(judgement: Judgement, twins: list[Proposal], key: str) -> None:
    """`twins` are the other proposals with this digest; `key` is the call's Idempotency-Key."""
    since = timezone.now() - REPEAT_WINDOW
    ran = [
        twin
        for twin in twins
        if twin.status in (Status.EXECUTED, Status.REDEEMED)
        and twin.finished_at
        and twin.finished_at > since
    ]
    on_purpose = key and not judgement.holds and all(t.idempotency_key != key for t in ran)
    if ran and not (on_purpose or judgement.runs_freely):
        judgement.hold("Repeat", "The very same call already ran in the last ten minutes.")


def apply_limits(judgement: Judgement, proposal: Proposal | None = None) -> None:
    for limit in judgement.action.limits if judgement.action else ():
        total = _total(limit, judgement, _counted(limit, judgement, proposal))
        if total is None:
            judgement.hold("Limit", f'"{limit.param}" is missing, so this limit is open: {limit}.')
        elif total > limit.maximum:
            # Not the total, which would tell this agent what others have asked for.
            message = f"This call would go over the limit: {limit}."
            if limit.exceeded == "deny":
                raise Refusal("limit_exceeded", message)
            judgement.hold("Limit", message)


def _counted(
    limit: ontologiq.Limit, judgement: Judgement, proposal: Proposal | None
) -> QuerySet[Proposal]:
    now = timezone.now()
    waiting = Q(status__in=WAITING, expires_at__gt=now)
    if proposal:
        waiting &= Q(created_at__lt=proposal.created_at)
    rows = Proposal.objects.filter(waiting | _MAY_HAVE_RUN, tool=judgement.request.tool)
    if limit.period:
        # By when it ran, not when it was asked for: an old request paid today is today's money.
        rows = rows.filter(Q(finished_at__isnull=True) | Q(finished_at__gt=now - limit.period))
    if "record" in limit.per:
        rows = rows.filter(record_key=judgement.record_key)
    if "agent" in limit.per:
        rows = rows.filter(agent_id=judgement.request.agent.pk)
    return rows.exclude(pk=proposal.pk) if proposal else rows


def _total(
    limit: ontologiq.Limit, judgement: Judgement, earlier: QuerySet[Proposal]
) -> Decimal | None:
    if limit.param is None:
        return Decimal(earlier.count() + 1)
    own = judgement.request.arguments.get(limit.param)
    if own is None:
        return None
    amounts = (row.get(limit.param) for row in earlier.values_list("arguments", flat=True))
    with localcontext(prec=1000):
        # By size, so that a negative amount cannot make room for a larger one.
        sizes = (abs(Decimal(a)) for a in (own, *amounts) if isinstance(a, int | Decimal))
        return sum(sizes, Decimal())
