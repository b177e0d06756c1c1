"""Reuses connections, closes idle ones and interrupts those that overrun."""

import atexit
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from ontologiq.errors import WarehouseUnavailable

TICK_SECONDS = 0.05
# A stalled warehouse must not collect all of a server's threads.
MAX_WAITING = 64

# Exiting while a daemon thread is inside DuckDB aborts the process, so exit keeps them out.
_closing = threading.Lock()
atexit.register(lambda: _closing.acquire(timeout=5))


class Lease:
    __slots__ = ("connection", "deadline", "overdue")

    def __init__(self, connection: Any, deadline: float) -> None:
        self.connection = connection
        self.deadline = deadline
        self.overdue = False


class Pool:
    """A thread keeps watch for as long as any connection is open, and no longer."""

    def __init__(self, interrupt: Callable[[Any], None], size: int, idle_seconds: float) -> None:
        self._interrupt = interrupt
        self._size = size
        self._idle_seconds = idle_seconds
        self._closed = False
        self._start_empty()
        _pools.add(self)

    def _start_empty(self) -> None:
        self._changed = threading.Condition(threading.Lock())
        self._idle: list[tuple[Any, float]] = []
        self._leases: set[Lease] = set()
        self._waiting = 0
        self._watched = False

    def take(self, deadline: float) -> Lease:
        """The lease's connection is None if the caller is to open one."""
        with self._changed:
            while len(self._leases) >= self._size:
                self._waiting += 1
                room = self._waiting <= MAX_WAITING
                woken = room and self._changed.wait(deadline - time.monotonic())
                self._waiting -= 1
                if not woken:
                    raise WarehouseUnavailable("The warehouse is busy.")
            lease = Lease(self._idle.pop()[0] if self._idle else None, deadline)
            self._leases.add(lease)
            if not self._watched:
                self._watched = True
                threading.Thread(target=self._watch, name="warehouse", daemon=True).start()
            return lease

    def give_back(self, lease: Lease, *, reusable: bool) -> None:
        with self._changed:
            self._leases.remove(lease)
            keep = reusable and not lease.overdue and not self._closed
            if keep:
                self._idle.append((lease.connection, time.monotonic()))
            self._changed.notify()
        if not keep:
            _close(lease.connection)

    def drop_idle(self, before: float = float("inf")) -> None:
        with self._changed:
            stale = [connection for connection, since in self._idle if since < before]
            del self._idle[: len(stale)]
        for connection in stale:
            _close(connection)

    def close(self) -> None:
        self._closed = True
        self.drop_idle()

    def _watch(self) -> None:
        while True:
            time.sleep(TICK_SECONDS)
            now = time.monotonic()
            with _closing:
                self.drop_idle(now - self._idle_seconds)
            # Under the lock, so that no connection has passed to another caller meanwhile.
            with self._changed:
                for lease in self._leases:
                    if lease.deadline < now and lease.connection is not None:
                        lease.overdue = True
                        with suppress(Exception):
                            self._interrupt(lease.connection)
                if not self._leases and not self._idle:
                    self._watched = False
                    return


def _forget_parents_connections() -> None:
    """On a socket shared by a fork, one process could read the rows that another asked for."""
    global _closing
    _closing = threading.Lock()
    for pool in _pools:
        _inherited.append(pool._idle)
        pool._start_empty()


_pools: WeakSet[Pool] = WeakSet()
_inherited: list[object] = []  # Kept, since closing one would end the parent's session too.
os.register_at_fork(after_in_child=_forget_parents_connections)


def _close(connection: Any) -> None:
    if connection is not None:
        with suppress(Exception):  # A broken connection may refuse even this.
            connection.close()
