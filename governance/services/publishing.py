"""The draft, its difference from the active release, and publishing."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction

from governance import store
from governance.audit import log
from governance.digests import digest_of
from governance.errors import Refusal
from governance.models import DEFAULT_QUEUE, DRAFT_MODELS, Queue, Release
from governance.models.policies import DraftAuthor, UnpublishedEntry
from governance.models.replays import Replay
from governance.release import Compiled, Content, empty_content
from governance.services import permissions
from secondkey_common.problems import InvalidFile, Problem

BATCH = 1000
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
    content = empty_content()
    for kind, model in DRAFT_MODELS.items():
        rows = model._default_manager.values_list("name", *model.FIELDS.values())
        for name, *values in rows.iterator(2000):
            content[kind][name] = dict(zip(model.FIELDS, values, strict=True))
    return content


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
    """Follow it with `note_edits` or `note_published`. Raises `InvalidFile`."""
    if problems := [problem for change in changes for problem in _unstorable(change)]:
        raise InvalidFile(problems)
    for kind, model in DRAFT_MODELS.items():
        rows = model._default_manager
        mine = [change for change in changes if change.kind == kind]
        removed = [change.name for change in mine if change.after is None]
        for start in range(0, len(removed), BATCH):
            rows.filter(name__in=removed[start : start + BATCH]).delete()
        rows.bulk_create(
            [model(name=c.name, **model.fields_from(c.after)) for c in mine if c.after is not None],
            update_conflicts=True,
            unique_fields=["name"],
            update_fields=list(model.FIELDS.values()),
            batch_size=BATCH,
        )
    if changes:
        Replay.objects.update(outdated=True)


def _unstorable(change: Change) -> list[Problem]:
    """What PostgreSQL would refuse, so that both stores take the same files."""
    if change.after is None:
        return []
    entry = {"name": change.name, **change.after}
    causes = [
        f"its {key} is over {limit} characters"
        for key, limit in (("name", 500), ("queue", 200), ("policy_type", 100))
        if len(entry.get(key, "")) > limit
    ]
    texts = (t for value in entry.values() for t in (value if type(value) is list else [value]))
    if any("\0" in text for text in texts if isinstance(text, str)):
        causes.append("it holds a NUL character")
    return [Problem(f"{change.kind} {change.name[:40]!r}", 0, 0, cause) for cause in causes]


def note_edits(changes: list[Change], actor: log.Actor) -> None:
    """Remember that `actor` made these changes to the draft alone."""
    fresh = []
    for kind, group in groupby(changes, lambda change: change.kind):
        mine = list(group)
        for start in range(0, len(mine), BATCH):
            batch = mine[start : start + BATCH]
            rows = UnpublishedEntry.objects.filter(kind=kind, name__in=[c.name for c in batch])
            known = dict(rows.values_list("name", "published"))
            rows.delete()
            for change in batch:
                if (published := known.get(change.name, change.before)) != change.after:
                    fresh.append(UnpublishedEntry(kind=kind, name=change.name, published=published))
    DraftAuthor.objects.get_or_create(actor=log.label(actor))
    _keep(fresh)


def note_published(active: Content) -> None:
    """Work out afresh what is unpublished, now that `active` is in force."""
    UnpublishedEntry.objects.all().delete()
    left = difference(active, draft_content())
    _keep([UnpublishedEntry(kind=c.kind, name=c.name, published=c.before) for c in left])


def _keep(entries: list[UnpublishedEntry]) -> None:
    UnpublishedEntry.objects.bulk_create(entries, batch_size=BATCH)
    if not UnpublishedEntry.objects.exists():
        DraftAuthor.objects.all().delete()


def authors() -> list[str]:
    return list(DraftAuthor.objects.order_by("id").values_list("actor", flat=True))


def needs_someone_else(user: User) -> bool:
    """A shell account of the same name counts as the same person."""
    names = [log.label(user), f"command:{user.username}"]
    return (
        settings.PUBLISH_NEEDS_SECOND_PERSON
        and DraftAuthor.objects.filter(actor__in=names).exists()
    )


def publish(content: Content, *, actor: log.Actor, note: str = "") -> Release:
    """Make `content` the active release. Raises `InvalidFile` if it does not compile."""
    compiled = Compiled(content)
    with transaction.atomic():
        lock_draft()
        return _release(content, compiled, actor, note)


def _release(
    content: Content, compiled: Compiled, actor: log.Actor, note: str, **data: Any
) -> Release:
    data |= summary(difference(active_content(), content))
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
    log.record("release.published", actor=actor, release=release.pk, **data)
    note_published(content)
    Replay.objects.update(outdated=True)
    return release


@permissions.audits_refusals
def publish_draft(*, actor: User, seen: str, note: str = "") -> Release:
    """`seen` is `fingerprint` of the changes that the publisher looked at."""
    permissions.require(actor, "publish_release")
    content = draft_content()
    compiled = Compiled(content)  # Before the lock, which on SQLite stops every agent's call.
    with transaction.atomic():
        lock_draft()
        changes = difference(active_content(), content)
        if fingerprint(changes) != seen or draft_content() != content:
            raise Refusal("conflict", "The draft changed after you opened it. Check it again.")
        if not changes:
            raise Refusal("conflict", "There is nothing to publish.")
        if needs_someone_else(actor):
            raise Refusal(
                "not_permitted", "You worked on this draft, so someone else publishes it."
            )
        return _release(content, compiled, actor, note, authors=authors())


def fingerprint(changes: list[Change]) -> str:
    return digest_of([(c.kind, c.name, c.before, c.after) for c in changes])


def roll_back(to: Release, *, actor: User, seen: str) -> Release | None:
    """Publish an old release's content again; where a second person is needed, only draft it.

    Unpublished edits stay in the draft. `seen` is `fingerprint` of the changes from the active
    release to the old one.
    """
    permissions.require(actor, "publish_release")
    compiled = Compiled(to.content)
    with transaction.atomic():
        lock_draft()
        changes, draft = difference(active_content(), to.content), draft_content()
        if fingerprint(changes) != seen:
            raise Refusal("conflict", "Something was published after you opened this page.")
        if not changes:
            raise Refusal("conflict", "That release says the same as the active one.")
        untouched = [c for c in changes if draft[c.kind].get(c.name) == c.before]
        write_draft(untouched)
        if not settings.PUBLISH_NEEDS_SECOND_PERSON:
            note = f"Rolled back to release {to.pk}"
            return _release(to.content, compiled, actor, note, rolled_back_to=to.pk)
        for change in changes:
            if draft[change.kind].get(change.name) not in (change.before, change.after):
                raise Refusal(
                    "conflict",
                    f'The draft has an edit of the {change.kind} "{change.name}". '
                    "Publish or discard that first.",
                )
        note_edits(untouched, actor)
        log.record("draft.rolled_back", actor=actor, release=to.pk, **summary(untouched))
    return None
