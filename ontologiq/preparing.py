"""Turns a tool's name and arguments into a checked call, without touching the warehouse."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from ontologiq import arguments as check
from ontologiq.access import Access, View
from ontologiq.arguments import Filter
from ontologiq.calls import ActionCall, Page, ReadCall, Touches
from ontologiq.errors import ToolError, invalid, quote, suggestion
from ontologiq.model import STATE, Action, BusinessObject, Caller, Project
from ontologiq.tools import Tool, build_tools


class Catalog:
    """A project's tools, and who may call each."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.tools = build_tools(project)
        self.access = {name: Access(obj) for name, obj in project.objects.items()}
        self._touches = lru_cache(maxsize=4096)(_touches)

    def tools_for(self, caller: Caller) -> list[Tool]:
        return [tool for tool in self.tools.values() if self._permits(tool, caller)]

    def prepare(self, name: str, arguments: Any, caller: Caller) -> ReadCall | ActionCall:
        if not (tool := self.tools.get(name)):
            hint = suggestion(name, [tool.name for tool in self.tools_for(caller)])
            raise ToolError("unknown_tool", f"There is no tool {quote(name)}.{hint}")
        if not self._permits(tool, caller):
            who = (
                f"The role {' or '.join(caller.roles)}" if caller.roles else "An agent with no role"
            )
            allowed = f" (allowed: {', '.join(tool.action.roles)})" if tool.action else ""
            raise ToolError("denied_role", f"{who} may not call {name}{allowed}.")
        check.check_names(arguments, tool.input_schema)
        if tool.action:
            return self._action_call(tool, tool.action, arguments, caller)
        return self._read_call(tool, arguments, caller)

    def _permits(self, tool: Tool, caller: Caller) -> bool:
        access = self.access[tool.object]
        if tool.action:
            return any(role in tool.action.roles for role in caller.roles)
        if tool.relation:
            return access.may_traverse(tool.relation, self.access[tool.relation.target], caller)
        return access.may_read(caller)

    def _action_call(
        self, tool: Tool, action: Action, arguments: Mapping[str, Any], caller: Caller
    ) -> ActionCall:
        obj = self.project.objects[tool.object]
        identity = check.identity_of(obj, arguments)
        typed = check.params_of(action, arguments)
        dry_run = check.check_type("dry_run", "boolean", arguments.get("dry_run", False))
        if dry_run and not action.dry_run:
            raise invalid("This action has no dry run. Nothing was proposed.")
        view = self.access[obj.name].view(caller)
        return ActionCall(
            tool=tool,
            caller=caller,
            touches=self._touches(obj, view.fields if dry_run else obj.identity),
            view=view,
            identity=identity,
            action=action,
            role=next(role for role in caller.roles if role in action.roles),
            dry_run=dry_run,
            params={name: arguments[name] for name in typed},
            typed_params=typed,
        )

    def _read_call(self, tool: Tool, arguments: Mapping[str, Any], caller: Caller) -> ReadCall:
        start = self.project.objects[tool.object]
        relation = tool.relation
        obj = self.project.objects[relation.target] if relation else start
        view = self.access[obj.name].view(caller)
        identity = {} if tool.kind == "list" else check.identity_of(start, arguments)
        if relation:
            touches = self._touches(start, start.identity, relation.left)
            touches += self._touches(obj, view.fields, relation.right)
        else:
            touches = self._touches(obj, view.fields)
        page = None
        if tool.kind != "get":
            page = _page(obj, view, {k: v for k, v in arguments.items() if k not in identity})
        return ReadCall(tool, caller, touches, view, identity, page)


def _page(obj: BusinessObject, view: View, options: Mapping[str, Any]) -> Page:
    filters = check.filters_of(obj, options["filter"], view.fields) if "filter" in options else []
    if STATE in options:
        filters.append(Filter(STATE, "eq", (check.state_of(obj, options[STATE]),)))
    return Page(
        limit=check.limit_of(options.get("limit", check.DEFAULT_LIMIT)),
        filters=tuple(filters),
        sort=check.sort_of(obj, options["sort"], view.fields) if "sort" in options else (),
        cursor=check.check_type("cursor", "string", options.get("cursor", "")) or None,
        count=check.check_type("count", "boolean", options.get("count", False)),
    )


def _touches(obj: BusinessObject, fields: Iterable[str], *joined: str) -> Touches:
    columns = {obj.table: set(joined)}
    for name in fields:
        if prop := obj.properties.get(name):
            columns[obj.table] |= prop.columns
            for table, column in prop.lookups:
                columns.setdefault(table, set()).add(column)
        elif name in obj.identity:
            columns[obj.table].add(name)
        else:
            # A state may rest on a sensitive column without giving its value away.
            columns[obj.table] |= obj.state_columns - obj.sensitive_columns
    return tuple((table, tuple(sorted(names))) for table, names in columns.items())
