import os
import signal
import threading
import time


def stop_with(parent: int) -> None:
    """If the parent is killed outright, stop too, and do not sit on a port as an orphan."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, name="parent-watch", daemon=True).start()
