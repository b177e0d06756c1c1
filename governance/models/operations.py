"""The audit chain's seals, and the workers' heartbeats."""

from django.db import models


class Seal(models.Model):
    """Binds one audit row to all those before it. Append-only, like the rows."""

    # The audit row's own id. Not a foreign key: a seal must outlast the removal of its row.
    id = models.BigIntegerField(primary_key=True)
    # Ids have gaps, so only this can tell a gap from a removal.
    previous_id = models.BigIntegerField()
    key_id = models.CharField(max_length=8)
    mac = models.CharField(max_length=64)

    class Meta:
        default_permissions = ()


class Heartbeat(models.Model):
    worker = models.CharField(max_length=300, primary_key=True)
    at = models.DateTimeField()

    class Meta:
        default_permissions = ()
