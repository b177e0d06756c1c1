"""The limit on calls a second, counted across all the gateway processes of one machine."""

import mmap
import time
from functools import cache

from django.conf import settings

from governance.audit import log
from governance.errors import Refusal
from governance.models import Agent

_SLOTS = 2**18
_AUDIT_EVERY = 60


@cache
def _table() -> "memoryview[float]":
    """Two times for each agent, in a file that every process maps.

    There is no lock: a race can let a call or two more through, which costs less than locking.
    """
    with (settings.HOME / "rates").open("a+b") as file:
        file.truncate(_SLOTS * 16)
        return memoryview(mmap.mmap(file.fileno(), 0)).cast("d")


def admit(agent: Agent) -> None:
    """A leaky bucket that holds one second's worth of calls."""
    if not settings.RATE_LIMIT:
        return
    table, slot, now = _table(), agent.pk % _SLOTS * 2, time.time()
    # Beyond that horizon, the clock has been set back.
    drained_at = table[slot] if now < table[slot] < now + 2 else now
    drained_at += 1 / settings.RATE_LIMIT
    if drained_at <= now + 1.000001:
        table[slot] = drained_at
        return
    refusal = Refusal("rate_limited", f"Over {settings.RATE_LIMIT} calls a second. Slow down.")
    # One row a minute: a row for each refusal would let a flood fill the log and slow the rest.
    refusal.audited = True
    if abs(now - table[slot + 1]) > _AUDIT_EVERY:
        table[slot + 1] = now
        log.record("call.refused", actor=agent, error=refusal.code)
    raise refusal
