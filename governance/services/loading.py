"""`secondkey load`: merging files into the draft and the active release.

For each entry there are three values: what the file said last time, what it says now, and the
draft's row. A row that differs from the first was edited in the console.
"""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction

import guardrails
import ontologiq
from governance.audit import log
from governance.models import DRAFT_MODELS, LoadedEntry, Release
from governance.release import Compiled, Content, content_of, empty_content
from governance.services import publishing
from governance.services.publishing import Change
from secondkey_common import yamlfile
from secondkey_common.problems import InvalidFile, Problem

PROJECT_FILE = "ontologiq.yml"

Key = tuple[str, str]  # Kind and name.
Value = dict[str, Any] | None


@dataclass
class Loaded:
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    release: Release | None = None


def load(
    paths: list[Path],
    *,
    actor: log.Actor,
    prune: bool = False,
    overwrite: bool = False,
    forget: bool = False,
) -> Loaded:
    """Raises `InvalidFile`, with nothing changed. `forget` removes all that came from `paths`."""
    loaded = Loaded()
    origins = list(dict.fromkeys(map(_origin, paths)))
    incoming = {} if forget else _read(paths, loaded.notes)
    with transaction.atomic():
        publishing.lock_draft()
        previous = {(e.kind, e.name): e for e in LoadedEntry.objects.iterator(2000)}
        if forget:
            _require_loaded(origins, {entry.origin for entry in previous.values()})
        wanted: dict[Key, Value] = {key: value for key, (_, value) in incoming.items()}
        for key, entry in previous.items():
            if entry.origin in origins and key not in incoming:
                # Dropping a tool's description or an exception follows the file; dropping a
                # policy or role takes protection away, so it must be asked for.
                if prune or forget or entry.kind == "setting":
                    wanted[key] = None
                else:
                    loaded.notes.append(
                        f'{entry.origin} no longer has the {entry.kind} "{entry.name}"; '
                        "it stays in force until you load with --prune."
                    )
        draft, active = publishing.draft_content(), publishing.active_content()
        taken = _merge(wanted, incoming, previous, draft, origins, overwrite, loaded.notes)
        new_draft = _with(draft, taken)
        drafted = publishing.difference(draft, new_draft)
        publishing.write_draft(drafted)
        _remember(wanted, incoming, previous)
        if settings.PUBLISH_NEEDS_SECOND_PERSON:
            Compiled(new_draft)
            loaded.changes = drafted
            if drafted:
                publishing.note_edits(drafted, actor)
                log.record("draft.loaded", actor=actor, **publishing.summary(drafted))
        # Built on the active release, not the draft: unfinished console edits stay unpublished.
        elif changes := publishing.difference(active, content := _with(active, taken)):
            loaded.changes = changes
            note = "Loaded " + ", ".join(origins)
            loaded.release = publishing.publish(content, actor=actor, note=note)
        elif drafted:
            publishing.note_published(active)
            log.record("draft.loaded", actor=actor, **publishing.summary(drafted))
            loaded.notes += [f"In the draft only: {change}." for change in drafted]
    return loaded


def _origin(path: Path) -> str:
    """Links are not followed: a mounted or deployed file gets a new target with each version."""
    return os.path.abspath(path.parent if path.name == PROJECT_FILE else path)  # noqa: PTH100


def _require_loaded(origins: list[str], known: set[str]) -> None:
    fix = f"name one of: {', '.join(sorted(known))}" if known else ""
    if strangers := [origin for origin in origins if origin not in known]:
        raise InvalidFile([Problem(o, 0, 0, "nothing came from this path", fix) for o in strangers])


def _read(paths: list[Path], notes: list[str]) -> dict[Key, tuple[str, dict[str, Any]]]:
    incoming: dict[Key, tuple[str, dict[str, Any]]] = {}
    problems: list[Problem] = []
    for path in paths:
        origin = _origin(path)
        try:
            content = _read_one(path, notes)
        except InvalidFile as error:
            problems += error.problems
            continue
        for kind, entries in content.items():
            for name, value in entries.items():
                other, held = incoming.setdefault((kind, name), (origin, value))
                if held != value:
                    cause = f'the {kind} "{name}" is also in {other}'
                    problems.append(Problem(str(path), 0, 0, cause, "rename one of them."))
    if problems:
        raise InvalidFile(problems)
    return incoming


def _read_one(path: Path, notes: list[str]) -> Content:
    content = empty_content()
    if path.is_dir() or path.name == PROJECT_FILE:
        folder = (path if path.is_dir() else path.parent).resolve()
        project = ontologiq.check_folder(folder)
        notes += map(str, project.warnings)
        sources = ontologiq.read_sources(folder)
        content["ontology"][project.name] = {"folder": str(folder), "sources": sources}
    elif guardrails.is_class_file(path):
        content["class file"][path.name] = {"text": yamlfile.read_text(path)}
    else:
        content = content_of_file(guardrails.read_policy_file(path))
    return content


def content_of_file(document: dict[str, Any]) -> Content:
    content, kept = content_of(document), DRAFT_MODELS["policy"].FIELDS
    content["policy"] = {
        name: {key: value[key] for key in kept} for name, value in content["policy"].items()
    }
    return content


def _merge(
    wanted: dict[Key, Value],
    incoming: dict[Key, tuple[str, dict[str, Any]]],
    previous: dict[Key, LoadedEntry],
    draft: Content,
    origins: list[str],
    overwrite: bool,
    notes: list[str],
) -> dict[Key, Value]:
    """The entries for which the files' word stands."""
    taken: dict[Key, Value] = {}
    conflicts = []
    for key, theirs in wanted.items():
        kind, name = key
        entry, ours = previous.get(key), draft[kind].get(name)
        base = entry.value if entry else None
        # A project is known by its name, so the same name in another folder has moved.
        foreign = entry and entry.origin not in origins and kind != "ontology"
        if overwrite or ours == theirs or (ours == base and not foreign):
            taken[key] = theirs
        elif theirs == base:
            notes.append(f'Kept the console\'s edit of the {kind} "{name}"; --overwrite undoes it.')
        else:
            how = f"came from {entry.origin}" if entry and foreign else "was edited in the console"
            file = incoming[key][0] if key in incoming else previous[key].origin
            cause = f'the {kind} "{name}" {how}, and this file says otherwise'
            fix = "make the two agree, rename one, or load with --overwrite."
            conflicts.append(Problem(file, 0, 0, cause, fix))
    if conflicts:
        raise InvalidFile(conflicts)
    return taken


def _with(content: Content, values: dict[Key, Value]) -> Content:
    merged = {kind: dict(entries) for kind, entries in content.items()}
    for (kind, name), value in values.items():
        if value is None:
            merged[kind].pop(name, None)
        else:
            merged[kind][name] = value
    return merged


def _remember(
    wanted: dict[Key, Value],
    incoming: dict[Key, tuple[str, dict[str, Any]]],
    previous: dict[Key, LoadedEntry],
) -> None:
    for key in wanted.keys() - incoming.keys():
        previous[key].delete()
    LoadedEntry.objects.bulk_create(
        [
            LoadedEntry(kind=key[0], name=key[1], origin=origin, value=value)
            for key, (origin, value) in incoming.items()
            if key not in previous or (previous[key].origin, previous[key].value) != (origin, value)
        ],
        update_conflicts=True,
        unique_fields=["kind", "name"],
        update_fields=["origin", "value"],
        batch_size=1000,
    )
