"""SQLite whose writers queue in the kernel.

SQLite's own wait for the write lock sleeps and retries, with pauses that grow to 100 ms, so under
load an unlucky request starves. A file lock hands over at once. SQLite's lock still does the
excluding; this one only orders the queue.
"""

import fcntl
from functools import cached_property
from pathlib import Path
from typing import IO

from django.db.backends.sqlite3 import base


class DatabaseWrapper(base.DatabaseWrapper):
    @cached_property
    def _turn(self) -> IO[bytes]:
        return Path(f"{self.settings_dict['NAME']}-turn").open("ab", buffering=0)

    def _start_transaction_under_autocommit(self) -> None:
        fcntl.flock(self._turn, fcntl.LOCK_EX)
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except BaseException:
            fcntl.flock(self._turn, fcntl.LOCK_UN)
            raise

    def _set_autocommit(self, autocommit: bool) -> None:
        # `atomic` ends this way after a commit or a rollback, before it runs `on_commit` hooks.
        if autocommit:
            fcntl.flock(self._turn, fcntl.LOCK_UN)
        super()._set_autocommit(autocommit)  # type: ignore[misc]

    def _close(self) -> None:
        if turn := self.__dict__.pop("_turn", None):
            turn.close()
        super()._close()  # type: ignore[misc]
