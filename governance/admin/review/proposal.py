"""The proposal page."""

from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import TextField
from django.db.models.functions import Cast
from django.http import HttpRequest, HttpResponse

from governance import release
from governance.admin.review import events, evidence, listing, records, wording
from governance.admin.review.access import Viewer, viewer_of
from governance.admin.review.lines import changed_lines
from governance.admin.review.pages import render
from governance.models import RUN_BY_WORKER, WAITING, Kind, Proposal, Status
from governance.services import drafting, lifecycle, permissions, reviewing, rights

MOST_SIMILAR = 5
LOOK_BACK = 2000  # Of the agent's proposals, so that a busy agent slows no page.


def page(
    request: HttpRequest, proposal_id: UUID, *, problem: str = "", status: int = 200
) -> HttpResponse:
    viewer, active = viewer_of(request), release.active()
    proposal = lifecycle.expire_if_overdue(viewer.proposal(proposal_id))
    keep = evidence.deciding_words(active, proposal)
    return render(
        request,
        "proposal",
        status,
        title=f"Proposal {str(proposal.pk)[-8:]}",
        viewer=viewer,
        proposal=proposal,
        problem=problem,
        wish=wording.wish(active, proposal, proposal.arguments, keep),
        action=active.action_of(proposal.tool) if proposal.kind == Kind.ACTION else None,
        run_by_worker=proposal.kind in RUN_BY_WORKER,
        holds=evidence.holds(active, proposal, keep),
        exceptable=permissions.has(viewer.user, "change_policynode")
        and drafting.liftable(proposal),
        arguments=evidence.arguments(proposal.arguments, proposal.held_for, keep),
        timeline=events.timeline(proposal),
        similar=_similar(viewer, proposal),
        unsettled=_unsettled(viewer, proposal),
        **_record(request, active, proposal),
        **_decision(viewer, proposal),
    )


def _record(request: HttpRequest, active: release.Compiled, proposal: Proposal) -> dict[str, Any]:
    if proposal.record is None:
        return {}
    patient = request.GET.get("record") == "wait"
    now = records.now(active, proposal, records.LONG_WAIT if patient else records.BRIEF_WAIT)
    rows = records.compared(proposal.record, now)
    return {"now": now, "record": rows, "record_changed": any(row["changed"] for row in rows)}


def _decision(viewer: Viewer, proposal: Proposal) -> dict[str, Any]:
    fingerprint, definition = reviewing.current_definition(proposal)
    tallies = rights.tally(proposal, rights.stored_routes(proposal), fingerprint)
    people = User.objects.filter(pk__in={pk for tally in tallies for pk in tally.approved})
    names = dict(people.values_list("pk", "username"))
    own = [tally for tally in tallies if viewer.user.pk in tally.eligible]
    counted = bool(own) and all(viewer.user.pk in tally.approved for tally in own)
    undecided = proposal.status in (Status.PENDING, Status.UNKNOWN)
    changed = undecided and fingerprint != proposal.fingerprint
    return {
        "tallies": [(tally, sorted(names[pk] for pk in tally.approved)) for tally in tallies],
        "stuck": [tally for tally in tallies if not tally.reachable],
        "decides": any(tally.queue.pk in viewer.approves_on for tally in tallies),
        "obstacle": reviewing.obstacle(proposal, viewer.user, with_totp=viewer.with_totp),
        "already_approved": counted and not all(tally.met for tally in tallies),
        "fingerprint": fingerprint,
        "changed": changed,
        "difference": changed_lines(proposal.definition.split("\n"), definition.split("\n"))
        if changed
        else [],
    }


def _unsettled(viewer: Viewer, proposal: Proposal) -> UUID | None:
    """The proposal whose unknown outcome keeps this one from running, if the viewer may see it."""
    if not (proposal.record_key and proposal.status in WAITING):
        return None
    on_record = viewer.unknown().filter(record_key=proposal.record_key)
    return on_record.values_list("pk", flat=True).first()


def _similar(viewer: Viewer, proposal: Proposal) -> list[listing.Row]:
    """The agent's latest with this tool, and whatever else waits on the same record."""
    others = viewer.proposals().exclude(pk=proposal.pk)
    recent = Proposal.objects.filter(agent=proposal.agent).order_by("-id")[:LOOK_BACK]
    # The cast keeps SQLite off the index on tools, which holds every agent's whole history.
    latest = others.filter(pk__in=recent).alias(name=Cast("tool", TextField()))
    latest = latest.filter(name=proposal.tool).order_by("-id")
    ids = list(latest.values_list("pk", flat=True)[:MOST_SIMILAR])
    if proposal.record_key:
        on_record = others.filter(record_key=proposal.record_key, status=Status.PENDING)
        ids += on_record.values_list("pk", flat=True)[:MOST_SIMILAR]
    found = listing.light(Proposal.objects.filter(pk__in=ids)).order_by("-id")
    return listing.rows(viewer, list(found))
