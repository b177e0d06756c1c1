"""Rows for any list of proposals, in a fixed number of queries and bounded memory."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import CharField, QuerySet
from django.db.models.functions import Substr
from django.utils.safestring import SafeString

from governance import release
from governance.admin.review import wording
from governance.admin.review.access import Viewer
from governance.models import Approval, Proposal, Route, Status
from governance.services import rights
from secondkey_common import jsontext

LONGEST_LOADED = 8000
_LIGHT = ("kind", "tool", "status", "severity", "created_at", "expires_at", "in_doubt")


@dataclass(frozen=True, slots=True)
class Row:
    proposal: Proposal
    wish: SafeString
    policies: list[str]
    queues: list[str]
    stuck: bool
    approved_by_viewer: bool
    can_reject: bool


def light(proposals: QuerySet[Proposal]) -> QuerySet[Proposal]:
    """Leaves the large columns behind: fifty calls could hold 200 MB."""
    heads = {f"{name}_head": _head(name) for name in ("arguments", "held_for")}
    return (
        proposals.select_related("agent")
        .only(*_LIGHT, "agent__name", "agent__owner")
        .annotate(**heads)
    )


def rows(viewer: Viewer, proposals: list[Any]) -> list[Row]:
    """`proposals` come from `light`."""
    if not proposals:
        return []
    active = release.active()
    routes: dict[UUID, list[Route]] = defaultdict(list)
    for route in Route.objects.filter(proposal__in=proposals).select_related("queue"):
        routes[route.proposal_id].append(route)
    holders = rights.approvers({route.queue_id for each in routes.values() for route in each})
    own = Approval.objects.filter(proposal__in=proposals).values_list("proposal", "reviewer")
    approved = {proposal_id for proposal_id, reviewer_id in own if reviewer_id == viewer.user.pk}

    def row(proposal: Any) -> Row:
        pending, its = proposal.status == Status.PENDING, routes[proposal.pk]
        tallies = [rights.standing(proposal, r.queue, r.approvers, holders) for r in its]
        holds = _whole(proposal.held_for_head) or []
        return Row(
            proposal,
            wording.wish(active, proposal, _whole(proposal.arguments_head)),
            policies=list(dict.fromkeys(hold["policy"] for hold in holds)),
            queues=[route.queue.name for route in its],
            stuck=pending and not all(tally.reachable for tally in tallies),
            approved_by_viewer=pending and proposal.pk in approved,
            can_reject=pending and any(route.queue_id in viewer.approves_on for route in its),
        )

    return [row(proposal) for proposal in proposals]


def _whole(head: str) -> Any:
    return jsontext.loads_own(head) if len(head) < LONGEST_LOADED else None


def _head(column: str) -> Substr:
    return Substr(column, 1, LONGEST_LOADED, output_field=CharField())
