"""Managing agents in the console, without anyone loosening the checks on their own.

An agent is someone's own if they are its owner, or were the last to be shown its token.
"""

from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from governance.audit import log
from governance.errors import Refusal
from governance.models import Agent
from governance.models.queues import TokenHolder
from governance.services import access, agents, permissions, rights


def is_own(agent: Agent, user: User) -> bool:
    return agent.owner_id == user.pk or TokenHolder.objects.filter(agent=agent, user=user).exists()


def why_no_token(agent: Agent, user: User) -> str:
    """Whoever holds a token can act as the agent, and only its owner is barred from approving."""
    if agent.owner_id == user.pk:
        return ""
    if agent.unattended:
        return "This agent acts without a person, so only its owner can be given its token."
    if rights.granted_queues(user, rights.APPROVE).exists():
        return "You approve proposals, so you can be given the token only of an agent that you own."
    return ""


def _hand_over(agent: Agent, actor: User) -> None:
    if reason := why_no_token(agent, actor):
        raise Refusal("not_permitted", reason)
    TokenHolder.objects.update_or_create(agent=agent, defaults={"user": actor})


def _locked(agent: Agent, actor: User) -> Agent:
    permissions.require(actor, "change_agent")
    return Agent.objects.select_for_update(no_key=True).get(pk=agent.pk)


@permissions.audits_refusals
@transaction.atomic
def add(name: str, *, actor: User, **details: Any) -> tuple[Agent, str]:
    """Never unattended: that is for someone who has not seen the token to decide."""
    permissions.require(actor, "add_agent")
    agent, token = agents.add(name, actor=actor, unattended=False, **details)
    _hand_over(agent, actor)
    return agent, token


@permissions.audits_refusals
@transaction.atomic
def change(
    agent: Agent,
    *,
    actor: User,
    roles: list[str],
    owner: User | None,
    attributes: dict[str, Any],
    unattended: bool,
) -> None:
    agent = _locked(agent, actor)
    own = is_own(agent, actor)
    # Taking on an agent whose token you hold only bars you from approving for it.
    if own and owner != agent.owner and owner != actor:
        raise Refusal(
            "not_permitted", "This agent is yours, so someone else must change its owner."
        )
    powers = (unattended, set(roles), attributes, owner)
    differs = powers != (agent.unattended, set(agent.roles), agent.attributes, agent.owner)
    if unattended and differs and (own or owner == actor):
        raise Refusal(
            "not_permitted", "Someone else must decide what your own agent does without a person."
        )
    agents.check_roles([role for role in roles if role not in agent.roles])
    values = {"roles": roles, "owner": owner, "attributes": attributes, "unattended": unattended}
    if changes := access.assign(agent, values):
        if "owner" in changes:
            changes["owner"] = [user and user.username for user in changes["owner"]]
        log.record("agent.changed", actor=actor, agent=agent.name, changes=changes)


@permissions.audits_refusals
@transaction.atomic
def rotate_token(agent: Agent, *, actor: User, expires_at: datetime | None) -> str:
    agent = _locked(agent, actor)
    _hand_over(agent, actor)
    return agents.issue_token(agent, actor=actor, expires_at=expires_at)


@transaction.atomic
def set_expiry(agent: Agent, *, actor: User, expires_at: datetime | None) -> None:
    agent = _locked(agent, actor)
    if not agent.token_hash:
        raise Refusal("conflict", "This agent has no token.")
    if changes := access.assign(agent, {"token_expires_at": expires_at}):
        log.record("agent.changed", actor=actor, agent=agent.name, changes=changes)


@transaction.atomic
def revoke_token(agent: Agent, *, actor: User) -> None:
    agents.revoke_token(_locked(agent, actor), actor=actor)


@transaction.atomic
def set_suspended(agent: Agent, suspended: bool, *, actor: User) -> None:
    agents.set_suspended(_locked(agent, actor), suspended, actor=actor)
