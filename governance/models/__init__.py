from governance.models import notices, operations, replays, upstreams  # noqa: F401
from governance.models.agents import Agent, IdempotentCall
from governance.models.audit import AuditEvent, Call
from governance.models.policies import (
    DRAFT_MODELS,
    ClassFile,
    EngineSetting,
    LoadedEntry,
    OntologySource,
    PolicyNode,
    Release,
    Role,
)
from governance.models.proposals import (
    OPEN,
    RUN_BY_WORKER,
    WAITING,
    Approval,
    Attempt,
    Kind,
    Outcome,
    Proposal,
    Route,
    Severity,
    Status,
)
from governance.models.queues import DEFAULT_QUEUE, Queue, QueueGroupGrant, QueueUserGrant

__all__ = [
    "DEFAULT_QUEUE",
    "DRAFT_MODELS",
    "OPEN",
    "RUN_BY_WORKER",
    "WAITING",
    "Agent",
    "Approval",
    "Attempt",
    "AuditEvent",
    "Call",
    "ClassFile",
    "EngineSetting",
    "IdempotentCall",
    "Kind",
    "LoadedEntry",
    "OntologySource",
    "Outcome",
    "PolicyNode",
    "Proposal",
    "Queue",
    "QueueGroupGrant",
    "QueueUserGrant",
    "Release",
    "Role",
    "Route",
    "Severity",
    "Status",
]
