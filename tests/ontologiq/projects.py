"""Small projects written by the tests, and shorthand for calling their tools."""

import json
import textwrap
from contextlib import contextmanager
from pathlib import Path

import pytest

from ontologiq import ActionCall, Caller, Ontology, ToolError, check_folder, load_project, seed
from secondkey_common.problems import InvalidFile
from tests.ontologiq.warehouses import database

CLERK = Caller(("clerk",))
EFFECT = {"type": "webhook", "url": "https://ops.example.test/{id}"}


def thing(*properties, name="thing", table="things", **keys):
    """An object. Each property is a mapping, "name type" or "name type = sql"."""
    return {
        "object": name,
        "source": {"table": table},
        "identity": ["id"],
        "properties": [prop(item) if isinstance(item, str) else item for item in properties],
        **keys,
    }


def prop(text, **keys):
    head, _, sql = text.partition(" = ")
    name, kind = head.split()
    return {"name": name, "type": kind, **({"sql": sql} if sql else {"column": name}), **keys}


def action(*params, name="act", where=None, when=None, **keys):
    """An action for a clerk. Each param is a mapping or "name type"."""
    return {
        "name": name,
        "params": [param(item) if isinstance(item, str) else item for item in params],
        "policy": {"roles": ["clerk"], **({"where": where} if where else {})},
        **({"approval": {"required": True, "when": when}} if when else {}),
        "effect": EFFECT,
        **keys,
    }


def param(text, **keys):
    return dict(zip(("name", "type"), text.split(), strict=True)) | keys


def sources(*objects, **settings):
    files = {"ontologiq.yml": json.dumps({"name": "trial", "adapter": "duckdb", **settings})}
    for index, obj in enumerate(objects):
        text = textwrap.dedent(obj) if isinstance(obj, str) else json.dumps(obj, indent=1)
        files[f"objects/{index}.yml"] = text
    return files


def load(*objects, **settings):
    return load_project(sources(*objects, **settings), Path("nowhere"))


def problems(*objects, **settings):
    with pytest.raises(InvalidFile) as caught:
        load(*objects, **settings)
    return str(caught.value)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8", newline="")
    return folder


@contextmanager
def serving(folder, adapter, sql, *objects, **settings):
    with database(adapter) as connection:
        settings = {"adapter": adapter, "connection": connection, "seeds": ["seed.sql"], **settings}
        write(folder, sources(*objects, **settings) | {"seed.sql": sql})
        project = check_folder(folder)
        seed(project)
        with Ontology(project) as ontology:
            yield ontology


def variant(ontology, *objects, **settings):
    """Other objects or settings over the same database."""
    project = ontology.project
    settings = {"adapter": project.adapter, "connection": dict(project.connection), **settings}
    return Ontology(load_project(sources(*objects, **settings), project.folder))


def call(ontology, tool, caller=CLERK, /, **arguments):
    prepared = ontology.prepare(tool, arguments, caller)
    if isinstance(prepared, ActionCall):
        return ontology.assess(prepared)
    return ontology.read(prepared)


def refusal(ontology, tool, caller=CLERK, /, **arguments):
    with pytest.raises(ToolError) as caught:
        call(ontology, tool, caller, **arguments)
    return caught.value


def column(result, name="id"):
    return [row[name] for row in result["rows"]]


def spy(ontology):
    """A list that receives each statement sent from now on, with its values."""
    sent = []
    execute = ontology.warehouse.execute

    def record(connection, sql, values=None):
        sent.append((sql, values))
        return execute(connection, sql, values)

    ontology.warehouse.execute = record
    return sent
