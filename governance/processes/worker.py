"""The worker: Celery runs effects, and a few timers keep the store in order."""

import logging
import os
import threading
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from uuid import UUID

from celery import signals
from django.conf import settings
from django.db import close_old_connections

from governance.conf.celery import RUN_EFFECT, app, send_effect_message
from governance.models import Proposal
from governance.notices import sending
from governance.processes.lanes import Lanes
from governance.services import executing, replaying, sweep
from governance.upstreams import discovery

logger = logging.getLogger(__name__)

RESEND_AFTER = timedelta(seconds=2)
FEED_AHEAD = 100

# Proposals that this process has sent itself and not finished, each with its tool.
_fed: dict[UUID, str] = {}


def _safely(job: Callable[..., object], *arguments: object) -> None:
    """A fault ends one try. The rows say what is left to do, so the next try picks it up."""
    try:
        job(*arguments)
    except Exception:
        logger.exception("%s failed.", job.__name__)
    finally:
        close_old_connections()


def _execute(proposal_id: UUID) -> None:
    _safely(executing.execute, proposal_id)
    _fed.pop(proposal_id, None)


_lanes = Lanes(max(1, settings.WORKER_THREADS // 4), _execute)


@app.task(name=RUN_EFFECT)
def run_effect(proposal_id: str) -> None:
    _safely(_enter_lane, UUID(proposal_id))


def _enter_lane(proposal_id: UUID) -> None:
    tools = Proposal.objects.filter(pk=proposal_id).values_list("tool", flat=True)
    if tool := _fed.get(proposal_id) or tools.first():
        _lanes.run(tool, proposal_id)


def feed() -> None:
    """With no broker, the rows are the queue, and this process sends itself the messages."""
    busy = [tool for tool, count in Counter(list(_fed.values())).items() if count > FEED_AHEAD]
    for proposal_id, tool in sweep.due(but_not=busy):
        if proposal_id not in _fed:
            _fed[proposal_id] = tool
            send_effect_message(proposal_id)


def resend() -> None:
    for proposal_id, _ in sweep.due(RESEND_AFTER):
        send_effect_message(proposal_id)


# Seconds between runs, and the job. Each has its own thread, so a slow one delays no other.
CHORES: list[tuple[float, Callable[[], object]]] = [
    (2, resend) if settings.BROKER_URL else (0.05, feed),
    (1, sweep.expire),
    (1, sweep.recover),
    (3600, sweep.purge),
    *sending.CHORES,
    *replaying.CHORES,
    *discovery.CHORES,
]


def serve() -> None:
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
    # Celery warns about root because of pickle, which this app does not accept.
    os.environ.setdefault("C_FORCE_ROOT", "1")
    for seconds, job in CHORES:
        threading.Thread(target=repeat, args=(seconds, job), name=job.__name__, daemon=True).start()
    app.Worker(
        pool="threads",
        concurrency=settings.WORKER_THREADS,
        hostname=f"secondkey-{os.getpid()}@%h",
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
    ).start()
