"""Which workers are alive. Times are the store's own, so machines' clocks need not agree."""

import os
import socket
from datetime import timedelta

from django.db import transaction
from django.db.models.functions import Now

from governance.models.operations import Heartbeat

EVERY = 3
DEAD_AFTER = timedelta(seconds=15)


def own_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


@transaction.atomic
def beat() -> None:
    if not Heartbeat.objects.filter(pk=own_name()).update(at=Now()):
        Heartbeat.objects.filter(at__lt=Now() - DEAD_AFTER).delete()
        Heartbeat.objects.create(pk=own_name(), at=Now())


def sign_off() -> None:
    Heartbeat.objects.filter(pk=own_name()).delete()


def alive(using: str = "default") -> int:
    return Heartbeat.objects.using(using).filter(at__gte=Now() - DEAD_AFTER).count()
