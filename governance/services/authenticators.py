"""A person's authenticator app. Each person has at most one."""

import math

import django_otp
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django_otp.oath import TOTP
from django_otp.plugins.otp_totp.models import TOTPDevice

from governance import store
from governance.audit import log
from governance.errors import Refusal


def device_of(user: User) -> TOTPDevice | None:
    device: TOTPDevice | None = TOTPDevice.objects.filter(user=user.pk, confirmed=True).first()
    return device


def verify(user: User, code: str) -> TOTPDevice:
    """A code works once, and each wrong one doubles the wait before the next is looked at.

    Never call this inside a transaction: the refusal would roll the count of failures back.
    """
    if not (device := device_of(user)):
        raise Refusal("conflict", "You have no authenticator.")
    allowed, why = device.verify_is_allowed()
    if not allowed:
        seconds = max(math.ceil((why["locked_until"] - timezone.now()).total_seconds()), 1)
        raise Refusal("rate_limited", f"Too many wrong codes. Try again in {seconds:,} s.")
    if not django_otp.verify_token(user, device.persistent_id, code):
        log.record("signin.code_refused", actor=user)
        raise Refusal("unauthenticated", "That code is wrong, or has been used. Wait for the next.")
    return device


def enrol(user: User, key: str, code: str, *, old_code: str = "") -> TOTPDevice:
    """`code` shows that the app has `key`. Replacing an authenticator takes its `old_code`."""
    device = TOTPDevice(user_id=user.pk, name="Authenticator app", key=key)
    totp = TOTP(device.bin_key)
    if not (code.isdecimal() and totp.verify(int(code), device.tolerance)):
        raise Refusal("invalid_arguments", "That is not the code that the new app shows.")
    old = verify(user, old_code) if device_of(user) else None
    with transaction.atomic():
        store.lock(f"authenticator {user.pk}")
        if device_of(user) != old:
            raise Refusal("conflict", "Your authenticator has just changed. Start again.")
        TOTPDevice.objects.filter(user=user.pk).delete()
        device.last_t = totp.t()
        device.save()
        log.record("authenticator.replaced" if old else "authenticator.added", actor=user)
    return device


@transaction.atomic
def remove(user: User, *, actor: log.Actor) -> None:
    if not TOTPDevice.objects.filter(user=user.pk).delete()[0]:
        raise Refusal("conflict", f"{user} has no authenticator.")
    log.record("authenticator.removed", actor=actor, user=user.username)
