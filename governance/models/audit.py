from django.db import models
from django.utils import timezone

from governance.models.fields import ExactJSONField, new_id


class AuditEvent(models.Model):
    """Append-only: triggers refuse any change. It has no foreign keys, so it outlives the rest."""

    at = models.DateTimeField(default=timezone.now)
    event = models.CharField(max_length=50)
    actor = models.CharField(max_length=400)
    proposal_id = models.UUIDField(null=True)
    tool = models.CharField(max_length=255, blank=True)
    digest = models.CharField(max_length=64, blank=True)
    data = ExactJSONField(default=dict)

    class Meta:
        ordering = ["-id"]
        default_permissions = ("view",)
        indexes = [
            models.Index(
                fields=["proposal_id"],
                condition=models.Q(proposal_id__isnull=False),
                name="audit_proposal",
            )
        ]

    def __str__(self) -> str:
        return f"{self.event} ({self.pk})"


class Call(models.Model):
    """A judged call with its arguments, secrets masked. Purged after the retention period."""

    id = models.UUIDField(primary_key=True, default=new_id)
    at = models.DateTimeField(default=timezone.now, db_index=True)
    agent_id = models.BigIntegerField()
    kind = models.CharField(max_length=10)
    tool = models.CharField(max_length=255)
    arguments = ExactJSONField()
    cwd = models.TextField(blank=True)
    dialect = models.CharField(max_length=50, blank=True)
    roles = ExactJSONField(default=list)
    # The policy engine's verdict and the policies behind it, observe-only ones included.
    verdict = models.CharField(max_length=10)
    policies = ExactJSONField(default=list)
    proposal_id = models.UUIDField(null=True)
    reported = models.BooleanField(default=False)

    class Meta:
        default_permissions = ()
