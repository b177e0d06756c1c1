"""The draft, its difference from the active release, and publishing."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction

from governance import store
from governance.audit import log
from governance.digests import digest_of
from governance.errors import Refusal
from governance.models import DEFAULT_QUEUE, DRAFT_MODELS, Queue, Release
from governance.release import Compiled, Content, empty_content

MAX_AUDITED_CHANGES = 200


@dataclass(frozen=True, slots=True)
class Change:
    kind: str
    name: str
    before: dict[str, Any] | None
    after: dict[str, Any] | None

    @property
    def verb(self) -> str:
        return "added" if self.before is None else "removed" if self.after is None else "changed"

    def __str__(self) -> str:
        return f'{self.verb} {self.kind} "{self.name}"'


def active_content() -> Content:
    release = Release.objects.first()
    return release.content if release else empty_content()


def draft_content() -> Content:
    return {
        kind: {row.name: row.value for row in model._default_manager.iterator(2000)}
        for kind, model in DRAFT_MODELS.items()
    }


def difference(before: Content, after: Content) -> list[Change]:
    return [
        Change(kind, name, before[kind].get(name), after[kind].get(name))
        for kind in DRAFT_MODELS
        for name in sorted(before[kind].keys() | after[kind].keys())
        if before[kind].get(name) != after[kind].get(name)
    ]


def summary(changes: list[Change]) -> dict[str, Any]:
    """For an audit row. The releases themselves keep every value."""
    return {"count": len(changes), "changes": [str(c) for c in changes[:MAX_AUDITED_CHANGES]]}


def lock_draft() -> None:
    """Call first in any transaction that reads the draft in order to change or publish it."""
    store.lock("draft")


def write_draft(changes: list[Change]) -> None:
    for kind, model in DRAFT_MODELS.items():
        rows = model._default_manager
        mine = [change for change in changes if change.kind == kind]
        for change in mine:
            if change.after is None:
                rows.filter(name=change.name).delete()
        rows.bulk_create(
            [model(name=c.name, **model.fields_from(c.after)) for c in mine if c.after is not None],
            update_conflicts=True,
            unique_fields=["name"],
            update_fields=list(model.FIELDS.values()),
            batch_size=1000,
        )


def publish(content: Content, *, actor: log.Actor, note: str = "") -> Release:
    """Make `content` the active release. Raises `InvalidFile` if it does not compile."""
    compiled = Compiled(content)
    with transaction.atomic():
        lock_draft()
        changes = difference(active_content(), content)
        # The gateway may only route to queues, never make them.
        queues = {policy["queue"] for policy in content["policy"].values()} | {
            tool.action.queue
            for ontology in compiled.ontologies.values()
            for tool in ontology.tools.values()
            if tool.action
        }
        for name in sorted(queues - {""} | {DEFAULT_QUEUE}):
            Queue.objects.get_or_create(name=name)
        release = Release.objects.create(content=content, published_by=log.label(actor), note=note)
        log.record("release.published", actor=actor, release=release.pk, **summary(changes))
    return release


@transaction.atomic
def publish_draft(*, actor: log.Actor, seen: str, note: str = "") -> Release:
    """`seen` is the digest of the draft that the publisher looked at."""
    lock_draft()
    content = draft_content()
    if digest_of(content) != seen:
        raise Refusal("conflict", "The draft changed after you opened it. Check it again.")
    return publish(content, actor=actor, note=note)
