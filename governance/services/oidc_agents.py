"""Agents that an OIDC issuer vouches for: one row for each issuer and subject."""

from dataclasses import dataclass
from typing import Any

from django.db import connections, transaction

from governance import release, store
from governance.audit import log
from governance.digests import digest_of
from governance.errors import Refusal
from governance.models import Agent
from governance.services.agents import Principal
from secondkey_common import jsontext

_ACTOR = "secondkey"
# One round trip gives the release, and the agent if it has called before.
_BY_SUBJECT = """
    SELECT (SELECT max(id) FROM governance_release),
           id, name, unattended, suspended, roles, attributes, claims_at
    FROM (SELECT 1) AS one LEFT JOIN governance_agent ON issuer = %s AND subject = %s
"""


@dataclass(frozen=True, slots=True)
class Identity:
    """What a verified token says."""

    issuer: str
    subject: str
    roles: frozenset[str]
    attributes: dict[str, Any]
    issued_at: int


def admit(identity: Identity) -> Principal:
    """The call is judged on its own token's claims; the row keeps the newest, for the worker."""
    with connections["default"].cursor() as cursor:
        cursor.execute(_BY_SUBJECT, [identity.issuer, identity.subject])
        release_id, pk, name, unattended, suspended, *stored, claims_at = cursor.fetchone()
    if suspended:
        raise Refusal("unauthenticated", "The agent is suspended.")
    active = release.active(release_id)
    roles = sorted(identity.roles & active.roles)
    if pk is None:
        if roles:
            row = _remember(identity, roles)
            pk, name = row.pk, row.name
    elif identity.issued_at > claims_at or (
        identity.issued_at == claims_at
        and [jsontext.loads_own(text) for text in stored] != [roles, identity.attributes]
    ):
        _remember(identity, roles)
    # An agent with no role is spared the role layer, so a token must never fall back to that.
    if not roles:
        raise Refusal("denied_role", "The token names no role that is declared in Secondkey.")
    agent = Agent(
        pk=pk, name=name, roles=roles, attributes=identity.attributes, unattended=bool(unattended)
    )
    return Principal(agent, active)


@transaction.atomic
def _remember(identity: Identity, roles: list[str]) -> Agent:
    key = digest_of(identity.issuer, identity.subject)
    store.lock(key)
    claims = {"roles": roles, "attributes": identity.attributes, "claims_at": identity.issued_at}
    agent, created = Agent.objects.get_or_create(
        issuer=identity.issuer,
        subject=identity.subject,
        # No issued agent's name can hold a colon, and two issuers may share a subject.
        defaults={"name": f"oidc:{identity.subject}:{key[:8]}", **claims},
    )
    # The claims' values are personal, and audit rows are kept for ever.
    said: dict[str, Any] = {"agent": agent.name, "roles": roles, "claims": [*identity.attributes]}
    if created:
        log.record("agent.added", actor=_ACTOR, issuer=identity.issuer, **said)
    elif identity.issued_at >= (agent.claims_at or 0):
        Agent.objects.filter(pk=agent.pk).update(**claims)
        if (agent.roles, agent.attributes) != (roles, identity.attributes):
            log.record("agent.claims_changed", actor=_ACTOR, **said)
    return agent
