"""Replays of recorded calls. They hold no arguments: those stay with the calls."""

from django.conf import settings
from django.db import models
from django.utils import timezone

from governance.models.fields import ExactJSONField


class Trial(models.Model):
    """Has no table. The admin files pages under a model, and "try a call" stores nothing."""

    class Meta:
        managed = False
        default_permissions = ()


class Replay(models.Model):
    """A person's latest replay. It covers only the calls that this person may see."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    since = models.DateTimeField()
    started_at = models.DateTimeField(default=timezone.now)
    release_id = models.BigIntegerField()
    draft = ExactJSONField(null=True)  # Dropped when the replay ends.
    outdated = models.BooleanField(default=False)

    total = models.PositiveBigIntegerField(null=True)
    done = models.PositiveBigIntegerField(default=0)
    last_at = models.DateTimeField(null=True)
    last_call = models.UUIDField(null=True)
    worker = models.UUIDField(null=True)
    lease_until = models.DateTimeField(default=timezone.now)

    changed = ExactJSONField(default=dict)  # "BEFORE AFTER" -> calls.
    observed = ExactJSONField(default=dict)  # Observe-only policy -> calls.
    finished_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    class Meta:
        default_permissions = ("add",)


class ReplayChange(models.Model):
    replay = models.ForeignKey(Replay, models.CASCADE, related_name="changes")
    call_id = models.UUIDField()
    proposal_id = models.UUIDField(null=True)
    before = models.CharField(max_length=10)
    after = models.CharField(max_length=10)
    policies = ExactJSONField(default=list)

    class Meta:
        default_permissions = ()
