"""Finding what people should be told, and writing it as messages.

This reads the proposals' own rows, so no service has to announce anything. A message names the
agent, the tool and the queue, and links to the console: it holds no argument and cannot approve.
"""

import re
from collections import defaultdict
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, Exists, IntegerField, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from governance import store
from governance.masking import mask
from governance.models import Attempt, Proposal, Status
from governance.models.notices import Message, Notice, Occasion
from governance.notices import chats
from governance.services import rights

MAIL, CHAT = "mail", "chat"
BATCH = 500
MOST_LISTED = 10
# The reminder comes in the last quarter of a proposal's life, and at most this early.
REMIND_WITHIN = timedelta(hours=2)

# A tool's name is the agent's own text, and a mail or chat client makes links and mentions of text.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]{1,80}")
_SUBJECTS = {
    Occasion.NEW: ("A proposal waits for approval", "{} proposals wait for approval"),
    Occasion.REMINDER: ("A proposal expires soon", "{} proposals expire soon"),
    Occasion.UNKNOWN: ("An outcome is unknown", "{} outcomes are unknown"),
}


def compose() -> None:
    if not (settings.SEND_MAIL or settings.NOTICE_SECRET_URLS):
        return
    for occasion in Occasion:
        # Looked for before the lock is taken, since on SQLite it is the gateway's lock too.
        if ids := _due(occasion):
            _tell(occasion, _untold(occasion).filter(pk__in=ids))


def _due(occasion: Occasion) -> list[UUID]:
    if occasion != Occasion.REMINDER:
        return list(_untold(occasion).values_list("pk", flat=True)[:BATCH])
    now, lives = timezone.now(), _untold(occasion).values_list("pk", "created_at", "expires_at")
    return [pk for pk, start, end in lives if end - now <= (end - start) / 4][:BATCH]


def _untold(occasion: Occasion) -> QuerySet[Any]:
    now = timezone.now()
    tried: Any = Value(0)
    if occasion == Occasion.UNKNOWN:
        rows = Proposal.objects.filter(status=Status.UNKNOWN)
        attempts = Attempt.objects.filter(proposal=OuterRef("pk")).order_by().values("proposal")
        tried = Coalesce(Subquery(attempts.annotate(n=Count("pk")).values("n"), IntegerField()), 0)
    else:
        rows = Proposal.objects.filter(status=Status.PENDING, expires_at__gt=now)
    if occasion == Occasion.REMINDER:
        rows = rows.filter(expires_at__lte=now + REMIND_WITHIN)
    told = Notice.objects.filter(
        proposal=OuterRef("pk"), occasion=occasion, attempts=OuterRef("tried")
    )
    return rows.annotate(tried=tried).filter(~Exists(told))


@transaction.atomic
def _tell(occasion: Occasion, untold: QuerySet[Any]) -> None:
    store.lock("notices")
    shown = ("tool", "severity", "expires_at", "agent__name", "agent__owner")
    rows = untold.select_related("agent").only(*shown).prefetch_related("queues", "approvals")
    proposals = list(rows.order_by("-severity", "expires_at"))
    Notice.objects.bulk_create(
        Notice(proposal=proposal, occasion=occasion, attempts=proposal.tried)
        for proposal in proposals
    )
    Message.objects.bulk_create(
        _message(channel, address, occasion, theirs)
        for (channel, address), theirs in _audiences(occasion, proposals).items()
    )


def _audiences(occasion: Occasion, proposals: list[Proposal]) -> dict[tuple[str, str], list[Any]]:
    holders = rights.approvers({queue.pk for each in proposals for queue in each.queues.all()})
    people = User.objects.filter(pk__in=set().union(*holders.values())).exclude(email="")
    addresses = dict(people.values_list("pk", "email")) if settings.SEND_MAIL else {}
    rooms = chats.configured()
    audiences = defaultdict(list)
    for proposal in proposals:
        queues = proposal.queues.all()
        able = {pk for queue in queues for pk in holders[queue.pk]} - {proposal.agent.owner_id}
        if occasion == Occasion.REMINDER:
            able -= {approval.reviewer_id for approval in proposal.approvals.all()}
        names = {"", *(queue.name for queue in queues)}
        mailboxes = {(MAIL, addresses[pk]) for pk in able if pk in addresses}
        for audience in mailboxes | {(CHAT, room.address) for room in rooms if room.queue in names}:
            audiences[audience].append(proposal)
    return audiences


def _message(channel: str, address: str, occasion: Occasion, proposals: list[Proposal]) -> Message:
    one, many = _SUBJECTS[occasion]
    context = {
        "unknown": occasion == Occasion.UNKNOWN,
        "proposals": [(p, _tool(p), _link("change", p.pk)) for p in proposals[:MOST_LISTED]],
        "more": max(len(proposals) - MOST_LISTED, 0),
        "inbox": _link("changelist"),
    }
    return Message(
        channel=channel,
        address=address,
        subject="Secondkey: " + (one if len(proposals) == 1 else many.format(len(proposals))),
        body=render_to_string("governance/notice.txt", context),
    )


def _tool(proposal: Proposal) -> str:
    return proposal.tool if _PLAIN_NAME.fullmatch(mask(proposal.tool)) else "a tool"


def _link(page: str, *arguments: object) -> str:
    return settings.CONSOLE_URL + reverse(f"admin:governance_proposal_{page}", args=arguments)
