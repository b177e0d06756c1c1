"""Changing queues, people, groups and grants in the console.

One rule runs through it, and superusers are not exempt: nobody changes their own rights. An
account that someone made counts as theirs when rights are given, since they knew its password.
"""

from typing import Any

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import Q, QuerySet
from guardian.shortcuts import assign_perm

from governance import store
from governance.audit import log
from governance.errors import Refusal
from governance.models import Queue, QueueGroupGrant, QueueUserGrant
from governance.models.queues import AddedAccount, Identity
from governance.services import permissions, reviewers, rights

LEVELS = ("", rights.VIEW, rights.APPROVE)  # From least to most.


def _begin(actor: User, codename: str = "grant_rights") -> None:
    # One change at a time, or a grant to a group could race with joining it.
    store.lock("rights")
    permissions.require(actor, codename)


def _claimed(user: User) -> list[str]:
    """Groups that single sign-on would put `user` in next time, if they exist by then."""
    return Identity.objects.filter(user=user).values_list("claimed_groups", flat=True).first() or []


def own_groups(user: User) -> QuerySet[Group]:
    return Group.objects.filter(Q(pk__in=user.groups.values("pk")) | Q(name__in=_claimed(user)))


def why_not(actor: User, holder: User | Group, *, widening: bool = False) -> str:
    """Why `actor` may not change the rights of `holder`; empty if they may."""
    if isinstance(holder, Group):
        if own_groups(actor).filter(pk=holder.pk).exists():
            return f'You are in "{holder}", so someone else must change its rights.'
        made = AddedAccount.objects.filter(by=actor, user__groups=holder)
    elif holder.pk == actor.pk:
        return "Nobody changes their own rights. Ask another rights manager."
    else:
        made = AddedAccount.objects.filter(by=actor, user=holder)
    if widening and (name := made.values_list("user__username", flat=True).first()):
        return f'You made the account "{name}", so someone else must give it rights.'
    return ""


def _require_other(actor: User, holder: User | Group, *, widening: bool) -> None:
    if reason := why_not(actor, holder, widening=widening):
        raise Refusal("not_permitted", reason)


@transaction.atomic
def add_queue(name: str, *, actor: User, **rules: Any) -> Queue:
    _begin(actor, "add_queue")
    queue, created = Queue.objects.get_or_create(name=name, defaults=rules)
    if not created:
        raise Refusal("conflict", f'There is already a queue called "{name}".')
    log.record("queue.added", actor=actor, queue=name, **rules)
    return queue


@permissions.audits_refusals
@transaction.atomic
def change_queue(
    queue: Queue, *, actor: User, description: str, approvers: int, requires_totp: bool
) -> None:
    """A queue keeps its name, by which policies route to it."""
    _begin(actor, "change_queue")
    queue.refresh_from_db()
    laxer = approvers < queue.approvers or requires_totp < queue.requires_totp
    if laxer and rights.granted_queues(actor, rights.APPROVE).filter(pk=queue.pk).exists():
        raise Refusal(
            "not_permitted", "You approve on this queue, so someone else must relax its rules."
        )
    values = {"description": description, "approvers": approvers, "requires_totp": requires_totp}
    if changes := assign(queue, values):
        log.record("queue.changed", actor=actor, queue=queue.name, changes=changes)


def assign(row: Any, values: dict[str, Any]) -> dict[str, list[Any]]:
    """Save `values` on `row`. Returns each field that changed, as it was and as it is."""
    changes = {k: [getattr(row, k), v] for k, v in values.items() if getattr(row, k) != v}
    for key in changes:
        setattr(row, key, values[key])
    row.save(update_fields=list(changes))
    return changes


@permissions.audits_refusals
@transaction.atomic
def grant(queue: Queue, holder: User | Group, level: str, *, actor: User) -> None:
    """Give `holder` exactly one of `LEVELS` on `queue`."""
    _begin(actor)
    grants: QuerySet[Any]
    named: dict[str, Any]
    if isinstance(holder, Group):
        grants, named = QueueGroupGrant.objects.filter(group=holder), {"group": holder.name}
    else:
        grants, named = QueueUserGrant.objects.filter(user=holder), {"user": holder.username}
    grants = grants.filter(content_object=queue)
    held = set(grants.values_list("permission__codename", flat=True))
    before = max(held & set(LEVELS), key=LEVELS.index, default="")
    _require_other(actor, holder, widening=LEVELS.index(level) > LEVELS.index(before))
    if level != before:
        grants.delete()
        if level:
            assign_perm(level, holder, queue)
        event = "grant.given" if level else "grant.removed"
        log.record(event, actor=actor, queue=queue.name, right=level, was=before, **named)


@transaction.atomic
def add_person(name: str, password: str, *, actor: User, email: str = "") -> User:
    """The account starts with no rights, and `actor` can never give it any."""
    _begin(actor)
    user = reviewers.add(name, password, actor=actor, queues=[], email=email)
    AddedAccount.objects.create(user=user, by=actor)
    return user


@permissions.audits_refusals
@transaction.atomic
def change_person(
    user: User, *, actor: User, email: str, is_active: bool, groups: list[Group]
) -> None:
    _begin(actor)
    user.refresh_from_db()
    before = set(user.groups.all())
    joined, left = set(groups) - before, before - set(groups)
    _require_other(actor, user, widening=bool(joined) or is_active > user.is_active)
    if (joined or left) and Identity.objects.filter(user=user).exists():
        raise Refusal("not_permitted", "This person's groups come from single sign-on.")
    changes = assign(user, {"email": email, "is_active": is_active}) | set_groups(user, groups)
    if changes:
        log.record("person.changed", actor=actor, user=user.username, changes=changes)


def set_groups(user: User, groups: list[Group]) -> dict[str, list[Any]]:
    """Returns the change as `assign` does."""
    before, after = (sorted(map(str, each)) for each in (user.groups.all(), groups))
    user.groups.set(groups)
    return {"groups": [before, after]} if before != after else {}


def abilities_of(group: Group) -> list[str]:
    held = {permission.codename for permission in group.permissions.all()}
    return [key for key in permissions.ABILITIES if permissions.codenames(key) <= held]


@permissions.audits_refusals
@transaction.atomic
def add_group(name: str, abilities: list[str], *, actor: User) -> Group:
    _begin(actor)
    if name in _claimed(actor):
        raise Refusal(
            "not_permitted", "Single sign-on would put you in this group, so someone else adds it."
        )
    if Group.objects.filter(name__iexact=name).exists():
        raise Refusal("conflict", f'There is already a group called "{name}".')
    group = Group.objects.create(name=name)
    group.permissions.set(permissions.rows(permissions.codenames(*abilities)))
    log.record("group.added", actor=actor, group=name, abilities=abilities)
    return group


@permissions.audits_refusals
@transaction.atomic
def change_group(group: Group, abilities: list[str], *, actor: User) -> None:
    """A group keeps its name, by which single sign-on fills it."""
    _begin(actor)
    before = abilities_of(group)
    _require_other(actor, group, widening=not set(abilities) <= set(before))
    if set(abilities) != set(before):
        group.permissions.remove(*permissions.rows(permissions.codenames(*before)))
        group.permissions.add(*permissions.rows(permissions.codenames(*abilities)))
        log.record("group.changed", actor=actor, group=group.name, was=before, abilities=abilities)
