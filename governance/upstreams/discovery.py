"""The worker's chores: keep the store's picture of the declared servers current."""

import logging
import threading
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db import connection as database

from governance.services import proxied_catalog
from governance.upstreams import config
from governance.upstreams.credentials import Busy, Unreachable
from secondkey_common.problems import InvalidFile

if TYPE_CHECKING:
    from governance.upstreams.connection import Connection

logger = logging.getLogger(__name__)

LIST_TIMEOUT = 30
LOOK_AGAIN_AFTER = 30
TRY_AGAIN_AFTER = 3


class Upstream:
    """One declared server. It is looked at on a thread of its own, so it delays no other."""

    def __init__(self, server: config.Declared) -> None:
        self.server = server
        self.looking: threading.Thread | None = None
        self.due = 0.0
        self._connection: Connection | None = None
        self._lock = threading.Lock()

    @property
    def connection(self) -> "Connection":
        with self._lock:
            if self._connection is None:
                # A worker with no server declared never loads the SDK.
                module = import_module("governance.upstreams.connection")
                self._connection = module.Connection(self.server)
            return self._connection

    def record(self, tools: list[dict[str, Any]]) -> None:
        proxied_catalog.record_listing(self.server, self.connection.filled.folders, tools)

    def look(self) -> None:
        pause = TRY_AGAIN_AFTER
        try:
            self.record(self.connection.list_tools(LIST_TIMEOUT))
            pause = LOOK_AGAIN_AFTER
        except Busy:
            pass
        except Unreachable as cause:
            if proxied_catalog.record_problem(self.server.name, str(cause)):
                said = self._connection.last_words if self._connection else ""
                logger.error("The server %s cannot be used: %s. %s", self.server.name, cause, said)
        finally:
            self.due = time.monotonic() + pause
            database.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        if self.looking:
            self.looking.join()
        if self._connection:  # The look may have only just made it.
            self._connection.close()


class Declarations:
    """The servers of the file as it last was valid. An edit takes effect without a restart."""

    def __init__(self) -> None:
        self._upstreams: dict[str, Upstream] = {}
        self._lock = threading.Lock()
        self._read = False
        self._fault = ""

    def current(self) -> dict[str, Upstream]:
        with self._lock:
            try:
                path = settings.PROXY_FILE
                self._adopt(config.load(Path(path).expanduser()) if path else {})
                self._fault = ""
            except InvalidFile as error:
                if self._fault != str(error):
                    logger.error("SECONDKEY_PROXY_FILE is not used as it stands:\n%s", error)
                self._fault = str(error)
            return self._upstreams

    def _adopt(self, servers: dict[str, config.Declared]) -> None:
        old = self._upstreams
        kept = {name: one for name, one in old.items() if servers.get(name) == one.server}
        if self._read and kept.keys() == old.keys() == servers.keys():
            return
        self._upstreams = {name: kept.get(name) or Upstream(servers[name]) for name in servers}
        self._read = False
        for name in old.keys() - kept.keys():
            threading.Thread(target=self._retire, args=[old[name]], daemon=True).start()
        proxied_catalog.withdraw_all_but(servers)
        self._read = True

    def _retire(self, upstream: Upstream) -> None:
        upstream.close()
        with self._lock:
            self._read = False  # Its last look may have listed its tools again.

    def close(self) -> None:
        with self._lock:
            for upstream in self._upstreams.values():
                upstream.close()
            self._upstreams, self._read = {}, False


declarations = Declarations()


def discover() -> None:
    for upstream in declarations.current().values():
        idle = not (upstream.looking and upstream.looking.is_alive())
        if idle and upstream.due <= time.monotonic():
            upstream.looking = threading.Thread(target=upstream.look, daemon=True)
            upstream.looking.start()


CHORES: list[tuple[float, Callable[[], object]]] = [
    (1, discover),
    (3600, proxied_catalog.purge),
    (3600, proxied_catalog.mask_unanswered),
]
