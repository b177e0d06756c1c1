"""What the signed-in person may see. Every page of proposals or audit rows starts from here."""

from collections import Counter
from functools import cached_property
from typing import cast
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone

from governance.audit import hits
from governance.models import AuditEvent, Proposal, Queue, Route, Status
from governance.services import rights

# Counting stops here, so that a flood of proposals slows no page.
MOST_COUNTED = 499
# Below this many proposals in all, it is quicker to start from the queues than from the proposals.
FEW = 2000


class Viewer:
    def __init__(self, request: HttpRequest) -> None:
        self.user = cast(User, request.user)

    @cached_property
    def queues(self) -> list[Queue]:
        return list(rights.granted_queues(self.user, rights.APPROVE, rights.VIEW))

    @cached_property
    def approves_on(self) -> set[int]:
        return set(rights.granted_queues(self.user, rights.APPROVE).values_list("pk", flat=True))

    @property
    def with_totp(self) -> bool:
        return bool(self.user.is_verified())  # type: ignore[attr-defined]

    @property
    def audits(self) -> bool:
        """May read the rows that concern no proposal."""
        return self.user.has_perm("governance.view_auditevent")

    @cached_property
    def _has_few(self) -> bool:
        return Route.objects.filter(queue__in=self.queues)[:FEW].count() < FEW

    def proposals(self, status: str = "") -> QuerySet[Proposal]:
        """The same rows either way. SQLite keeps no statistics to choose the shorter road by."""
        if not self._has_few:
            rows = Proposal.objects.filter(routed_to(self.queues, "pk"))
            return rows.filter(status=status) if status else rows
        own = Route.objects.filter(queue__in=self.queues).values("proposal")
        # The cast keeps it off the indexes on status, which hold every other queue's rows too.
        rows = Proposal.objects.filter(pk__in=own).alias(state=Cast("status", TextField()))
        return rows.filter(state=status) if status else rows

    def proposal(self, proposal_id: UUID) -> Proposal:
        """Another queue's proposal gets the same answer as one that does not exist."""
        return get_object_or_404(self.proposals().select_related("agent__owner"), pk=proposal_id)

    def waiting(self) -> QuerySet[Proposal]:
        # Negated, or SQLite takes the index on expiry and sorts, in place of the inbox's own.
        return self.proposals(Status.PENDING).exclude(expires_at__lte=timezone.now())

    def unknown(self) -> QuerySet[Proposal]:
        return self.proposals(Status.UNKNOWN)

    def events(self) -> QuerySet[AuditEvent]:
        mine = Q(proposal_id__isnull=False) & Q(routed_to(self.queues, "proposal_id"))
        return AuditEvent.objects.filter(Q(proposal_id=None) | mine if self.audits else mine)

    def counts(self, days: int, *, unheld: bool) -> Counter[hits.Key]:
        """Those of the viewer's queues, and if `unheld` those of calls that went to no queue."""
        own = {str(queue.pk) for queue in self.queues} | ({""} if unheld else set())
        recent = hits.recent(days).items()
        return Counter({key: n for key, n in recent if own.intersection(key.queues.split(","))})

    @cached_property
    def waiting_count(self) -> int:
        return self.waiting()[: MOST_COUNTED + 1].count() if self.queues else 0

    @cached_property
    def unknown_count(self) -> int:
        return self.unknown()[: MOST_COUNTED + 1].count() if self.queues else 0


def routed_to(queues: list[Queue], proposal_column: str) -> Exists:
    return Exists(Route.objects.filter(proposal=OuterRef(proposal_column), queue__in=queues))


def viewer_of(request: HttpRequest) -> Viewer:
    """One for each request, so that the page and its sidebar share their queries."""
    return cast(Viewer, vars(request).setdefault("viewer", Viewer(request)))
