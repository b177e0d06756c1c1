"""Sending messages. Each channel has a thread of its own, and no transaction waits on one."""

import logging
from collections.abc import Callable
from datetime import timedelta

from django.core.mail import send_mail
from django.utils import timezone

from governance import store
from governance.audit import hits, log
from governance.models.notices import Message
from governance.notices import chats, composing

logger = logging.getLogger(__name__)

# The pause after each try. After the last, the message is given up.
PAUSES = tuple(timedelta(minutes=minutes) for minutes in (1, 5, 15, 60, 60))
BATCH = 100

Sender = Callable[[str, str, str], str]


def send_mails() -> None:
    _send_due(composing.MAIL, _mail)


def send_chats() -> None:
    _send_due(composing.CHAT, chats.post)


def _mail(address: str, subject: str, body: str) -> str:
    send_mail(subject, body, None, [address])
    return ""


def _send_due(channel: str, send: Sender) -> None:
    due = Message.objects.filter(channel=channel, due_at__lte=timezone.now())
    failing = set()
    for message in list(due.order_by("due_at", "id")[:BATCH]):
        row = Message.objects.filter(pk=message.pk)
        pause = PAUSES[min(message.tries, len(PAUSES) - 1)]
        # The claim: of several workers one sends, and if it dies the message comes due again.
        claim = {"tries": message.tries + 1, "due_at": timezone.now() + pause}
        if not row.filter(tries=message.tries).update(**claim):
            continue
        # One time-out for each destination in a pass, or a dead one would hold up the others.
        fault = "it has just failed" if message.address in failing else _try(send, message)
        if fault:
            failing.add(message.address)
            logger.warning("A %s notice was not sent: %s.", channel, fault)
            if message.tries + 1 < len(PAUSES):
                continue
            log.record("notice.failed", actor="worker", channel=channel, detail=fault)
        row.delete()


def _try(send: Sender, message: Message) -> str:
    store.release_connection()
    try:
        return send(message.address, message.subject, message.body)
    except Exception as error:
        # Its text could quote a URL or a password.
        return type(error).__name__


CHORES: list[tuple[float, Callable[[], object]]] = [
    (5, composing.compose),
    (2, send_mails),
    (2, send_chats),
    (5, hits.roll_up),
]
