"""How a server process ends."""

import logging
import os
import signal
import sys
import threading
import time
from typing import NoReturn

SUPERVISOR = "SECONDKEY_SUPERVISOR"


def stop_with(parent: int) -> None:
    """If the parent is killed outright, stop too, and do not sit on a port as an orphan."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()


def supervised() -> bool:
    return SUPERVISOR in os.environ


def stop_with_supervisor() -> None:
    if supervised():
        stop_with(int(os.environ[SUPERVISOR]))


def leave(status: int = 0) -> NoReturn:
    """Exit without taking the interpreter apart.

    Python ends the threads that outlive it by unwinding their stacks, which aborts the process
    if one is inside DuckDB. Everything that matters has been committed by now.
    """
    try:
        logging.shutdown()
        sys.stdout.flush()
    finally:
        os._exit(status)
