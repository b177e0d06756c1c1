"""Sharing a worker's threads, so that stalled endpoints cannot take them all."""

import threading
from collections import Counter, defaultdict
from collections.abc import Callable
from uuid import UUID


class Lanes:
    """A tool runs on at most a quarter of `threads`; the rest of its proposals wait here.

    Once `threads` are busy, a tool can still have one, so callers must have some to spare.
    What waits is only an id. If the process dies, the sweep finds the row again.
    """

    def __init__(self, threads: int, work: Callable[[UUID], None]) -> None:
        self._threads, self._width, self._work = threads, max(1, threads // 4), work
        self._lock = threading.Lock()
        self._running: Counter[str] = Counter()
        self._waiting: defaultdict[str, dict[UUID, None]] = defaultdict(dict)
        self._open = True

    def run(self, tool: str, proposal_id: UUID) -> None:
        with self._lock:
            self._waiting[tool][proposal_id] = None
            crowded = self._running.total() >= self._threads
            if self._running[tool] >= (1 if crowded else self._width):
                return
            self._running[tool] += 1
        while (turn := self._next(tool)) is not None:
            self._work(turn)

    def _next(self, tool: str) -> UUID | None:
        with self._lock:
            waiting = self._waiting[tool]
            if self._open and (turn := next(iter(waiting), None)):
                del waiting[turn]
                return turn
            self._running[tool] -= 1
            return None

    def close(self) -> None:
        """Let running effects finish, and start no more."""
        self._open = False
