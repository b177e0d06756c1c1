"""Long polls. One thread watches the store for all of a process's waiting requests."""

import threading
import time
from collections import Counter
from datetime import datetime
from uuid import UUID

from django.db import Error, connection
from django.utils import timezone

from governance import store
from governance.models import RUN_BY_WORKER, WAITING, Proposal, Status

MAX_WAIT = 60
MAX_WAITERS = 400  # Per process; well under its threads, so that other calls always find one.
MAX_WAITERS_OF_ONE_AGENT = 300
_SHORTEST_PAUSE = 0.02

_lock = threading.Lock()
_waiters: dict[threading.Event, UUID] = {}
_of_agent: Counter[int] = Counter()
_watching = threading.Event()


def unsettled(kind: str, status: str, expires_at: datetime) -> bool:
    """Whether the next step is a reviewer's or the worker's, and can still come."""
    if status in WAITING and expires_at <= timezone.now():
        return False
    running = status in (Status.APPROVED, Status.EXECUTING) and kind in RUN_BY_WORKER
    return running or status == Status.PENDING


def until_settled(proposal: Proposal, seconds: float) -> None:
    """Returns at once if too many are waiting already; the caller then polls."""
    settled, agent = threading.Event(), proposal.agent_id
    with _lock:
        if len(_waiters) >= MAX_WAITERS or _of_agent[agent] >= MAX_WAITERS_OF_ONE_AGENT:
            return
        _of_agent[agent] += 1
        _waiters[settled] = proposal.pk
        if not _watching.is_set():
            _watching.set()
            threading.Thread(target=_watch, name="long-polls", daemon=True).start()
    store.release_connection()
    try:
        settled.wait(min(seconds, MAX_WAIT))
    finally:
        with _lock:
            del _waiters[settled]
            _of_agent[agent] -= 1


def _watch() -> None:
    while True:
        with _lock:
            waiters = dict(_waiters)
            if not waiters:
                _watching.clear()
                break
        started = time.thread_time()
        try:
            rows = Proposal.objects.filter(pk__in=set(waiters.values()))
            states = rows.values_list("pk", "kind", "status", "expires_at")
            going = {pk for pk, *state in states if unsettled(*state)}  # type: ignore[arg-type]
        except Error:
            going = set()  # Each request then meets the fault itself, and reports it.
            connection.close()
        for event, proposal_id in waiters.items():
            if proposal_id not in going:
                event.set()
        # However many wait, watching takes about a fortieth of one core.
        time.sleep(max(_SHORTEST_PAUSE, (time.thread_time() - started) * 40))
    connection.close()
