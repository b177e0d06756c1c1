"""Tools of proxied MCP servers, as the worker found them. No row holds an address or a secret."""

from django.db import models

from governance.models.fields import ExactJSONField

# The policy engine reads the verb of a name after this prefix, and no other tool of ours has it.
PREFIX = "mcp__"


class ProxiedServer(models.Model):
    """Outlives its declaration, so that declaring it again does not accept its tools afresh."""

    name = models.CharField(max_length=40, unique=True)
    # Where it may resolve a relative path.
    folders = ExactJSONField(default=list)
    first_listed_at = models.DateTimeField(null=True)
    problem = models.TextField(blank=True, help_text="Why the worker cannot reach it.")
    left_out = ExactJSONField(default=list, help_text="Its tools that cannot be offered, and why.")

    class Meta:
        ordering = ["name"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.name


class ProxiedTool(models.Model):
    server = models.ForeignKey(ProxiedServer, models.PROTECT, related_name="tools")
    name = models.CharField(max_length=128, unique=True)
    listed = models.BooleanField(default=True)
    read_only = models.BooleanField(default=False)
    # JSON text: what the server says now, and what was last accepted.
    definition = models.TextField()
    fingerprint = models.CharField(max_length=64)
    accepted_definition = models.TextField(blank=True)
    accepted_fingerprint = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["name"]
        default_permissions = ("view",)
        permissions = [("accept_proxiedtool", "Can accept a new or changed proxied tool")]

    def __str__(self) -> str:
        return self.name

    @property
    def held(self) -> bool:
        return self.fingerprint != self.accepted_fingerprint
