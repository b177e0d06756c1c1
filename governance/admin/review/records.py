"""The record as it is now, read on the side so that a slow warehouse holds no page up."""

import logging
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import ontologiq
from governance import release
from governance.errors import Refusal
from governance.models import WAITING, Proposal
from governance.services import judging

logger = logging.getLogger(__name__)

BRIEF_WAIT = 0.3
LONG_WAIT = 10.0
READERS = 4


@dataclass(frozen=True, slots=True)
class Now:
    record: dict[str, Any] | None = None
    trouble: str = ""  # Why there is no record to show.
    obstacle: str = ""  # Why the worker would refuse to act on it.
    pending: bool = False


_pool = ThreadPoolExecutor(READERS, "record")
_free = threading.BoundedSemaphore(READERS)
_reading: dict[UUID, Future[Now]] = {}


def now(active: release.Compiled, proposal: Proposal, seconds: float) -> Now:
    reading = _reading.get(proposal.pk)
    if reading is None:
        if not _free.acquire(blocking=False):
            return Now(pending=True)
        reading = _reading[proposal.pk] = _pool.submit(_read, active, proposal)
        reading.add_done_callback(lambda _: _finish(proposal.pk))
    return reading.result() if wait([reading], seconds).done else Now(pending=True)


def _finish(proposal_id: UUID) -> None:
    _reading.pop(proposal_id, None)
    _free.release()


def _read(active: release.Compiled, proposal: Proposal) -> Now:
    action = active.action_of(proposal.tool)
    if action is None:
        return Now(trouble="This action is no longer in the ontology.")
    names = active.project_of(proposal.tool).objects[action.object].identity
    identity = {name: proposal.arguments.get(name) for name in names}
    # As the agent would see it, so that the page shows no more than the stored copy does.
    caller = ontologiq.Caller(tuple(proposal.roles), proposal.attributes)
    try:
        with judging.ontology_refusals():
            record = active.ontology_of(proposal.tool).record(action.object, identity, caller)
    except Refusal as refusal:
        return Now(trouble=refusal.message)
    except Exception:
        logger.exception("The record of a proposal could not be read.")
        return Now(trouble="The warehouse could not be read.")
    if record is None:
        return Now(trouble="The record no longer exists.")
    return Now(record, obstacle=_obstacle(active, proposal) if proposal.status in WAITING else "")


def _obstacle(active: release.Compiled, proposal: Proposal) -> str:
    try:
        judgement = judging.judge_ontology_call(
            active, proposal.agent, proposal.tool, proposal.arguments
        )
        judging.require_not_denied(judgement)
        judging.assess(active, judgement)
    except Refusal as refusal:
        return "" if refusal.code == "unavailable" else refusal.message
    return ""


def compared(then: dict[str, Any], current: Now) -> list[dict[str, Any]]:
    """A row for each property, the changed ones first."""
    after = current.record
    rows = [
        {
            "name": name,
            "then": then.get(name),
            "now": after and after.get(name),
            "changed": after is not None and then.get(name) != after.get(name),
        }
        for name in then | (after or {})
    ]
    return sorted(rows, key=lambda row: not row["changed"])
