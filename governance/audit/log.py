"""Writing audit rows. Call inside the transaction that makes the change."""

from typing import Any

from django.contrib.auth.models import User

from governance import statements
from governance.masking import mask
from governance.models import Agent, AuditEvent, Proposal

# An agent, a signed-in person, or a part of Secondkey such as "worker" or "command:USER".
Actor = Agent | User | str


def label(actor: Actor) -> str:
    if isinstance(actor, str):
        return actor
    return f"agent:{actor.name}" if isinstance(actor, Agent) else f"user:{actor.username}"


def record(event: str, *, actor: Actor, **details: Any) -> None:
    statements.insert(row(event, actor=actor, **details))


def row(
    event: str,
    *,
    actor: Actor,
    proposal: Proposal | None = None,
    tool: str = "",
    digest: str = "",
    **data: Any,
) -> AuditEvent:
    """Rows can never be corrected, so secrets are masked here, whoever the caller is."""
    return AuditEvent(
        event=event,
        actor=label(actor),
        proposal_id=proposal.pk if proposal else None,
        tool=proposal.tool if proposal else tool,
        digest=proposal.digest if proposal else digest,
        data=mask(data),
    )
