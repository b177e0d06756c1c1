"""Blocking calls from asyncio."""

import asyncio
import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def in_thread(job: Callable[[], T]) -> T:
    """Not `asyncio.to_thread`: a few long polls would fill its pool, and hold up the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    run = contextvars.copy_context().run
    threading.Thread(target=run, args=[work], name="secondkey", daemon=True).start()
    return await asyncio.wrap_future(future)
