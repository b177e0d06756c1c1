"""Who may approve what, and whether enough of them have.

Only a django-guardian grant on the queue counts: not being a superuser, and not a model-wide
permission. `user.has_perm` would honour the first, so nothing here uses it.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass
from functools import cache

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from django.db.models.lookups import In

from governance.models import Approval, Proposal, Queue, QueueGroupGrant, QueueUserGrant, Route
from governance.statements import Query, Slot

APPROVE = "approve_queue"
VIEW = "view_queue"


@cache
def _holders(queues: int) -> Query[tuple[int, int]]:
    # Not `__in`, which on a foreign key takes values and no expressions.
    on_queues = In(F("content_object_id"), [Slot(f"q{n}") for n in range(queues)])
    own, shared = (
        grant.objects.filter(
            on_queues,
            permission__codename=APPROVE,
            **{f"{user}__is_active": True, f"{user}__is_staff": True},
        ).values_list("content_object", user)
        for grant, user in ((QueueUserGrant, "user"), (QueueGroupGrant, "group__user"))
    )
    return Query(lambda: own.union(shared))


_QUEUE = Query(lambda: Queue.objects.filter(name=Slot("name")))
_ROUTES = Query(
    lambda: Route.objects.filter(proposal_id=Slot("id")).values_list("queue__name", "approvers")
)
_APPROVALS = Query(
    lambda: Approval.objects.filter(
        proposal_id=Slot("id"), digest=Slot("digest"), fingerprint=Slot("fingerprint")
    ).values_list("reviewer_id", "with_totp", "reviewer__username")
)


def granted_queues(user: User, *codenames: str) -> QuerySet[Queue]:
    if not (user.is_active and user.is_staff):
        return Queue.objects.none()
    own = QueueUserGrant.objects.filter(user=user, permission__codename__in=codenames)
    shared = QueueGroupGrant.objects.filter(group__user=user, permission__codename__in=codenames)
    return Queue.objects.filter(
        Q(pk__in=own.values("content_object")) | Q(pk__in=shared.values("content_object"))
    )


def approvers(queue_ids: Iterable[int]) -> dict[int, set[int]]:
    """Queue id -> ids of the active staff who hold the right to approve on it."""
    found: dict[int, set[int]] = {pk: set() for pk in queue_ids}
    slots = {f"q{n}": pk for n, pk in enumerate(found)}
    for queue_id, user_id in _holders(len(slots))(**slots) if slots else ():
        found[queue_id].add(user_id)
    return found


@dataclass(frozen=True, slots=True)
class Tally:
    """How one queue stands on a proposal. The sets hold user ids."""

    queue: Queue
    needed: int
    eligible: frozenset[int]
    approved: frozenset[int]

    @property
    def met(self) -> bool:
        return len(self.approved) >= self.needed

    @property
    def reachable(self) -> bool:
        return len(self.eligible) >= self.needed


def stored_routes(proposal: Proposal) -> dict[str, int]:
    return dict(_ROUTES(id=proposal.pk))


def approved_by(proposal: Proposal, fingerprint: str) -> list[str]:
    approvals = _APPROVALS(id=proposal.pk, digest=proposal.digest, fingerprint=fingerprint)
    return sorted({name for _, _, name in approvals})


def standing(
    proposal: Proposal,
    queue: Queue,
    asked: int,
    holders: dict[int, set[int]],
    consenting: Set[int] = frozenset(),
) -> Tally:
    """`asked` is the route's number of approvers; `holders` comes from `approvers`."""
    eligible = frozenset(holders[queue.pk] - {proposal.agent.owner_id})
    return Tally(queue, max(asked, queue.approvers, 1), eligible, eligible & consenting)


def tally(proposal: Proposal, routes: dict[str, int], fingerprint: str) -> list[Tally]:
    """Counts approvals of this very call and action, by people who hold the right now."""
    queues = [queue for name in sorted(routes) for queue in _QUEUE(name=name)]
    holders = approvers(queue.pk for queue in queues)
    approvals = _APPROVALS(id=proposal.pk, digest=proposal.digest, fingerprint=fingerprint)
    tallies = []
    for queue in queues:
        consenting = {user for user, totp, _ in approvals if totp or not queue.requires_totp}
        tallies.append(standing(proposal, queue, routes[queue.name], holders, consenting))
    return tallies


def consented(proposal: Proposal, routes: dict[str, int], fingerprint: str) -> bool:
    tallies = tally(proposal, routes, fingerprint)
    return bool(tallies) and len(tallies) == len(routes) and all(t.met for t in tallies)
