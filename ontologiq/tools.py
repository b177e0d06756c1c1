"""The tools that a project offers, with their descriptions and input schemas."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ontologiq.arguments import DEFAULT_LIMIT, MAX_LIMIT, MAX_SORT
from ontologiq.model import Action, BusinessObject, Param, Project, Relation

_JSON_TYPES = {"decimal": "number", "json": "object", "date": "string", "timestamp": "string"}
_FORMATS = {"date": "An ISO date.", "timestamp": "An ISO timestamp."}
_FILTER_HELP = (
    'All must hold. Give a value ({"field": 5}), a list of values, or tests '
    '({"field": {"gte": 5, "lt": 9}}): eq, ne, lt, lte, gt, gte, in, not_in, is_null, and for '
    "text contains and starts_with, which ignore letter case."
)


@dataclass(frozen=True, slots=True, eq=False)
class Tool:
    name: str
    kind: str  # "get", "list", "traverse" or "propose"
    description: str
    input_schema: dict[str, Any]
    object: str
    action: Action | None = None
    relation: Relation | None = None

    @property
    def annotations(self) -> dict[str, bool]:
        reads = self.action is None
        return {
            "readOnlyHint": reads,
            "idempotentHint": reads,
            "destructiveHint": False,
            "openWorldHint": False,
        }


def build_tools(project: Project) -> dict[str, Tool]:
    return {tool.name: tool for obj in project.objects.values() for tool in _tools(project, obj)}


def _tools(project: Project, obj: BusinessObject) -> Iterator[Tool]:
    name = obj.name
    about = _sentences(f"Get one {name} by its {' and '.join(obj.identity)}.", obj.description)
    yield Tool(f"get_{name}", "get", about, _schema(obj, {}), name)
    about = _sentences(f"List {name} records, a page at a time.", obj.description)
    yield Tool(f"list_{name}", "list", about, _schema(None, _page_inputs(obj)), name)
    for relation in obj.relations.values():
        about = f"From one {name}, follow {relation.name} to its {relation.target} records."
        schema = _schema(obj, _page_inputs(project.objects[relation.target]))
        tool = f"traverse_{name}_{relation.name}"
        about = _sentences(about, relation.description)
        yield Tool(tool, "traverse", about, schema, name, relation=relation)
    for action in obj.actions.values():
        inputs = {param.name: _param_schema(param) for param in action.params.values()}
        inputs["dry_run"] = {"type": "boolean", "default": False} | (
            {"description": "Check the call and say what would happen, without proposing it."}
            if action.dry_run
            else {"enum": [False], "description": "This action has no dry run."}
        )
        schema = _schema(obj, inputs, [p.name for p in action.params.values() if p.required])
        yield Tool(f"propose_{name}_{action.name}", "propose", _about(action), schema, name, action)


def _schema(
    keyed: BusinessObject | None, inputs: dict[str, Any], required: list[str] | None = None
) -> dict[str, Any]:
    keys = {column: {"type": "string"} for column in (keyed.identity if keyed else ())}
    # An identity column called `state` or `count` takes the place of that option.
    schema: dict[str, Any] = {"type": "object", "properties": keys | inputs | keys}
    if keys:
        schema["required"] = [*keys, *(required or ())]
    return schema | {"additionalProperties": False}


def _page_inputs(obj: BusinessObject) -> dict[str, Any]:
    inputs: dict[str, Any] = {
        "limit": {"type": "integer", "default": DEFAULT_LIMIT, "maximum": MAX_LIMIT}
    }
    if obj.states:
        about = "Only records that are in this state now."
        inputs["state"] = {"type": "string", "enum": obj.state_names, "description": about}
    fields = {}
    for name in obj.fields:
        if not (prop := obj.properties.get(name)):
            fields[name] = {"description": "key" if name in obj.identity else "state"}
        elif not prop.sensitive:
            fields[name] = {"description": ": ".join(filter(None, [prop.type, prop.description]))}
    return inputs | {
        "filter": {
            "type": "object",
            "description": _FILTER_HELP,
            "properties": fields,
            "additionalProperties": False,
        },
        "sort": {
            "type": "array",
            "items": {"type": "string"},
            "maxItems": MAX_SORT,
            "description": 'Fields to order by; "-field" is descending.',
        },
        "cursor": {
            "type": "string",
            "description": "next_cursor from the page before, with the same filter and sort.",
        },
        "count": {"type": "boolean", "description": "Also give the total of matching records."},
    }


def _param_schema(param: Param) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": _JSON_TYPES.get(param.type, param.type)}
    if about := param.description or _FORMATS.get(param.type):
        schema["description"] = about
    for key, bound in (("minimum", param.minimum), ("maximum", param.maximum)):
        if bound is not None:
            schema[key] = _plain(bound)
    if param.enum:
        schema["enum"] = [_plain(option) for option in param.enum]
    if param.pattern:
        schema["pattern"] = f"^(?:{param.pattern.pattern})$"
    return schema


def _plain(value: Any) -> Any:
    """Schemas pass through other libraries' JSON writers, which know no `Decimal`."""
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value


def approval_sentence(action: Action) -> str:
    who = f"{action.approvers} people" if action.approvers > 1 else "A person"
    if not action.approval_required:
        return "Needs no approval from an agent that may act unattended."
    return f"{who} must approve it{f' when {action.when.text}' if action.when else ''}."


def _about(action: Action) -> str:
    return _sentences(
        f"Propose {action.name} on one {action.object}.",
        action.description,
        f"Requires: {action.requires.text}." if action.requires else "",
        f"Roles: {', '.join(action.roles)}.",
        f"Only where: {action.where.text}." if action.where else "",
        approval_sentence(action),
        *(f"Limit: {limit}." for limit in action.limits),
    )


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
