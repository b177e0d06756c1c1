"""One process's hold on a DuckDB file. While any process holds it, nothing can write to it.

The engine stays up and only the file is attached and detached, which costs a fortieth of starting
an engine. It is detached when idle, and in a pause that every process takes at the same moment
of the clock, so that a writer gets its turn however many readers there are.
"""

import threading
import time
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

import duckdb
from sqlglot import exp

IDLE_SECONDS = 0.02
PAUSE_EVERY = 2.0
PAUSE_SECONDS = 0.05
# A quick query after this long a silence skips the pause. It is no load, and may be the last
# check between an approval and its effect.
QUIET_SECONDS = 0.5
# Below this, handing a query between threads costs more than they gain, and callers' own
# threads keep the cores busy.
_SMALL_FILE_BYTES = 128 * 2**20

_files: "WeakValueDictionary[Path, SharedFile]" = WeakValueDictionary()
_finding = threading.Lock()


def shared(path: Path) -> "SharedFile":
    """One for each path, since closing any handle on a file ends the whole process's lock."""
    with _finding:
        return _files.get(path) or _files.setdefault(path, SharedFile(path))


def wait_before(expected: float, now: float) -> float:
    """How long a query must wait so as not to be running in a pause."""
    # Making way costs a query up to its own length, so a slow one does so less often.
    every = PAUSE_EVERY if expected < PAUSE_SECONDS else 2 * PAUSE_EVERY
    if (since := now % PAUSE_EVERY) < PAUSE_SECONDS:
        return PAUSE_SECONDS - since
    ahead = every - now % every
    return ahead + PAUSE_SECONDS if ahead < expected < every - PAUSE_SECONDS else 0


def _in_pause() -> bool:
    return time.time() % PAUSE_EVERY < PAUSE_SECONDS


class SharedFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._engine = duckdb.connect(config={"threads": 1, "temp_directory": f"{path}.tmp"})
        # The file is known by its own name, which its views may use and which may be "memory".
        self._engine.execute('ATTACH \':memory:\' AS " "; USE " "; DETACH memory')
        self._lock = threading.Lock()
        self._name = ""
        self._is_attached = self._is_watched = self._is_large = False
        self._readers = 0
        self._read_at = self._used_at = float("-inf")

    def connect(self) -> duckdb.DuckDBPyConnection:
        """It stays good while the file comes and goes. `hold` the file for each query."""
        with self._lock:
            self._attach()
            return self._engine.cursor().execute(f"USE {self._name}")

    def hold(self, expected: float, deadline: float) -> None:
        """`expected` is how many seconds the query is likely to take. Call `release` after it."""
        now = time.monotonic()
        is_lone = now - self._read_at > QUIET_SECONDS and not self._readers
        wait = 0 if is_lone and expected < PAUSE_SECONDS else wait_before(expected, time.time())
        if wait and now + wait + expected < deadline:
            self.let_go()
            time.sleep(wait)
        with self._lock:
            self._attach()
            self._readers += 1

    def release(self) -> None:
        with self._lock:
            self._readers -= 1
            self._read_at = self._used_at = time.monotonic()
            if _in_pause():
                self._detach()

    def let_go(self) -> None:
        with self._lock:
            self._detach()

    def _attach(self) -> None:
        self._used_at = time.monotonic()
        if self._is_attached:
            return
        engine, path = self._engine, exp.Literal.string(str(self._path)).sql("duckdb")
        engine.execute(f"ATTACH {path} (READ_ONLY)")
        if not self._name:
            listing = "SELECT database_name FROM duckdb_databases() WHERE readonly"
            name = engine.execute(listing).fetchall()[0][0]
            self._name = exp.to_identifier(name, quoted=True).sql("duckdb")
        self._is_attached = True
        if not self._is_watched:
            self._is_watched = True
            threading.Thread(target=self._watch, name="duckdb file", daemon=True).start()
        with suppress(OSError):  # It may have been replaced just now.
            if not self._is_large and self._path.stat().st_size >= _SMALL_FILE_BYTES:
                self._is_large = True
                engine.execute("RESET threads")

    def _detach(self) -> None:
        if self._is_attached and not self._readers:
            self._engine.execute(f"DETACH {self._name}")
            self._is_attached = False

    def _watch(self) -> None:
        while True:
            time.sleep(min(IDLE_SECONDS / 2, -time.time() % PAUSE_EVERY))
            with self._lock:
                if _in_pause() or time.monotonic() - self._used_at >= IDLE_SECONDS:
                    self._detach()
                if not self._is_attached:
                    self._is_watched = False
                    return
