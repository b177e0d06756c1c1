"""Writes a new project or a new object. Nothing is ever overwritten."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ontologiq import format
from ontologiq.loading.project import PROJECT_FILE
from secondkey_common.problems import InvalidFile, Problem

SCHEMA_HINT = "# yaml-language-server: $schema=../target/schemas/object.json"

_STARTER = Path(__file__).with_name("starter")
_NEW_OBJECT = """\
{hint}
object: "{name}"
description: One sentence that tells an agent what this is.
source:
  table: {name}s
identity: [{name}_id]

# Source columns that are not listed here are never returned.
properties: []
#  - {{name: total, type: decimal, column: total_eur}}

# state:
#   closed: closed_at is not null
#   else: open
"""


def create(path: Path, text: str) -> bool:
    """False, with the file untouched, if it exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def editor_schemas() -> dict[str, str]:
    schemas = {"project": format.PROJECT, "object": format.OBJECT}
    return {
        f"schemas/{name}.json": json.dumps(format.document(schema), indent=2) + "\n"
        for name, schema in schemas.items()
    }


def init(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Yields each file, and whether it was written."""
    if (folder / PROJECT_FILE).exists():
        problem = Problem(str(folder), 0, 0, "there is a project here", "name an empty folder.")
        raise InvalidFile([problem])
    for source in sorted(path for path in _STARTER.rglob("*") if path.is_file()):
        # Under its real name, it would hide files from our own packaging.
        path = folder / str(source.relative_to(_STARTER)).replace("gitignore", ".gitignore")
        yield path, create(path, source.read_text(encoding="utf-8"))
    for name, text in editor_schemas().items():
        create(folder / "target" / name, text)


def new_object(folder: Path, name: str) -> Path:
    path = folder / "objects" / f"{name}.yml"
    if not re.fullmatch(format.NAME, name):
        fix = "use lower-case letters, digits and _, starting with a letter."
        raise InvalidFile([Problem(name, 0, 0, "is not a valid name", fix)])
    text = _NEW_OBJECT.format(hint=SCHEMA_HINT, name=name)
    if path.with_suffix(".yaml").exists() or not create(path, text):
        raise InvalidFile([Problem(str(path), 0, 0, "exists already", "choose another name.")])
    return path
