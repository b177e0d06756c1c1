"""Judging recorded calls under the draft and the active release, to list what would change.

Both sides see the same stored arguments, so a difference comes from the draft alone, and not
from masking or from a release that has since been replaced.
"""

import logging
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import OperationalError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from governance import release, store
from governance.audit import log
from governance.models import Agent, Call, Release, Route
from governance.models.replays import Replay, ReplayChange
from governance.release import Compiled
from governance.services import permissions, publishing, rights, trying
from governance.services.judging import Request
from secondkey_common.problems import InvalidFile

logger = logging.getLogger(__name__)

BATCH = 2000
BATCH_SECONDS = 1
MAX_LISTED = 10_000
LEASE = timedelta(seconds=60)


def visible_to(user: User) -> Q:
    """Rows with a `proposal_id` that is empty, or of a proposal that `user` may see.

    Even a count would tell: a draft's `when` can ask any question about a call's arguments.
    """
    queues = rights.granted_queues(user, rights.APPROVE, rights.VIEW)
    routed = Route.objects.filter(proposal=OuterRef("proposal_id"), queue__in=queues)
    return Q(proposal_id=None) | Q(Exists(routed))


def start(*, actor: User, days: int) -> Replay:
    """Replaces this person's earlier replay. The worker picks it up."""
    permissions.require(actor, "add_replay")
    draft = publishing.draft_content()
    with transaction.atomic():
        store.lock(f"replay {actor.pk}")
        # Waits for a batch that is being written, whose rows the delete must see.
        list(Replay.objects.filter(user=actor).select_for_update().values("pk"))
        Replay.objects.filter(user=actor).only("pk").delete()
        log.record("replay.started", actor=actor, days=days)
        since = timezone.now() - timedelta(days=days)
        return Replay.objects.create(
            user=actor, since=since, release_id=release.active_id(), draft=draft
        )


def run_replays() -> None:
    """Finish each replay that no live worker holds, from wherever it had got to."""
    free = Replay.objects.filter(finished_at=None, lease_until__lte=timezone.now())
    for pk in list(free.order_by("pk").values_list("pk", flat=True)):
        worker = uuid4()
        if not free.filter(pk=pk).update(worker=worker, lease_until=timezone.now() + LEASE):
            continue
        mine = Replay.objects.filter(pk=pk, worker=worker)
        try:
            _run(mine)
        except OperationalError:
            raise  # The store is busy or away; the lease runs out and the replay goes on.
        except InvalidFile as error:
            _finish(mine, f"The draft does not compile. {error}")
        except Exception:
            logger.exception("Replay %s failed.", pk)
            _finish(mine, "The replay failed. The worker's log has the cause.")


def _finish(mine: QuerySet[Replay], error: str = "") -> None:
    mine.update(finished_at=timezone.now(), draft=None, error=error)


def _run(mine: QuerySet[Replay]) -> None:
    if not ((replay := mine.select_related("user").first()) and replay.draft):
        return None
    active = Compiled(Release.objects.get(pk=replay.release_id).content)
    draft = Compiled(replay.draft)
    calls = Call.objects.filter(visible_to(replay.user), at__lte=replay.started_at)
    if replay.total is None:
        mine.update(total=calls.filter(at__gte=replay.since).count())
    attributes = dict(Agent.objects.values_list("pk", "attributes"))
    while True:
        done = replay.done
        found = _batch(replay, calls, active, draft, attributes)
        if replay.done == done:
            return _finish(mine)
        progress = ("done", "last_at", "last_call", "changed", "observed")
        with transaction.atomic():
            # No row: it was replaced, or another worker took it over.
            if not mine.update(
                lease_until=timezone.now() + LEASE, **{f: getattr(replay, f) for f in progress}
            ):
                return None
            ReplayChange.objects.bulk_create(found)


def _batch(
    replay: Replay,
    calls: QuerySet[Call],
    active: Compiled,
    draft: Compiled,
    attributes: dict[int, dict[str, Any]],
) -> list[ReplayChange]:
    """Judge the next calls, moving `replay` on in memory."""
    rest = calls.filter(at__gte=replay.last_at or replay.since)
    if replay.last_at:
        rest = rest.exclude(at=replay.last_at, id__lte=replay.last_call)
    changed, observed = Counter(replay.changed), Counter(replay.observed)
    found, folders = [], trying.proxied_folders()
    deadline = time.monotonic() + BATCH_SECONDS
    for call in rest.order_by("at", "id")[:BATCH].iterator(100):
        agent = Agent(pk=call.agent_id, roles=call.roles, attributes=attributes.get(call.agent_id))
        request = Request(call.kind, agent, call.tool, call.arguments, call.cwd, call.dialect)
        before, after = (trying.decide(side, request, folders) for side in (active, draft))
        observed.update({reason.policy for reason in after.observed})
        if before.verdict != after.verdict:
            changed[f"{before.verdict} {after.verdict}"] += 1
            if changed.total() <= MAX_LISTED:
                differing = {r[:2] for r in before.reasons} ^ {r[:2] for r in after.reasons}
                found.append(
                    ReplayChange(
                        replay=replay,
                        call_id=call.pk,
                        proposal_id=call.proposal_id,
                        before=before.verdict,
                        after=after.verdict,
                        policies=sorted({policy for policy, _ in differing}),
                    )
                )
        replay.done, replay.last_at, replay.last_call = replay.done + 1, call.at, call.pk
        if time.monotonic() > deadline:
            break
    replay.changed, replay.observed = dict(changed), dict(observed)
    return found


CHORES: list[tuple[float, Callable[[], object]]] = [(1, run_replays)]
