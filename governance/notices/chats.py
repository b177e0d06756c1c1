"""Chat destinations. Their URLs are secrets: rows and logs know one only by its hash."""

import hashlib
import logging
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from django.conf import settings

_ENTRY = re.compile(r"(?:(?P<queue>[^:=]+)=)?(?P<url>.*)")


@dataclass(frozen=True, slots=True)
class Chat:
    position: int
    queue: str  # Empty for every queue.
    url: str = field(repr=False)

    @property
    def address(self) -> str:
        return hashlib.sha256(self.url.encode()).hexdigest()


def configured() -> list[Chat]:
    entries = filter(None, map(_ENTRY.fullmatch, settings.NOTICE_SECRET_URLS))
    return [
        Chat(position, unquote(entry["queue"] or ""), entry["url"])
        for position, entry in enumerate(entries, 1)
    ]


def post(address: str, subject: str, body: str) -> str:
    """Returns what went wrong, or nothing."""
    # Only a worker with a chat to post to needs apprise and its hundred plugins.
    import apprise

    # Its messages quote the URLs.
    logging.getLogger("apprise").disabled = True
    chat = next((chat for chat in configured() if chat.address == address), None)
    if chat is None:
        return "its entry has left SECONDKEY_NOTICE_URLS"
    service, entry = apprise.Apprise(), f"entry {chat.position} of SECONDKEY_NOTICE_URLS"
    if not service.add(chat.url):
        return f"{entry} is not a URL that apprise knows"
    sent = service.notify(body, subject, body_format=apprise.NotifyFormat.TEXT)
    return "" if sent else f"{entry} did not take it"
