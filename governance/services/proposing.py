"""Turning a judged call into a proposal, or finding the one that it already has."""

from collections import Counter
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Count, Q
from django.utils import timezone

from governance import statements, store
from governance.audit import calls, log
from governance.errors import Refusal
from governance.models import OPEN, WAITING, Proposal, Queue, Route, Severity, Status
from governance.release import Compiled
from governance.services import history, lifecycle
from governance.services.judging import Judgement
from governance.statements import Query, Slot

KEY_LIFETIME = timedelta(hours=24)
# Nobody expects a call that needed no person to happen hours later, when its server is back.
FREE_CALL_TTL = timedelta(minutes=2)


_TWINS = Query(
    lambda: Proposal.objects.filter(
        Q(status__in=[*OPEN, Status.UNKNOWN])
        | Q(status=Status.REJECTED, expires_at__gt=Slot("now"))
        | Q(finished_at__gt=Slot("since")),
        digest=Slot("digest"),
    )
)
_QUEUE = Query(lambda: Queue.objects.filter(name=Slot("name")).values_list("pk"))
_WAITING = Query(
    lambda: (
        Proposal.objects.filter(agent_id=Slot("agent"), status__in=WAITING)
        .values("agent_id")
        .annotate(count=Count("*"))
        .values_list("count")
    )
)
# Agent and limit -> how many more proposals this process may make before it counts again.
_allowances: Counter[tuple[int, int]] = Counter()


def twins_of(judgement: Judgement) -> list[Proposal]:
    """Proposals for the very same call that still bear on a new one."""
    now = timezone.now()
    since = now if judgement.runs_freely else now - history.REPEAT_WINDOW
    return _TWINS(digest=judgement.request.digest, now=now, since=since)


@transaction.atomic
def propose(release: Compiled, judgement: Judgement, *, reason: str, key: str = "") -> Proposal:
    """The proposal that answers this call: an open or rejected one, or else a new one."""
    request = judgement.request
    # Limits add up different calls, so they need the whole action to itself.
    store.lock(request.tool if judgement.action and judgement.action.limits else request.digest)
    twins = [lifecycle.expire_if_overdue(twin) for twin in twins_of(judgement)]
    proposal = _standing(twins) or (_made_with_key(request.digest, key) if key else None)
    if proposal:
        calls.record(release, judgement, "call.repeated", proposal)
        return proposal
    _require_room(request.agent.pk)
    history.apply_limits(judgement)
    history.hold_if_repeat(judgement, twins, key)
    proposal = _create(release, judgement, reason, key)
    held_for = [hold["message"] for hold in judgement.holds]
    calls.record(release, judgement, "proposal.created", proposal, held_for=held_for)
    if proposal.unattended:
        log.record("proposal.unattended", actor="secondkey", proposal=proposal)
        lifecycle.nudge_worker(proposal.pk)
    return proposal


def _standing(twins: list[Proposal]) -> Proposal | None:
    for twin in twins:
        if twin.status == Status.UNKNOWN:
            raise Refusal(
                "outcome_unknown",
                "This very call was sent and nobody knows yet whether it applied. "
                "A person must settle that first; do not try it another way.",
                proposal_id=str(twin.pk),
            )
    now = timezone.now()
    rejected = (t for t in twins if t.status == Status.REJECTED and t.expires_at > now)
    return next((t for t in twins if t.status in OPEN), None) or next(rejected, None)


def _made_with_key(digest: str, key: str) -> Proposal | None:
    """Finds the work of a gateway that died before it could store its reply."""
    recent = Proposal.objects.filter(created_at__gt=timezone.now() - KEY_LIFETIME)
    return recent.filter(digest=digest, idempotency_key=key).first()


def _require_room(agent_id: int) -> None:
    most = settings.MAX_OPEN_PROPOSALS
    if not most:
        return
    if _allowances[agent_id, most] > 0:
        _allowances[agent_id, most] -= 1
        return
    room = most - sum(count for (count,) in _WAITING(agent=agent_id))
    # Counting costs more as the backlog grows, so each process takes a small share of the room.
    _allowances[agent_id, most] = room // 100
    if room <= 0:
        raise Refusal(
            "too_many_open_proposals",
            f"This agent already has {most} open proposals. Wait for some, or cancel them.",
        )


def _create(release: Compiled, judgement: Judgement, reason: str, key: str) -> Proposal:
    request, action, now = judgement.request, judgement.action, timezone.now()
    unattended = not judgement.holds
    severities = [Severity[hold.get("severity", "medium").upper()] for hold in judgement.holds]
    lifetime = (action and action.expires_in) or settings.PROPOSAL_TTL
    if judgement.runs_freely:
        lifetime = min(lifetime, FREE_CALL_TTL)
    proposal = Proposal(
        kind=request.kind,
        agent_id=request.agent.pk,
        tool=request.tool,
        arguments=request.arguments,
        cwd=request.cwd,
        dialect=request.dialect,
        digest=request.digest,
        roles=request.agent.roles,
        attributes=request.agent.attributes,
        reason=reason,
        held_for=judgement.holds,
        severity=max(severities, default=Severity.MEDIUM),
        unattended=unattended,
        idempotency_key=key,
        release_id=release.id,
        record=judgement.assessment and judgement.assessment.record,
        record_key=judgement.record_key,
        definition="" if judgement.runs_freely else judgement.definition,
        fingerprint=judgement.fingerprint,
        created_at=now,
        expires_at=now + lifetime,
        status=Status.APPROVED if unattended else Status.PENDING,
        due_at=now if unattended else None,
    )
    routes = [
        Route(proposal_id=proposal.pk, queue_id=_QUEUE(name=name)[0][0], approvers=approvers)
        for name, approvers in judgement.routes.items()
    ]
    statements.insert(proposal, *routes)
    return proposal
