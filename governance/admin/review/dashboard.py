"""The first page: what waits for the viewer, and charts of the last weeks."""

from collections import Counter, defaultdict
from datetime import date, timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from governance.admin.review import inbox, listing
from governance.admin.review.access import Viewer, viewer_of
from governance.audit import hits
from governance.models import Queue
from governance.services import rights

DAYS = 14
MOST_URGENT = 5
MOST_POLICIES = 6
VERDICTS = {"allow": "Allowed", "ask": "Held", "deny": "Denied"}


def context(request: HttpRequest, given: dict[str, Any]) -> dict[str, Any]:
    viewer = viewer_of(request)
    urgent = listing.light(viewer.waiting().order_by(*inbox.URGENCY))[:MOST_URGENT]
    return given | {
        "title": "Overview",
        "viewer": viewer,
        "rows": listing.rows(viewer, list(urgent)),
        "short_queues": _short_queues(viewer),
        "days": DAYS,
        **(_charts(viewer) if viewer.queues or viewer.audits else {}),
    }


def _short_queues(viewer: Viewer) -> list[Queue]:
    """A queue with no members shows in no inbox, so whoever can grant rights is told of it."""
    if not viewer.user.has_perm("governance.change_queue"):
        return []
    queues = list(Queue.objects.all())
    holders = rights.approvers(queue.pk for queue in queues)
    return [queue for queue in queues if len(holders[queue.pk]) < queue.approvers]


def _charts(viewer: Viewer) -> dict[str, Any]:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    daily: dict[date, Counter[str]] = defaultdict(Counter)
    for key, count in viewer.counts(DAYS, unheld=viewer.audits).items():
        totals[key.measure][key.name] += count
        if key.measure == hits.VERDICT:
            daily[key.day][key.name] += count
    tallest = max((day.total() for day in daily.values()), default=0)
    days = [timezone.localdate() - timedelta(back) for back in reversed(range(DAYS))]
    waits = [(name, totals[hits.WAIT][name]) for name in (*hits.WAITS, hits.EXPIRED)]
    return {
        "charts": True,
        "verdicts": [(v, label, totals[hits.VERDICT][v]) for v, label in VERDICTS.items()],
        "tallest": tallest,
        "columns": [(day, [(v, daily[day][v]) for v in VERDICTS]) for day in days],
        "waits": _bars(waits),
        "policies": _bars(totals[hits.POLICY].most_common(MOST_POLICIES)),
    }


def _bars(counts: list[tuple[str, int]]) -> list[tuple[str, int, int]]:
    """Each with its length in percent of the longest; none if all are empty."""
    longest = max((count for _, count in counts), default=0)
    return [(name, count, round(100 * count / longest)) for name, count in counts if longest]
