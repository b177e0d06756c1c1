"""Writes target/. Nothing in it is ever read back."""

import json
from pathlib import Path
from typing import Any

from ontologiq.authoring.page import render_page
from ontologiq.authoring.scaffold import editor_schemas
from ontologiq.authoring.views import renderer, view_query
from ontologiq.loading.definition import describe_param
from ontologiq.model import Action, BusinessObject, Project
from ontologiq.rules import Rule
from ontologiq.tools import build_tools

PAGE = Path("target/docs/index.html")


def compile_project(project: Project) -> Path:
    warehouse = renderer(project)
    files = {
        f"views/{name}.sql": warehouse.render(view_query(warehouse, obj), pretty=True) + "\n"
        for name, obj in project.objects.items()
    }
    files["catalog.json"] = _json(_catalog(project))
    files["mcp/manifest.json"] = _json(_manifest(project))
    target = project.folder / "target"
    for stale in (target / "views").glob("*.sql"):
        stale.unlink()
    for name, text in (files | editor_schemas()).items():
        write(target / name, text)
    write(project.folder / PAGE, render_page(project))
    return target


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def _manifest(project: Project) -> dict[str, Any]:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.input_schema,
            "annotations": tool.annotations,
        }
        for tool in build_tools(project).values()
    ]
    return {"manifest_version": 1, "project": project.name, "tools": tools}


def _catalog(project: Project) -> dict[str, Any]:
    return {
        "catalog_version": 1,
        "project": {"name": project.name, "adapter": project.adapter, "format": 0},
        "objects": [_object(obj) for obj in project.objects.values()],
    }


def _object(obj: BusinessObject) -> dict[str, Any]:
    return {
        "name": obj.name,
        "description": obj.description or None,
        "class": obj.owl_class or None,
        "source": {"table": obj.table},
        "identity": obj.identity,
        "read": [str(grant) for grant in obj.grants],
        "properties": [
            {
                "name": prop.name,
                "type": prop.type,
                "description": prop.description or None,
                "class": prop.owl_class or None,
                "sensitive": prop.sensitive,
                "derived": prop.column is None,
                "columns": sorted(prop.columns),
            }
            for prop in obj.properties.values()
        ],
        "states": obj.state_names,
        "relations": [
            {"name": r.name, "type": r.type, "target": r.target, "left": r.left, "right": r.right}
            for r in obj.relations.values()
        ],
        "actions": [_action(action) for action in obj.actions.values()],
    }


def _action(action: Action) -> dict[str, Any]:
    return {
        "name": action.name,
        "description": action.description or None,
        "requires": _text(action.requires),
        "params": {name: describe_param(param) for name, param in action.params.items()},
        "policy": {"roles": action.roles, "where": _text(action.where)},
        "approval": {"required": action.approval_required, "when": _text(action.when)},
        "limits": [str(limit) for limit in action.limits],
        "effect": action.would,
        "fingerprint": action.fingerprint,
    }


def _text(rule: Rule | None) -> str | None:
    return rule.text if rule else None
