"""A project as it lies on disk, and the checks on its surroundings."""

import ast
import os
from collections.abc import Iterator
from pathlib import Path

from ontologiq import warehouses
from ontologiq.effects import VARIABLE, Handler
from ontologiq.loading.project import PROJECT_FILE, draft_project, missing_project, settle
from ontologiq.loading.section import choose
from ontologiq.model import Project
from secondkey_common.problems import InvalidFile, Problem
from secondkey_common.yamlfile import read_text

YAML_SUFFIXES = (".yml", ".yaml")


def read_sources(folder: Path) -> dict[str, str]:
    problems: list[Problem] = []
    sources = _read(Path(folder), problems)
    if errors := [problem for problem in problems if not problem.warning]:
        raise InvalidFile(errors)
    return sources


def check_folder(folder: Path) -> Project:
    folder = Path(folder).resolve()
    problems: list[Problem] = []
    project = draft_project(_read(folder, problems), folder, problems)
    problems += [*_check_seeds(project), *_check_connection(project), *_check_handlers(project)]
    return settle(project, problems)


def require_project(folder: Path) -> None:
    if not (folder / PROJECT_FILE).is_file():
        raise InvalidFile([missing_project(folder)])


def _read(folder: Path, problems: list[Problem]) -> dict[str, str]:
    require_project(folder)
    sources = {PROJECT_FILE: read_text(folder / PROJECT_FILE, PROJECT_FILE)}
    for path in sorted((folder / "objects").rglob("*")):
        name = path.relative_to(folder).as_posix()
        # Hidden files are what editors and archivers leave behind.
        if path.suffix.lower() not in YAML_SUFFIXES or "/." in name or path.is_dir():
            continue
        if path.parent != folder / "objects":
            cause = "files in subfolders of objects/ are not read"
            problems.append(Problem(name, 0, 0, cause, "move it up to objects/.", warning=True))
            continue
        try:
            sources[name] = read_text(path, name)
        except InvalidFile as error:
            problems += error.problems
    return sources


def _check_seeds(project: Project) -> Iterator[Problem]:
    for index, name in enumerate(project.seeds):
        if not (project.folder / name).is_file():
            fix = "give its path from the project's folder, with / between folders."
            yield project.spots[f"seeds.{index}"].problem(f'the seed "{name}" does not exist', fix)


def _check_connection(project: Project) -> Iterator[Problem]:
    for key, value in project.connection.items():
        for name in VARIABLE.findall(value):
            if name not in os.environ:
                cause = f"the environment variable {name} is not set"
                yield project.spots[f"connection.{key}"].problem(cause, f"export {name}.")
    if not project.adapter:
        return
    if not (adapter := warehouses.find(project.adapter)):
        cause = f'no adapter called "{project.adapter}" is installed'
        fix = f"install its plug-in, or {choose(project.adapter, warehouses.installed())}"
        yield project.spots["adapter"].problem(cause, fix, warning=True)
        return
    for key in project.connection:
        if adapter.settings and key not in adapter.settings:
            cause = f'the {project.adapter} adapter has no setting "{key}"'
            fix = choose(key, adapter.settings)
            yield project.spots[f"connection.{key}"].problem(cause, fix, warning=True)
    if adapter.in_memory(project.connection):
        cause = "the database is in memory, so a server will find it empty"
        yield project.spots["adapter"].problem(cause, "set connection.path.", warning=True)


def _check_handlers(project: Project) -> Iterator[Problem]:
    for obj in project.objects.values():
        for action in obj.actions.values():
            handler = action.effect
            if isinstance(handler, Handler) and (fault := _handler_fault(handler, project.folder)):
                yield action.effect_spot.problem(*fault, warning=fault[1] == _INSTALL)


_INSTALL = "put it in the project's folder, or install it where the worker runs."


def _handler_fault(handler: Handler, folder: Path) -> tuple[str, str] | None:
    module, _, function = handler.module.partition(":")
    if not function or not all(part.isidentifier() for part in module.split(".")):
        return None  # Reported when the action was read.
    if not (spec := handler.locate(folder)):
        return f'the handler\'s module "{module}" was not found', _INSTALL
    if not (spec.origin or "").endswith(".py"):
        return None
    try:
        tree = ast.parse(Path(spec.origin or "").read_bytes())
    except (SyntaxError, ValueError, OSError) as error:
        return f'the handler\'s module "{module}" cannot be read: {error}', "correct it."
    names = {
        getattr(node, attribute, None)
        for node in ast.walk(tree)
        for attribute in ("name", "asname", "id")
    }
    if names.isdisjoint({function, "*", "__getattr__"}):
        defined = [node.name for node in tree.body if isinstance(node, ast.FunctionDef)]
        return f'the module "{module}" has no "{function}"', choose(function, defined)
    return None
