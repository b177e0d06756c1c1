"""The draft, whose rows people edit, and the releases made from it.

Each draft row is one named entry. A release's content maps kind to name to an entry's value.
"""

from typing import Any, ClassVar

from django.db import models
from django.utils import timezone

from governance.models.fields import ExactJSONField


class DraftEntry(models.Model):
    KIND: ClassVar[str]
    # Key of the entry's value -> field that holds it.
    FIELDS: ClassVar[dict[str, str]]

    name = models.CharField(max_length=500, unique=True)

    class Meta:
        abstract = True
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def value(self) -> dict[str, Any]:
        return {key: getattr(self, field) for key, field in self.FIELDS.items()}

    @classmethod
    def fields_from(cls, value: dict[str, Any]) -> dict[str, Any]:
        return {field: value[key] for key, field in cls.FIELDS.items()}


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def _choices(*words: str) -> list[tuple[str, str]]:
    return [(word, word.capitalize()) for word in words]


class PolicyNode(DraftEntry):
    KIND = "policy"
    FIELDS = {
        **_same("description", "policy_type", "target", "effect", "severity", "access"),
        "except": "exceptions",
        **_same("tools", "roles", "when", "queue", "observe"),
    }

    description = models.TextField(blank=True)
    policy_type = models.CharField(max_length=100, default="keyword")
    target = models.JSONField(default=list)
    effect = models.CharField(max_length=10, choices=_choices("ask", "deny"), default="ask")
    severity = models.CharField(
        max_length=10, choices=_choices("low", "medium", "high", "critical"), default="medium"
    )
    access = models.CharField(
        max_length=10, choices=_choices("read", "write", "delete"), default="read"
    )
    exceptions = models.JSONField(default=list, blank=True)
    tools = models.JSONField(default=list, blank=True)
    roles = models.JSONField(default=list, blank=True)
    when = models.TextField(blank=True)
    queue = models.CharField(max_length=200, blank=True)
    observe = models.BooleanField("observe only", default=False)

    class Meta(DraftEntry.Meta):
        verbose_name = "policy"
        verbose_name_plural = "policies"


class Role(DraftEntry):
    KIND = "role"
    FIELDS = _same("allow", "ask", "deny")

    allow = models.JSONField(default=list, blank=True)
    ask = models.JSONField(default=list, blank=True)
    deny = models.JSONField(default=list, blank=True)


class ClassFile(DraftEntry):
    KIND = "class file"
    FIELDS = _same("text")

    text = models.TextField()


class EngineSetting(DraftEntry):
    """One tool's or program's description, or one exception to the fallback.

    The name is `SECTION:KEY`, after the policy file's `tools`, `programs` and `fallback`.
    """

    KIND = "setting"
    FIELDS = _same("setting")

    setting = ExactJSONField(null=True)


class OntologySource(DraftEntry):
    KIND = "ontology"
    FIELDS = _same("folder", "sources")

    folder = models.TextField()
    sources = models.JSONField()

    class Meta(DraftEntry.Meta):
        verbose_name = "ontology"
        verbose_name_plural = "ontology"
        default_permissions = ("view",)
        permissions = [("view_records", "Can read the records of the ontology's objects")]


DRAFT_MODELS: dict[str, type[DraftEntry]] = {
    model.KIND: model for model in (PolicyNode, Role, ClassFile, EngineSetting, OntologySource)
}


class LoadedEntry(models.Model):
    """What `load` last read for an entry, so that it can tell an edit made in the console."""

    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=500)
    origin = models.TextField()
    value = ExactJSONField()

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="one_origin")]


class Draft(models.Model):
    """Has no table. The admin files pages under a model, and these are the whole draft's."""

    class Meta:
        managed = False
        default_permissions = ()
        verbose_name_plural = "draft"


class UnpublishedEntry(models.Model):
    """An entry that differs from the active release, so that lists need not read the release."""

    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=500)
    published = ExactJSONField(null=True)

    class Meta:
        default_permissions = ()
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="one_unpublished")]


class DraftAuthor(models.Model):
    """Someone who has changed the draft since it was last the same as the active release."""

    actor = models.CharField(max_length=400, unique=True)

    class Meta:
        default_permissions = ()


class Release(models.Model):
    """Immutable. The newest is the active one; rolling back publishes an old content again."""

    published_at = models.DateTimeField(default=timezone.now)
    published_by = models.CharField(max_length=400)
    note = models.TextField(blank=True)
    content = ExactJSONField()

    class Meta:
        ordering = ["-id"]
        default_permissions = ("view",)
        permissions = [("publish_release", "Can publish the draft and roll back")]

    def __str__(self) -> str:
        return f"Release {self.pk}"
