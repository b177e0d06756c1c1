"""Queues, the grants on them, and what the rules against self-dealing must remember."""

from django.conf import settings
from django.core.validators import MinValueValidator
from django.db import models
from guardian.models import GroupObjectPermissionBase, UserObjectPermissionBase

DEFAULT_QUEUE = "default"


class Queue(models.Model):
    """Rights are granted on a queue, which outlives the proposals routed to it."""

    name = models.CharField(max_length=200, unique=True)
    description = models.TextField(blank=True)
    approvers = models.PositiveSmallIntegerField(
        default=1,
        validators=[MinValueValidator(1)],
        help_text="How many different people must approve each proposal.",
    )
    requires_totp = models.BooleanField(
        "requires an authenticator code",
        default=False,
        help_text="Only people who signed in with a one-time code can approve.",
    )

    class Meta:
        ordering = ["name"]
        default_permissions = ("view", "add", "change")
        permissions = [
            ("approve_queue", "Can approve, reject and settle its proposals"),
            ("grant_rights", "Can manage people, groups and grants"),
        ]

    def __str__(self) -> str:
        return self.name


# guardian finds these by their `content_object`, and uses them in place of its generic tables.


class QueueUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Queue, models.CASCADE, related_name="user_grants")


class QueueGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Queue, models.CASCADE, related_name="group_grants")


class AddedAccount(models.Model):
    """Who made an account in the console, and so knew its first password."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="added")
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    class Meta:
        default_permissions = ()


class Identity(models.Model):
    """An account's link to single sign-on. Only the issuer and subject ever identify it."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="identity")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    # The whole claim at the last sign-in, with names that match no group yet.
    claimed_groups = models.JSONField(default=list)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_identity")]


class TokenHolder(models.Model):
    """The person to whom the console last showed an agent's token."""

    agent = models.OneToOneField("governance.Agent", models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")

    class Meta:
        default_permissions = ()
