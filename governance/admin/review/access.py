"""What the signed-in person may see. Every page of proposals or audit rows starts from here."""

from functools import cached_property
from typing import cast

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils import timezone

from governance.models import AuditEvent, Proposal, Queue, Route, Status
from governance.services import rights

# Counting stops here, so that a flood of proposals slows no page.
MOST_COUNTED = 499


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

    def proposals(self) -> QuerySet[Proposal]:
        return Proposal.objects.filter(routed_to(self.queues, "pk"))

    def waiting(self) -> QuerySet[Proposal]:
        return self.proposals().filter(status=Status.PENDING, expires_at__gt=timezone.now())

    def unknown(self) -> QuerySet[Proposal]:
        return self.proposals().filter(status=Status.UNKNOWN)

    def events(self) -> QuerySet[AuditEvent]:
        mine = Q(proposal_id__isnull=False) & Q(routed_to(self.queues, "proposal_id"))
        return AuditEvent.objects.filter(Q(proposal_id=None) | mine if self.audits else mine)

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
