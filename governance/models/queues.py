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
        permissions = [("approve_queue", "Can approve, reject and settle its proposals")]

    def __str__(self) -> str:
        return self.name


# guardian finds these by their `content_object`, and uses them in place of its generic tables.


class QueueUserGrant(UserObjectPermissionBase):
    content_object = models.ForeignKey(Queue, models.CASCADE, related_name="user_grants")


class QueueGroupGrant(GroupObjectPermissionBase):
    content_object = models.ForeignKey(Queue, models.CASCADE, related_name="group_grants")
