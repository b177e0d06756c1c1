"""Telling workers about approved proposals, without ever making the caller wait for the broker.

A message only saves time. Workers also look for due rows themselves, so one may be dropped.
"""

import logging
import queue
import threading
from contextlib import suppress
from functools import cache
from uuid import UUID

from django.db import connection

from governance.digests import digest_of
from governance.models import Release

logger = logging.getLogger(__name__)

_unsent: queue.Queue[UUID] = queue.Queue(10_000)
_started = threading.Lock()


@cache
def queue_name() -> str:
    """Different for each store, a restored copy included, so that they can share one broker."""
    born = Release.objects.values_list("published_at", flat=True).earliest("id")
    return f"secondkey-{digest_of(born, str(connection.settings_dict['NAME']))[:12]}"


def send(proposal_id: UUID) -> None:
    # Celery takes a while to import, and most processes and commands never send anything.
    from governance.conf.celery import RUN_EFFECT, app

    app.send_task(RUN_EFFECT, args=[str(proposal_id)], queue=queue_name(), ignore_result=True)


def send_soon(proposal_id: UUID) -> None:
    if _started.acquire(blocking=False):
        threading.Thread(target=_keep_sending, name="broker", daemon=True).start()
    with suppress(queue.Full):
        _unsent.put_nowait(proposal_id)


def _keep_sending() -> None:
    while True:
        try:
            send(_unsent.get())
        except Exception as error:
            # Only the type: the text may quote the broker's URL.
            logger.warning("The broker took no message (%s).", type(error).__name__)
            # By the time the broker is back, the workers will have found these.
            while not _unsent.empty():
                _unsent.get()
        finally:
            connection.close()
