"""Agents and their tokens."""

import hashlib
import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import connections, transaction
from django.utils import timezone

from governance import release
from governance.audit import log
from governance.errors import Refusal
from governance.models import WAITING, Agent, Status
from governance.services import lifecycle
from secondkey_common import jsontext

TOKEN_PREFIX = "skey_"
_NAME = re.compile(r"\w[\w .@+-]{0,99}(?<! )")

# One round trip says who is calling and under which release.
_BY_TOKEN = """
    SELECT id, name, roles, attributes, unattended, suspended,
           token_expires_at IS NOT NULL AND token_expires_at <= %s,
           (SELECT max(id) FROM governance_release)
    FROM governance_agent WHERE token_hash = %s
"""


@dataclass(frozen=True, slots=True)
class Principal:
    """An authenticated agent, and the release that was active when its request arrived."""

    agent: Agent
    release: release.Compiled


def authenticate(token: str) -> Principal:
    connection = connections["default"]
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as cursor:
        cursor.execute(_BY_TOKEN, [now, _hash(token)])
        row = cursor.fetchone()
    if row is None:
        raise Refusal("unauthenticated", "The token is not known, or was revoked.")
    pk, name, roles, attributes, unattended, suspended, expired, release_id = row
    if suspended or expired:
        why = "The agent is suspended." if suspended else "The token has expired."
        raise Refusal("unauthenticated", why)
    agent = Agent(
        pk=pk,
        name=name,
        roles=jsontext.loads_own(roles),
        attributes=jsontext.loads_own(attributes),
        unattended=bool(unattended),
    )
    return Principal(agent, release.active(release_id))


def check_roles(roles: list[str]) -> None:
    declared = release.active().roles
    for role in roles:
        if declared and role not in declared:
            known = ", ".join(sorted(declared))
            raise Refusal("invalid_arguments", f'The role "{role}" is not declared; use: {known}.')


@transaction.atomic
def add(
    name: str,
    *,
    actor: log.Actor,
    roles: list[str] | None = None,
    owner: User | None = None,
    attributes: dict[str, Any] | None = None,
    unattended: bool = False,
    token_expires_at: datetime | None = None,
) -> tuple[Agent, str]:
    """The agent and its token, which is stored only as a hash."""
    if not _NAME.fullmatch(name):
        raise Refusal(
            "invalid_arguments", "A name is up to 100 letters, digits, inner spaces and . @ + - _"
        )
    if Agent.objects.filter(name__iexact=name).exists():
        raise Refusal("conflict", f'There is already an agent called "{name}".')
    check_roles(roles or [])
    agent = Agent.objects.create(
        name=name,
        roles=roles or [],
        owner=owner,
        attributes=attributes or {},
        unattended=unattended,
    )
    log.record(
        "agent.added",
        actor=actor,
        agent=name,
        roles=agent.roles,
        owner=owner and owner.username,
        attributes=agent.attributes,
        unattended=unattended,
    )
    return agent, issue_token(agent, actor=actor, expires_at=token_expires_at)


@transaction.atomic
def issue_token(agent: Agent, *, actor: log.Actor, expires_at: datetime | None = None) -> str:
    """A new token; the old one stops working."""
    if agent.issuer:
        raise Refusal("conflict", "This agent gets its tokens from its OIDC issuer.")
    token = TOKEN_PREFIX + secrets.token_urlsafe(32)
    agent.token_hash, agent.token_expires_at = _hash(token), expires_at
    agent.save(update_fields=["token_hash", "token_expires_at"])
    log.record("agent.token_issued", actor=actor, agent=agent.name, expires_at=expires_at)
    return token


@transaction.atomic
def revoke_token(agent: Agent, *, actor: log.Actor) -> None:
    agent.token_hash = agent.token_expires_at = None
    agent.save(update_fields=["token_hash", "token_expires_at"])
    log.record("agent.token_revoked", actor=actor, agent=agent.name)


@transaction.atomic
def set_suspended(agent: Agent, suspended: bool, *, actor: log.Actor) -> None:
    """Suspending also cancels what the agent has waiting. What is already being sent goes on."""
    agent.suspended = suspended
    agent.save(update_fields=["suspended"])
    log.record("agent.suspended" if suspended else "agent.resumed", actor=actor, agent=agent.name)
    if suspended:
        for proposal in agent.proposals.filter(status__in=WAITING).select_for_update():
            lifecycle.move(
                proposal, Status.CANCELLED, actor=actor, detail="The agent was suspended."
            )


def _hash(token: str) -> str:
    # A token is 256 random bits, so a slow, salted hash would add nothing.
    return hashlib.sha256(token.encode()).hexdigest()
