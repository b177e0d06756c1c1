"""Accounts that come from single sign-on."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction

from governance import store
from governance.audit import log
from governance.errors import Refusal
from governance.models.queues import Identity
from governance.services import access

ACTOR = "single sign-on"


def admit(issuer: str, subject: str, claims: Mapping[str, Any]) -> User:
    """The account of this identity, with the groups that `claims` name. Raises `Refusal`."""
    claimed = claims.get(settings.OIDC_GROUPS_CLAIM)
    listed = claimed if isinstance(claimed, list) else [claimed]
    names = sorted({name for name in listed if isinstance(name, str) and name.isprintable()})
    # Refusals come after the commit, so that losing every group is still recorded.
    with transaction.atomic():
        store.lock("rights")
        groups = list(Group.objects.filter(name__in=names))
        identity = Identity.objects.filter(issuer=issuer, subject=subject).first()
        if groups and not identity:
            identity = Identity.objects.create(user=_add(claims), issuer=issuer, subject=subject)
        if identity:
            access.assign(identity, {"claimed_groups": names})
            _follow(identity.user, groups, claims)
    if not (identity and groups):
        raise Refusal("not_permitted", "You are in no group that may use this console.")
    if not identity.user.is_active:
        raise Refusal("not_permitted", "Your account has been turned off.")
    return identity.user


def _add(claims: Mapping[str, Any]) -> User:
    """Always a new account. The provider's users choose their names and addresses."""
    wanted = str(claims.get("preferred_username") or claims.get("email") or "")
    stem = re.sub(r"[^\w.@+-]", "", wanted, flags=re.ASCII)[:140] or "person"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    name = next(n for n in names if not User.objects.filter(username__iexact=n).exists())
    user = User.objects.create_user(name, is_staff=True)  # With no usable password.
    log.record("reviewer.added", actor=ACTOR, user=name)
    return user


def _follow(user: User, groups: list[Group], claims: Mapping[str, Any]) -> None:
    changes = access.set_groups(user, groups)
    email = str(claims.get("email") or "")
    if claims.get("email_verified") not in (False, "false") and len(email) <= 254:
        with suppress(ValidationError):
            validate_email(email)
            changes |= access.assign(user, {"email": email})
    if changes:
        log.record("person.changed", actor=ACTOR, user=user.username, changes=changes)
