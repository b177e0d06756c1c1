"""Daily counts of verdicts, policy hits and waiting times, so that no page scans the audit log."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from governance import store
from governance.models import AuditEvent, Proposal, Route
from governance.models.notices import CountedUpTo, DailyCount

VERDICT, POLICY, WAIT = "verdict", "policy", "wait"
WAITS = {
    "Under 5 minutes": timedelta(minutes=5),
    "5 to 30 minutes": timedelta(minutes=30),
    "30 minutes to 2 hours": timedelta(hours=2),
    "2 to 8 hours": timedelta(hours=8),
    "Over 8 hours": timedelta.max,
}
EXPIRED = "Expired unanswered"

BATCH = 2000
KEPT = timedelta(days=400)
# On PostgreSQL a row can commit after one with a higher id, so a recent gap may yet be filled.
GAP_SETTLES_IN = timedelta(minutes=1)

_VERDICTS = {
    "call.allowed": "allow",
    "call.read": "allow",
    "call.denied": "deny",
    "call.refused": "deny",
    "proposal.created": "ask",
}
_ENDS_WAIT = ("proposal.approved", "proposal.rejected", "proposal.expired")


class Key(NamedTuple):
    measure: str
    day: date
    queues: str
    name: str


def recent(days: int) -> Counter[Key]:
    """The stored counts up to today, plus one batch of what the worker has yet to add."""
    since = timezone.localdate() - timedelta(days=days - 1)
    stored = DailyCount.objects.filter(day__gte=since).values_list(*Key._fields, "count")
    counts = Counter({Key(*row[:-1]): row[-1] for row in stored})
    fresh = _count(_after(_counted_up_to()))
    counts.update({key: count for key, count in fresh.items() if key.day >= since})
    return counts


def roll_up() -> None:
    """The worker's chore. Any number of workers may run it."""
    while True:
        start = _counted_up_to()
        events = _without_open_gap(_after(start), start)
        if not events:
            return
        _add(_count(events), start, events[-1].id)
        if len(events) < BATCH:
            return


def _counted_up_to() -> int:
    return CountedUpTo.objects.values_list("event_id", flat=True).first() or 0


def _after(event_id: int) -> list[Any]:
    rows = AuditEvent.objects.filter(id__gt=event_id).order_by("id")
    return list(rows.values_list("id", "at", "event", "proposal_id", "data", named=True)[:BATCH])


def _without_open_gap(events: list[Any], previous: int) -> list[Any]:
    settled = timezone.now() - GAP_SETTLES_IN
    for position, event in enumerate(events):
        if event.id != previous + 1 and event.at > settled:
            return events[:position]
        previous = event.id
    return events


@transaction.atomic
def _add(counts: Counter[Key], start: int, end: int) -> None:
    store.lock("daily counts")
    if _counted_up_to() != start:
        return
    CountedUpTo.objects.update_or_create(pk=1, defaults={"event_id": end})
    touched = DailyCount.objects.filter(
        day__in={key.day for key in counts}, name__in={key.name for key in counts}
    )
    rows = {Key(row.measure, row.day, row.queues, row.name): row for row in touched}
    for key, count in counts.items():
        row = rows.get(key) or DailyCount(**key._asdict(), count=0)
        row.count += count
        row.save()
    DailyCount.objects.filter(day__lt=timezone.localdate() - KEPT).delete()


def _count(events: list[Any]) -> Counter[Key]:
    events = [event for event in events if event.event in _VERDICTS or event.event in _ENDS_WAIT]
    ids = {event.proposal_id for event in events} - {None}
    queues: dict[UUID, list[str]] = defaultdict(list)
    routes = Route.objects.filter(proposal__in=ids).order_by("queue_id")
    for proposal_id, queue_id in routes.values_list("proposal", "queue"):
        queues[proposal_id].append(str(queue_id))
    made = Proposal.objects.filter(pk__in=ids)
    proposals = {
        row.pk: row
        for row in made.values_list("pk", "created_at", "decided_at", "held_for", named=True)
    }
    zone = timezone.get_current_timezone()
    return Counter(
        Key(measure, event.at.astimezone(zone).date(), ",".join(queues[event.proposal_id]), name)
        for event in events
        if event.proposal_id is None or queues[event.proposal_id]
        for measure, name in _facts(event, proposals.get(event.proposal_id))
    )


def _facts(event: Any, proposal: Any) -> Iterator[tuple[str, str]]:
    if event.event in _ENDS_WAIT:
        if event.event != "proposal.expired":
            yield WAIT, _wait(proposal.created_at, event.at)
        elif proposal.held_for and not proposal.decided_at:
            yield WAIT, EXPIRED
        return
    # A held call that comes back for its approval was counted when it was held.
    if proposal and event.event != "proposal.created":
        return
    held_by = [hold["policy"] for hold in proposal.held_for] if proposal else []
    yield VERDICT, "allow" if proposal and not held_by else _VERDICTS[event.event]
    for name in {*event.data.get("policies", ()), *event.data.get("observed", ()), *held_by}:
        yield POLICY, name


def _wait(asked: datetime, answered: datetime) -> str:
    return next(name for name, limit in WAITS.items() if answered - asked < limit)
