"""Turns a project's YAML texts into a `Project`, without looking at anything else."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ontologiq import format
from ontologiq.loading import links, secrecy
from ontologiq.loading.definition import define
from ontologiq.loading.objects import Draft, read_object
from ontologiq.loading.section import Section, as_text
from ontologiq.model import BusinessObject, Project, short_hash
from secondkey_common.problems import InvalidFile, Problem

PROJECT_FILE = "ontologiq.yml"
DEFAULT_TIMEOUT = timedelta(seconds=10)
MAX_TIMEOUT = timedelta(hours=1)


def load_project(sources: Mapping[str, str], folder: Path) -> Project:
    problems: list[Problem] = []
    return settle(draft_project(sources, folder, problems), problems)


def settle(project: Project, problems: Iterable[Problem]) -> Project:
    ordered = sorted(dict.fromkeys(problems), key=lambda p: (p.warning, p.file, p.line, p.column))
    if errors := [problem for problem in ordered if not problem.warning]:
        raise InvalidFile(errors)
    return replace(project, warnings=tuple(ordered))


def draft_project(sources: Mapping[str, str], folder: Path, problems: list[Problem]) -> Project:
    """As much of the project as can be read. Fit for use only if no error was added."""
    section = None
    if PROJECT_FILE in sources:
        section = Section.of_file(PROJECT_FILE, sources[PROJECT_FILE], problems)
    else:
        problems.append(missing_project(folder))
    section = section.check_keys(format.PROJECT) if section else Section(PROJECT_FILE, {}, problems)
    if section.number("format"):
        section.error("format", "this version reads only format 0", "write `format: 0`.")
    adapter = section.word("adapter")
    connection = section.section("connection")
    prefixes = section.section("prefixes")
    views = section.section("views", format.VIEWS)
    seeds = section.words("seeds") if section.values.get("seeds") else ()

    objects = _objects(sources, adapter, problems)
    if unguarded := [name for name, obj in objects.items() if not obj.grants]:
        names = ", ".join(unguarded[:8]) + f" and {len(unguarded) - 8} more" * (len(unguarded) > 8)
        cause = f"every agent can read every row of {names}"
        section.warn("name", cause, 'add "read" to an object to limit it by role or actor.')

    spots = {"adapter": section.spot("adapter"), "connection": section.spot("connection")}
    spots |= {f"connection.{key}": connection.spot(key) for key in connection.values}
    if seeds:
        spots |= {f"seeds.{n}": spot for n, (_, spot) in enumerate(section.items("seeds"))}
    return Project(
        name=section.name("name"),
        folder=Path(folder),
        digest=short_hash(json.dumps(sorted(sources.items()))),
        adapter=adapter,
        connection=_connection(connection),
        seeds=seeds,
        timezone=_timezone(section),
        timeout=_timeout(section),
        prefixes={prefix: prefixes.word(prefix) for prefix in prefixes.values},
        view_schema=views.word("schema"),
        sensitive_in_views=views.flag("sensitive"),
        objects=objects,
        spots=spots,
    )


def missing_project(folder: Path) -> Problem:
    fix = "name the project's folder, or start one with `secondkey ontology init`."
    return Problem(PROJECT_FILE, 0, 0, f"not found in {folder}", fix)


def _connection(section: Section) -> dict[str, str]:
    for key in section.values:
        section.template(key)
    # Not stripped: a password may well end in a space.
    return {key: as_text(value) or "" for key, value in section.values.items()}


def _timezone(section: Section) -> str:
    name = section.word("timezone") or "UTC"
    try:
        if name != "UTC":
            ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        section.error("timezone", f'"{name}" is not a time zone', "write it like Europe/Berlin.")
    return name


def _timeout(section: Section) -> float:
    timeout = section.duration("timeout") or DEFAULT_TIMEOUT
    if timeout > MAX_TIMEOUT:
        section.error("timeout", "the timeout is over an hour", "shorten it.")
    return timeout.total_seconds()


def _objects(
    sources: Mapping[str, str], adapter: str, problems: list[Problem]
) -> dict[str, BusinessObject]:
    drafts: dict[str, Draft] = {}
    files = sorted(sources.keys() - {PROJECT_FILE})
    for file in files:
        if section := Section.of_file(file, sources[file], problems):
            draft = read_object(section, adapter)
            name = draft.object.name
            if name in drafts:
                cause = f'the object "{name}" is also in {drafts[name].object.spot.file}'
                section.error("object", cause, "rename or remove one.")
            elif name:
                drafts[name] = draft
    unlinked = {name: draft.object for name, draft in drafts.items()}
    complete = len(drafts) == len(files)
    links.check_tool_names(unlinked, problems)
    for draft in drafts.values():
        obj = draft.object
        actions = {
            name: replace(action, definition=define(obj, action, draft.reads))
            for name, action in obj.actions.items()
        }
        draft.object = replace(links.link(obj, unlinked, problems, complete), actions=actions)
    secrecy.spread(list(drafts.values()), problems)
    return {name: draft.object for name, draft in drafts.items()}
