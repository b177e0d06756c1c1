"""The inbox: the proposals of the viewer's own queues."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django import forms
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse

from governance.admin.review import listing
from governance.admin.review.access import Viewer, routed_to, viewer_of
from governance.admin.review.pages import PAGE, render
from governance.admin.review.text import as_text
from governance.masking import mask
from governance.models import Proposal, Queue, Severity, Status
from secondkey_common import jsontext

# How many proposals one request searches: few at first, for a prompt page, then many.
FIRST_SEARCH, LATER_SEARCH = 500, 20_000
MOST_UNKNOWN = 5
_STATUSES = {**dict(Status.choices), Status.PENDING.value: "Waiting", "all": "Any status"}
URGENCY = ("-severity", "expires_at", "id")


class Filters(forms.Form):
    q = forms.CharField(required=False, max_length=200, label="Search")
    status = forms.ChoiceField(required=False, choices=[*_STATUSES.items()])
    queue = forms.ChoiceField(required=False)
    severity = forms.ChoiceField(required=False, choices=[("", "Any severity"), *Severity.choices])
    skip = forms.IntegerField(required=False, min_value=0, max_value=10**9)

    def __init__(self, request: HttpRequest, queues: list[Queue]) -> None:
        super().__init__(request.GET)
        self.fields["q"].widget.input_type = "search"
        self.fields["q"].widget.attrs["placeholder"] = "Agent, tool, policy or any detail"
        choices = [("", "All my queues"), *((queue.name, queue.name) for queue in queues)]
        self.fields["queue"].choices = choices  # type: ignore[attr-defined]


def page(request: HttpRequest) -> HttpResponse:
    viewer = viewer_of(request)
    filters = Filters(request, viewer.queues)
    found, following = _find(viewer, filters.cleaned_data) if filters.is_valid() else ([], None)
    chosen = filters.cleaned_data
    status = chosen.get("status") or Status.PENDING
    unknown = listing.light(viewer.unknown().order_by("expires_at"))[:MOST_UNKNOWN]
    return render(
        request,
        "inbox",
        title="Inbox",
        viewer=viewer,
        filters=filters,
        showing=status,
        narrowed=any(chosen.get(name) for name in ("q", "queue", "severity")),
        rows=listing.rows(viewer, found),
        following=following,
        searching=bool(following) and len(found) < PAGE,
        unknown=listing.rows(viewer, list(unknown) if status == Status.PENDING else []),
    )


def _find(viewer: Viewer, chosen: dict[str, Any]) -> tuple[list[Proposal], int | None]:
    """One page, and how many to skip for the next if there may be one."""
    with suppress(ValueError):
        return list(listing.light(viewer.proposals().filter(pk=UUID(chosen["q"])))), None
    proposals, skip = _ordered(viewer, chosen["status"] or Status.PENDING), chosen["skip"] or 0
    if chosen["queue"]:
        queues = [queue for queue in viewer.queues if queue.name == chosen["queue"]]
        proposals = proposals.filter(routed_to(queues, "pk"))
    if chosen["severity"]:
        proposals = proposals.filter(severity=chosen["severity"])
    if chosen["q"]:
        ids, following = _search(proposals, chosen["q"], skip)
    else:
        ids = list(proposals.values_list("pk", flat=True)[skip : skip + PAGE + 1])
        ids, following = ids[:PAGE], skip + PAGE if len(ids) > PAGE else None
    loaded = listing.light(Proposal.objects.all()).in_bulk(ids)
    return [loaded[pk] for pk in ids], following


def _ordered(viewer: Viewer, status: str) -> QuerySet[Proposal]:
    if status == Status.PENDING:
        return viewer.waiting().order_by(*URGENCY)
    if status == "all":
        return viewer.proposals().order_by("-id")
    return viewer.proposals(status).order_by("-expires_at")


def _search(proposals: QuerySet[Proposal], text: str, skip: int) -> tuple[list[UUID], int | None]:
    window = LATER_SEARCH if skip else FIRST_SEARCH
    stored = jsontext.dumps(text).decode()[1:-1]
    may_match = (
        Q(tool__icontains=text)
        | Q(agent__name__icontains=text)
        | Q(reason__icontains=text)
        | Q(arguments__icontains=stored)
        | Q(held_for__icontains=stored)
    )
    scanned = proposals.annotate(hit=may_match).values_list("pk", "hit")[skip : skip + window]
    candidates = {pk: place for place, (pk, hit) in enumerate(scanned, skip + 1) if hit}
    checked = list(candidates)[:PAGE]
    matching = set(_matching_once_masked(checked, text))
    following: int | None
    if len(candidates) > PAGE:
        following = candidates[checked[-1]]
    else:
        following = skip + window if len(scanned) == window else None
    return [pk for pk in checked if pk in matching], following


def _matching_once_masked(ids: list[UUID], text: str) -> Iterator[UUID]:
    """Or a hidden secret could be found out, letter by letter, by searching for it."""
    columns = ("pk", "tool", "agent__name", "reason", "arguments", "held_for")
    wanted = jsontext.dumps(text).decode()[1:-1].lower()
    for pk, *shown, holds in Proposal.objects.filter(pk__in=ids).values_list(*columns).iterator(5):
        shown += [hold["policy"] for hold in holds]
        if wanted in as_text(mask(shown)).lower():
            yield pk
