"""Doing one job for many threads at once."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Batcher(Generic[Item]):
    """While the job runs, later callers gather; the first of them then runs it for them all.

    Nobody waits for company, so a lone caller loses no time.
    """

    def __init__(self, job: Callable[[list[Item]], None]) -> None:
        self._job = job
        self._gate, self._turn = threading.Lock(), threading.Lock()
        self._gathered: list[Item] = []
        self._done: Future[None] | None = None

    def join(self, items: list[Item]) -> None:
        """Returns once the job has been done on `items`; raises what the job raised."""
        with self._gate:
            self._gathered += items
            leading = self._done is None
            done = self._done = self._done or Future()
        if leading:
            with self._turn:
                with self._gate:
                    batch, self._gathered, self._done = self._gathered, [], None
                try:
                    done.set_result(self._job(batch))
                except BaseException as error:
                    done.set_exception(error)
        done.result()
