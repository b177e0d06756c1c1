"""What the worker derives, off the request path: notices to send, and counts for the charts."""

from django.db import models
from django.utils import timezone

from governance.models.proposals import Proposal


class Occasion(models.TextChoices):
    NEW = "new"
    REMINDER = "reminder"
    UNKNOWN = "unknown"


class Notice(models.Model):
    """People have been told this about a proposal, and are not to be told again."""

    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="notices", db_index=False)
    occasion = models.CharField(max_length=10, choices=Occasion)
    # An effect that is sent again can end unknown again.
    attempts = models.PositiveIntegerField(default=0)

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["proposal", "occasion", "attempts"], name="one_notice")
        ]


class Message(models.Model):
    """Waiting to be sent. `address` is a mail address, or the hash of a chat URL."""

    channel = models.CharField(max_length=10)
    address = models.CharField(max_length=254)
    subject = models.TextField()
    body = models.TextField()
    tries = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()


class DailyCount(models.Model):
    """How often something happened on a day, according to the audit log."""

    measure = models.CharField(max_length=10)
    day = models.DateField()
    # Ids of the queues whose members may know of it, as "3,7"; empty if no proposal was involved.
    queues = models.TextField()
    name = models.TextField()
    count = models.BigIntegerField()

    class Meta:
        default_permissions = ()
        indexes = [models.Index(fields=["day"], name="count_day")]


class CountedUpTo(models.Model):
    """One row: the id of the last audit row in the daily counts."""

    event_id = models.BigIntegerField(default=0)

    class Meta:
        default_permissions = ()
