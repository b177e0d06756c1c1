"""Drafts object files from dbt's manifest or schema files. dbt itself is not needed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ontologiq.authoring.scaffold import SCHEMA_HINT
from ontologiq.format import NAME
from ontologiq.loading.folder import YAML_SUFFIXES
from ontologiq.loading.section import Section, as_text
from secondkey_common.problems import InvalidFile, Problem
from secondkey_common.yamlfile import read_text

# By how `data_type` starts. The first match wins, so "datetime" comes before "date".
_TYPES = {
    "timestamp": "timestamp|datetime",
    "date": "date",
    "boolean": "bool",
    "integer": r"u?(tiny|small|medium|big|huge)?(int(?!erval)|serial)|long\b",
    "decimal": "dec|num|bignum|float|double|real|money",
    "json": "json|variant|object|struct|array|map|super",
    "string": r"n?(var)?char|(tiny|medium|long)?text|string|uuid|enum",
}
_REF = re.compile(r"""ref\((?:\s*['"][^'"]*['"]\s*,)?\s*['"]([^'"]+)['"]""")


@dataclass(slots=True)
class Column:
    name: str
    description: str
    data_type: str
    tests: dict[str, list[dict[str, Any]]] = field(default_factory=dict)


@dataclass(slots=True)
class Model:
    name: str
    table: str
    description: str
    columns: dict[str, Column]


def read_models(path: Path) -> list[Model]:
    problems: list[Problem] = []
    if path.is_dir() and (path / "target" / "manifest.json").is_file():
        path = path / "target" / "manifest.json"
    if path.suffix.lower() == ".json":
        models = list(_from_manifest(path, problems))
    else:
        files = _schema_files(path, problems) if path.is_dir() else [path]
        models = [model for file in files for model in _from_schema(file, problems)]
    if not models and not problems:
        fix = "name a manifest.json, a schema.yml or a dbt project's folder."
        problems.append(Problem(str(path), 0, 0, "no dbt models were found", fix))
    if problems:
        raise InvalidFile(problems)
    return models


def is_usable(name: str) -> bool:
    return bool(re.fullmatch(NAME, name.lower()))


def _read_yaml(path: Path, problems: list[Problem]) -> Section:
    text = read_text(path)
    # dbt skips a file that holds nothing but comments.
    is_blank = all(line.lstrip()[:1] in ("", "#") for line in text.splitlines())
    section = None if is_blank else Section.of_file(str(path), text, problems)
    return section or Section(str(path), {}, problems)


def _schema_files(folder: Path, problems: list[Problem]) -> list[Path]:
    settings = folder / "dbt_project.yml"
    named = _read_yaml(settings, problems).words("model-paths") if settings.is_file() else ()
    roots = [folder / name for name in named or ["models"]]
    if not settings.is_file() and not roots[0].is_dir():
        roots = [folder]
    return [
        path
        for root in roots
        for path in sorted(root.rglob("[!.]*"))
        if path.suffix.lower() in YAML_SUFFIXES
    ]


def _from_schema(path: Path, problems: list[Problem]) -> Iterator[Model]:
    for entry in _read_yaml(path, problems).sections("models"):
        columns = {}
        for item in entry.sections("columns"):
            column = _column(item)
            for test, _ in [*item.items("tests"), *item.items("data_tests")]:
                for name, settings in test.items() if isinstance(test, dict) else [(test, None)]:
                    _add_test(column, as_text(name) or "", settings)
            columns[column.name.lower()] = column
        name = _name(entry)
        yield Model(name, name, entry.text("description"), columns)


def _from_manifest(path: Path, problems: list[Problem]) -> Iterator[Model]:
    text = read_text(path)
    try:
        manifest = json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON: {error.msg}"
        raise InvalidFile([Problem(str(path), error.lineno, error.colno, cause)]) from None
    except (RecursionError, ValueError):
        manifest = None  # No manifest nests so deep, or has numbers so long.
    root = Section(str(path), manifest if isinstance(manifest, dict) else {}, problems)
    listed = root.section("nodes")
    nodes = {key: listed.section(key) for key in listed.values}
    models = {}
    for key, node in nodes.items():
        if node.text("resource_type") == "model":
            described = node.section("columns")
            columns = [_column(described.section(name), name) for name in described.values]
            table = filter(None, [node.text("schema"), node.text("alias") or _name(node)])
            by_name = {column.name.lower(): column for column in columns}
            models[key] = Model(_name(node), ".".join(table), node.text("description"), by_name)
    for node in nodes.values():
        test = node.section("test_metadata")
        needs = [name for name, _ in node.section("depends_on").items("nodes")]
        # Older manifests name the tested model only as the last thing that the test needs.
        model = models.get(node.text("attached_node") or (str(needs[-1]) if needs else ""))
        name = node.text("column_name") or test.section("kwargs").text("column_name")
        if model and (column := model.columns.get(name.strip('"`').lower())):
            _add_test(column, test.text("name"), test.values.get("kwargs"))
    yield from models.values()


def _name(section: Section, default: str = "") -> str:
    if not (name := section.text("name") or default):
        section.error(None, '"name" is missing', "give each model and column a name.")
    return name


def _column(section: Section, name: str = "") -> Column:
    return Column(_name(section, name), section.text("description"), section.text("data_type"))


def _add_test(column: Column, name: str, settings: Any) -> None:
    settings = settings if isinstance(settings, dict) else {}
    nested = settings.get("arguments")  # Where dbt 1.10 moved them.
    column.tests.setdefault(name, []).append(nested if isinstance(nested, dict) else settings)


def draft_object(model: Model) -> str:
    columns = model.columns.values()
    keys = [column.name for column in columns if {"unique", "not_null"} <= column.tests.keys()]
    lines = [SCHEMA_HINT, f"object: {_scalar(model.name.lower())}"]
    if model.description:
        lines.append(f"description: {_scalar(model.description)}")
    lines += ["source:", f"  table: {_scalar(model.table)}", ""]
    lines.append("# TODO: name the columns that identify one record.")
    lines += [f"# dbt tests this as unique and not null: identity: [{_scalar(k)}]" for k in keys]
    lines += ["identity: []", "", "# TODO: mark what agents must not see with `sensitive: true`."]
    usable = [column for column in columns if is_usable(column.name)]
    lines.append("properties:" if usable else "properties: []")
    for column in usable:
        lines += _property(column)
    if relations := [line for column in usable for line in _relations(column)]:
        lines += ["", "# From dbt's relationships tests:", "# relations:", *relations]
    return "\n".join(lines) + "\n"


def _property(column: Column) -> Iterator[str]:
    kind = next((k for k, start in _TYPES.items() if re.match(start, column.data_type, re.I)), None)
    yield f"  - name: {_scalar(column.name.lower())}"
    yield f"    type: {kind or 'string  # TODO: check; dbt gives no type that we know.'}"
    yield f"    column: {_scalar(column.name)}"
    if column.description:
        yield f"    description: {_scalar(column.description)}"


def _relations(column: Column) -> Iterator[str]:
    for test in column.tests.get("relationships", ()):
        target = _REF.search(str(test.get("to")))
        if target and is_usable(target[1]):
            left, right = _scalar(column.name), _scalar(as_text(test.get("field")) or column.name)
            yield f"#   {column.name.lower().removesuffix('_id')}:"
            yield "#     type: belongs_to"
            yield f"#     target: {target[1].lower()}"
            yield f"#     join: {{left: {left}, right: {right}}}"


def _scalar(text: str) -> str:
    """On one line, whatever it holds, so that it is safe in a comment too."""
    if re.fullmatch(r"[A-Za-z_][\w.]*", text) and text.lower() not in ("true", "false", "null"):
        return text
    printable = "".join(char if char.isprintable() or char == "\n" else " " for char in text)
    return json.dumps(printable, ensure_ascii=False)
