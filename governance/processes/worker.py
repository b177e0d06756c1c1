"""The worker: Celery runs effects, and a few timers keep the store in order."""

import logging
import os
import signal
import sys
import threading
import time
import warnings
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib import import_module
from typing import NoReturn
from uuid import UUID

from celery import signals
from django.conf import settings
from django.db import InterfaceError, OperationalError, close_old_connections, connection

from governance import release, store
from governance.audit import chain
from governance.conf.celery import RUN_EFFECT, app
from governance.models import Proposal
from governance.notices import sending
from governance.operations import broker, heartbeats
from governance.processes import endings
from governance.processes.lanes import Lanes
from governance.services import executing, replaying, sweep
from governance.statements import Query, Slot
from governance.upstreams import discovery

logger = logging.getLogger(__name__)

MESSAGE_LOST_AFTER = timedelta(seconds=2)
FEED_AHEAD = 100
CHORE_GRACE = 5
POOL_SIZE = settings.WORKER_THREADS + 64  # The spare ones are for `Lanes`.

# Proposals that this process has found by itself and not finished, each with its tool.
_fed: dict[UUID, str] = {}
_rescuers = ThreadPoolExecutor(POOL_SIZE, "rescue")
_sealer = chain.Sealer()
_TOOL = Query(lambda: Proposal.objects.filter(pk=Slot("id")).values_list("tool"))


def _safely(job: Callable[..., object], *arguments: object) -> None:
    """A fault ends one try. The rows say what is left to do, so the next try picks it up."""
    try:
        job(*arguments)
    except (OperationalError, InterfaceError) as error:
        logger.error("The store failed during %s: %s", job.__name__, error)
    except Exception:
        logger.exception("%s failed.", job.__name__)
    finally:
        close_old_connections()


def _execute(proposal_id: UUID) -> None:
    _safely(executing.execute, proposal_id)
    _fed.pop(proposal_id, None)


_lanes = Lanes(settings.WORKER_THREADS, _execute)


@app.task(name=RUN_EFFECT)
def run_effect(proposal_id: str) -> None:
    _safely(_enter_lane, UUID(proposal_id))


def _enter_lane(proposal_id: UUID) -> None:
    for (tool,) in [(fed,)] if (fed := _fed.get(proposal_id)) else _TOOL(id=proposal_id):
        _lanes.run(tool, proposal_id)


def _newly_due(older_than: timedelta = timedelta()) -> list[UUID]:
    busy = [tool for tool, count in Counter(list(_fed.values())).items() if count > FEED_AHEAD]
    found = {pk: tool for pk, tool in sweep.due(older_than, but_not=busy) if pk not in _fed}
    _fed.update(found)
    return list(found)


def feed() -> None:
    """With no broker, the rows are the queue, and this process sends itself the messages."""
    for proposal_id in _newly_due():
        broker.send(proposal_id)


def rescue() -> None:
    """Run what no message has brought. It does not go through the broker, which may be down."""
    for proposal_id in _newly_due(MESSAGE_LOST_AFTER):
        _rescuers.submit(_safely, _enter_lane, proposal_id)


def beat() -> None:
    release.active()  # A worker that cannot compile the release can run nothing.
    heartbeats.beat()


def warm() -> None:
    """So that the first approval does not wait for a warehouse's driver to load."""
    ontologies = release.active().ontologies.values()
    store.release_connection()
    for ontology in ontologies:
        ontology.warm()


def seal() -> None:
    sealed = _sealer.seal()
    if settings.METRICS_BIND:
        events = import_module("governance.operations.metrics").EVENTS
        for event, count in sealed.items():
            events.labels(event).inc(count)


# Seconds between runs, and the job. Each has its own thread, so a slow one delays no other.
CHORES: list[tuple[float, Callable[[], object]]] = [
    (0.5, rescue) if settings.BROKER_URL else (0.05, feed),
    (heartbeats.EVERY, beat),
    (5, warm),
    (1, seal),
    (1, sweep.expire),
    (1, sweep.recover),
    (3600, sweep.purge),
    *sending.CHORES,
    *replaying.CHORES,
    *discovery.CHORES,
]


def serve() -> NoReturn:
    stopping = threading.Event()

    def repeat(seconds: float, job: Callable[[], object]) -> None:
        while not stopping.is_set():
            _safely(job)
            stopping.wait(seconds)

    def stop(**_: object) -> None:
        stopping.set()
        _lanes.close()

    signals.worker_shutting_down.connect(stop)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # Django's logging stands.
    # Celery's warning about root advises an option that `serve` does not have.
    os.environ.setdefault("C_FORCE_ROOT", "1")
    warnings.filterwarnings("ignore", "You're running the worker with superuser")
    worker = app.Worker(
        pool="threads",
        concurrency=POOL_SIZE,
        queues=[broker.queue_name()],
        hostname=f"secondkey-{os.getpid()}@%h",
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    )
    connection.close()
    chores = [threading.Thread(target=repeat, args=chore, daemon=True) for chore in CHORES]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # Until Celery installs its own.
    try:
        for chore in chores:
            chore.start()
        worker.start()
    finally:
        stop()
        deadline = time.monotonic() + CHORE_GRACE
        for chore in filter(threading.Thread.is_alive, chores):
            chore.join(max(0, deadline - time.monotonic()))
        _rescuers.shutdown(cancel_futures=True)
        _safely(heartbeats.sign_off)
        _safely(seal)
    endings.leave(worker.exitcode or 0)
