"""People, from the command line: how the first ones get in, and anyone gets back in."""

from collections.abc import Iterator
from contextlib import contextmanager

from axes.utils import reset as reset_attempts
from django.contrib.auth.models import Group, User
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django_otp.plugins.otp_totp.models import TOTPDevice
from guardian.shortcuts import assign_perm

from governance import store
from governance.audit import log
from governance.errors import Refusal
from governance.models import Queue
from governance.models.queues import Identity
from governance.services.rights import APPROVE


@contextmanager
def _checked() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Refusal("invalid_arguments", " ".join(error.messages)) from None


@transaction.atomic
def add(
    name: str,
    password: str,
    *,
    actor: log.Actor,
    queues: list[str],
    groups: list[str] | None = None,
    email: str = "",
) -> User:
    user = User(username=name, email=email, is_staff=True)
    user.set_password(password)
    with _checked():
        user.full_clean()
        validate_password(password, user)
    if twin := User.objects.filter(username__iexact=user.username).first():
        raise Refusal("conflict", f'A user called "{twin}" already exists.')
    user.save()
    _give(user, queues, groups or [])
    log.record("reviewer.added", actor=actor, user=name, queues=queues, groups=groups or [])
    return user


@transaction.atomic
def give(user: User, *, actor: str, queues: list[str], groups: list[str]) -> None:
    """For the operator, who is above the console's rule that nobody changes their own rights."""
    store.lock("rights")
    _give(user, queues, groups)
    log.record("reviewer.granted", actor=actor, user=user.username, queues=queues, groups=groups)


def _give(user: User, queues: list[str], groups: list[str]) -> None:
    for name in queues:
        queue = Queue.objects.filter(name=name).first() or Queue(name=name)
        with _checked():
            queue.full_clean()
        queue.save()
        assign_perm(APPROVE, user, queue)
    for group in groups:
        user.groups.add(Group.objects.get(name=group))


@transaction.atomic
def set_password(user: User, password: str, *, actor: log.Actor) -> None:
    """Also ends the person's sessions, and any lock-out."""
    if Identity.objects.filter(user=user).exists():
        raise Refusal("conflict", f"{user} uses single sign-on, and so has no password here.")
    with _checked():
        validate_password(password, user)
    user.set_password(password)
    user.save(update_fields=["password"])
    reset_attempts(username=user.username)
    log.record("reviewer.password_set", actor=actor, user=user.username)


@transaction.atomic
def unlock(user: User, *, actor: str) -> None:
    reset_attempts(username=user.username)
    for device in TOTPDevice.objects.filter(user=user):
        device.throttle_reset()
    log.record("reviewer.unlocked", actor=actor, user=user.username)
