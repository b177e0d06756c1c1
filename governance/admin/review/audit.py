"""The audit log: search, one entry, and export.

The table has no index but its id and its proposal, since every request writes to it. So a page
reads a bounded stretch of ids, and offers the next stretch.
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import BadRequest, PermissionDenied
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from governance.admin.review import events, evidence
from governance.admin.review.access import Viewer, viewer_of
from governance.admin.review.pages import PAGE, render
from governance.admin.review.text import as_text
from governance.audit import export, log
from governance.models import AuditEvent, Call
from secondkey_common import jsontext

FIRST_STRETCH, LATER_STRETCH = 2000, 200_000
# Ids follow time only roughly: a row takes its time, then waits its turn to be written.
CLOCK_SLACK = timedelta(minutes=5)
PROBES = 100

_KINDS = {
    "calls": ("Calls", ("call.", "redeem.")),
    "refusals": ("Refused calls", ("call.denied", "call.refused", "redeem.")),
    "proposals": ("Proposals", ("proposal.", "approval.", "decision.", "effect.")),
}
_OTHER = "changes"
_CONTENT_TYPES = {"csv": "text/csv", "jsonl": "application/jsonl"}
_NOT_SUMMARISED = ("call", "release", "status", "verdict", "attempt", "outcome", "count", "values")


class Filters(forms.Form):
    q = forms.CharField(required=False, max_length=200, label="Search")
    kind = forms.ChoiceField(
        required=False,
        label="Show",
        choices=[
            ("", "Everything"),
            *((name, label) for name, (label, _) in _KINDS.items()),
            (_OTHER, "Other changes"),
        ],
    )
    since = forms.DateField(required=False, label="From", widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(required=False, label="To", widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False, min_value=1, max_value=2**62)

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request.GET)
        self.fields["q"].widget.input_type = "search"
        self.fields["q"].widget.attrs["placeholder"] = "Person, agent, tool, policy or proposal id"

    def clean(self) -> None:
        for name in ("since", "until"):
            if (day := self.cleaned_data.get(name)) and not 1970 <= day.year < 9000:
                self.add_error(name, "Enter a date from 1970 on.")


def _reader(request: HttpRequest) -> Viewer:
    viewer = viewer_of(request)
    if not (viewer.queues or viewer.audits):
        raise PermissionDenied
    return viewer


def page(request: HttpRequest) -> HttpResponse:
    viewer, filters = _reader(request), Filters(request)
    found, following = _find(viewer, filters.cleaned_data) if filters.is_valid() else ([], None)
    return render(
        request,
        "audit",
        title="Audit log",
        viewer=viewer,
        filters=filters,
        rows=[(event, events.title(event), _summary(event)) for event in found],
        following=following,
        searching=bool(following) and len(found) < PAGE,
    )


def entry(request: HttpRequest, event_id: int) -> HttpResponse:
    event = get_object_or_404(_reader(request).events(), pk=event_id)
    call = Call.objects.filter(pk=event.data["call"]).first() if "call" in event.data else None
    return render(
        request,
        "entry",
        title=events.title(event),
        event=event,
        details=[(k, v if isinstance(v, list) else [v]) for k, v in event.data.items()],
        arguments=call and evidence.arguments(call.arguments),
    )


def download(request: HttpRequest, form: export.Format) -> StreamingHttpResponse:
    viewer, filters = _reader(request), Filters(request)
    if not filters.is_valid():
        raise BadRequest("The filters cannot be read.")
    chosen = {name: value for name, value in filters.cleaned_data.items() if value}
    # Not the words: they may come from a proposal that other readers of this row may not see.
    searched = bool(chosen.pop("q", ""))
    log.record("audit.exported", actor=viewer.user, format=form, searched=searched, **chosen)
    lines = export.lines(_filtered(viewer, filters.cleaned_data), form)
    # Without the byte order mark, Excel misreads every accent.
    chunks = chain(["\ufeff"] if form == "csv" else [], _joined(lines))
    name = f"secondkey-audit-{timezone.localdate()}.{form}"
    return StreamingHttpResponse(
        chunks,
        content_type=f"{_CONTENT_TYPES[form]}; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def _joined(lines: Iterator[str]) -> Iterator[str]:
    while chunk := "".join(islice(lines, 200)):
        yield chunk


def _proposal_in(text: str) -> UUID | None:
    with suppress(ValueError):
        return UUID(text)
    return None


def _midnight(day: date, days_on: int = 0) -> datetime:
    return timezone.make_aware(datetime.combine(day + timedelta(days_on), time()))


def _starting(prefixes: tuple[str, ...]) -> Q:
    return Q(*(("event__startswith", prefix) for prefix in prefixes), _connector=Q.OR)


def _filtered(viewer: Viewer, chosen: dict[str, Any]) -> QuerySet[AuditEvent]:
    rows, text = viewer.events(), chosen["q"]
    if proposal_id := _proposal_in(text):
        rows = rows.filter(proposal_id=proposal_id)
    elif text:
        titled = [name for name, title in events.TITLES.items() if text.lower() in title.lower()]
        rows = rows.filter(
            Q(event__in=titled)
            | Q(event__icontains=text)
            | Q(actor__icontains=text)
            | Q(tool__icontains=text)
            | Q(digest=text)
            | Q(data__icontains=jsontext.dumps(text).decode()[1:-1])
        )
    if chosen["kind"] == _OTHER:
        rows = rows.exclude(_starting(_KINDS["calls"][1] + _KINDS["proposals"][1]))
    elif chosen["kind"]:
        rows = rows.filter(_starting(_KINDS[chosen["kind"]][1]))
    if chosen["since"]:
        rows = rows.filter(at__gte=_midnight(chosen["since"]))
    if chosen["until"]:
        rows = rows.filter(at__lt=_midnight(chosen["until"], 1))
    return rows


def _find(viewer: Viewer, chosen: dict[str, Any]) -> tuple[list[AuditEvent], int | None]:
    """One page, newest first, and the id that the next comes before if there may be one."""
    newest = AuditEvent.objects.values_list("id", flat=True).first() or 0
    first, end = 0, chosen["before"] or newest + 1
    if chosen["since"]:
        first = _around(_midnight(chosen["since"]) - CLOCK_SLACK, newest)[0]
    if chosen["until"]:
        end = min(end, _around(_midnight(chosen["until"], 1) + CLOCK_SLACK, newest)[1])
    stretch = LATER_STRETCH if chosen["before"] else FIRST_STRETCH
    start = first if _proposal_in(chosen["q"]) else max(first, end - stretch)
    found = list(_filtered(viewer, chosen).filter(id__gte=start, id__lt=end)[: PAGE + 1])
    if len(found) > PAGE:
        return found[:PAGE], found[PAGE - 1].pk
    return found, start if start > max(first, 1) else None


def _around(moment: datetime, newest: int) -> tuple[int, int]:
    """Two close ids, written before and after `moment`."""
    low, high = 0, newest + 1
    for _ in range(3):
        probes = AuditEvent.objects.filter(id__in=range(low, high, (high - low) // PROBES + 1))
        for pk, at in probes.order_by("id").values_list("id", "at"):
            if at >= moment:
                high = pk
                break
            low = pk
    return low, max(high, low + 1)


def _summary(event: AuditEvent) -> str:
    said = " ".join(event.data.get("held_for", ())) or "; ".join(
        f"{name.replace('_', ' ').capitalize()}: "
        + (", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value))
        for name, value in event.data.items()
        if value and name not in _NOT_SUMMARISED
    )
    return said if len(said) <= 160 else said[:160] + " ..."
