"""Who may approve what, and whether enough of them have.

Only a django-guardian grant on the queue counts: not being a superuser, and not a model-wide
permission. `user.has_perm` would honour the first, so nothing here uses it.
"""

from collections.abc import Iterable, Set
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from governance.models import Proposal, Queue, QueueGroupGrant, QueueUserGrant

APPROVE = "approve_queue"
VIEW = "view_queue"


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
    grants = [
        model.objects.filter(
            content_object__in=found,
            permission__codename=APPROVE,
            **{f"{user}__is_active": True, f"{user}__is_staff": True},
        ).values_list("content_object", user)
        for model, user in ((QueueUserGrant, "user"), (QueueGroupGrant, "group__user"))
    ]
    for queue_id, user_id in grants[0].union(grants[1]):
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
    return dict(proposal.routes.values_list("queue__name", "approvers"))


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
    queues = list(Queue.objects.filter(name__in=routes))
    holders = approvers(queue.pk for queue in queues)
    given = proposal.approvals.filter(digest=proposal.digest, fingerprint=fingerprint)
    approvals = list(given.values_list("reviewer_id", "with_totp"))
    tallies = []
    for queue in queues:
        consenting = {user for user, with_totp in approvals if with_totp or not queue.requires_totp}
        tallies.append(standing(proposal, queue, routes[queue.name], holders, consenting))
    return tallies


def consented(proposal: Proposal, routes: dict[str, int], fingerprint: str) -> bool:
    tallies = tally(proposal, routes, fingerprint)
    return bool(tallies) and len(tallies) == len(routes) and all(t.met for t in tallies)
