from django.conf import settings
from django.db import models
from django.utils import timezone

from governance.models.fields import ExactJSONField


class Agent(models.Model):
    """Not a Django user, so it can hold no session and no permission."""

    name = models.CharField(max_length=300, unique=True)
    roles = ExactJSONField(default=list, blank=True)
    attributes = ExactJSONField(default=dict, blank=True)
    owner = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, blank=True, related_name="agents"
    )
    unattended = models.BooleanField(default=False)
    suspended = models.BooleanField(default=False)
    token_hash = models.CharField(max_length=64, unique=True, null=True, editable=False)
    token_expires_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    # Only for an agent that an OIDC issuer vouches for. Its roles and attributes are then those of
    # the newest token seen, which was issued at `claims_at`, in Unix seconds.
    issuer = models.CharField(max_length=500, null=True, editable=False)
    subject = models.CharField(max_length=255, null=True, editable=False)
    claims_at = models.BigIntegerField(null=True, editable=False)

    class Meta:
        ordering = ["name"]
        default_permissions = ("view", "add", "change")
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="one_subject")]

    def __str__(self) -> str:
        return self.name


class IdempotentCall(models.Model):
    """The reply to a call that carried an `Idempotency-Key`; none while it is still running."""

    agent = models.ForeignKey(Agent, models.CASCADE, db_index=False)
    key = models.CharField(max_length=255)
    digest = models.CharField(max_length=64)
    started_at = models.DateTimeField(default=timezone.now, db_index=True)
    reply = ExactJSONField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["agent", "key"], name="one_use_of_a_key")]
