"""A release's content in the form that judges calls, and each process's copy of the active one."""

import fnmatch
import threading
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

import guardrails
import ontologiq
from governance.errors import Refusal
from governance.models import DRAFT_MODELS, Release
from governance.statements import Query
from guardrails import Decision, Verdict
from secondkey_common.problems import InvalidFile, Problem

# Kind -> name -> value, as `governance.models.policies` describes.
Content = dict[str, dict[str, dict[str, Any]]]


def empty_content() -> Content:
    return {kind: {} for kind in DRAFT_MODELS}


def policy_document(content: Content) -> dict[str, Any]:
    """The policies, roles and settings of `content`, laid out as a policy file."""
    document: dict[str, Any] = {
        "policies": [{"name": name, **value} for name, value in content["policy"].items()],
        "roles": content["role"],
        "tools": {},
        "programs": {},
        "fallback": {"except": []},
    }
    for name, value in content["setting"].items():
        section, _, key = name.partition(":")
        if section == "fallback":
            document["fallback"]["except"].append(key)
        else:
            document[section][key] = value["setting"]
    return document


def content_of(document: Mapping[str, Any]) -> Content:
    """The reverse of `policy_document`."""
    content = empty_content()
    for policy in document["policies"]:
        content["policy"][policy["name"]] = {k: v for k, v in policy.items() if k != "name"}
    content["role"] = dict(document["roles"])
    for section in ("tools", "programs"):
        for key, setting in document[section].items():
            content["setting"][f"{section}:{key}"] = {"setting": setting}
    for pattern in document["fallback"].get("except", ()):
        content["setting"][f"fallback:{pattern}"] = {"setting": None}
    return content


def class_files(content: Content) -> dict[str, str]:
    return {name: value["text"] for name, value in content["class file"].items()}


class Compiled:
    """Raises `InvalidFile` for content that cannot be compiled. Connects to nothing."""

    def __init__(self, content: Content, release_id: int = 0) -> None:
        self.id = release_id
        self.projects = {
            name: ontologiq.load_project(value["sources"], Path(value["folder"]))
            for name, value in content["ontology"].items()
        }
        self.ontologies = {name: ontologiq.Ontology(p) for name, p in self.projects.items()}
        self._project_of: dict[str, str] = {}
        for name, ontology in self.ontologies.items():
            for tool in ontology.tools:
                if (other := self._project_of.setdefault(tool, name)) != name:
                    cause = f'the tool "{tool}" also comes from the project "{other}"'
                    fix = "rename one object, or remove that project with: secondkey load --forget"
                    raise InvalidFile([Problem(str(self.projects[name].folder), 0, 0, cause, fix)])
        self.engine = guardrails.Engine.from_document(
            policy_document(content),
            class_files(content),
            members=[member for p in self.projects.values() for member in p.class_members],
            protect=_own_ground(),
        )
        self._ontology_roles = frozenset(role for p in self.projects.values() for role in p.roles)
        self.roles = self._ontology_roles | set(self.engine.roles)
        # An allow list that speaks of the ontology's tools is the whole truth about them.
        self._self_limited = {
            role
            for role, lists in content["role"].items()
            if _speaks_of(lists["allow"], self._project_of)
        }

    def has_tool(self, tool: str) -> bool:
        return tool in self._project_of

    def ontology_of(self, tool: str) -> ontologiq.Ontology:
        return self.ontologies[self.project_of(tool).name]

    def project_of(self, tool: str) -> ontologiq.Project:
        if tool not in self._project_of:
            raise Refusal("unknown_tool", f"There is no tool called {tool!r}.")
        return self.projects[self._project_of[tool]]

    def action_of(self, tool: str) -> ontologiq.Action | None:
        return self.ontology_of(tool).tools[tool].action if self.has_tool(tool) else None

    def role_verdict(self, tool: str, roles: list[str]) -> Verdict:
        return self.engine.role_verdict(tool, roles or None, granted=self._granted(tool, roles))

    def decide(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        roles: list[str],
        cwd: str = "",
        dialect: str = "",
        touches: tuple[tuple[str, tuple[str, ...]], ...] = (),
    ) -> Decision:
        """The three layers: arguments, role and tool name. `touches` is an ontology call's."""
        return self.engine.decide(
            tool,
            arguments,
            roles or None,
            cwd or None,
            dialect or None,
            granted=self._granted(tool, roles),
            touches=_table_targets(touches),
        )

    def _granted(self, tool: str, roles: list[str]) -> bool:
        return self.has_tool(tool) and any(
            role in self._ontology_roles and role not in self._self_limited for role in roles
        )


def _speaks_of(patterns: list[str], tools: Mapping[str, str]) -> bool:
    return any(fnmatch.filter(tools, pattern.lower()) for pattern in patterns)


@lru_cache(maxsize=4096)
def _table_targets(
    touches: tuple[tuple[str, tuple[str, ...]], ...],
) -> tuple[guardrails.Target, ...]:
    return tuple(t for table, columns in touches for t in guardrails.table_targets(table, columns))


def _own_ground() -> guardrails.Protected:
    url = urlsplit(settings.CONSOLE_URL)
    public = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    return guardrails.Protected(home=str(settings.HOME), console=(settings.CONSOLE_BIND, public))


class _Cache:
    def __init__(self) -> None:
        self.compiled: Compiled | None = None
        self.lock = threading.Lock()


_cache = _Cache()


_NEWEST = Query(lambda: Release.objects.values_list("id")[:1])


def active_id() -> int:
    return _NEWEST()[0][0]


def active(release_id: int | None = None) -> Compiled:
    """The active release. Pass its id if this request has just read it from the store."""
    release_id = release_id or active_id()
    compiled = _cache.compiled
    if compiled is not None and compiled.id >= release_id:
        return compiled
    with _cache.lock:
        if _cache.compiled is None or _cache.compiled.id < release_id:
            # Calls in flight still use the old one; its connections close when it is collected.
            _cache.compiled = Compiled(Release.objects.get(pk=release_id).content, release_id)
        return _cache.compiled


def forget() -> None:
    """Drop this process's copy, as it must if its store is replaced."""
    with _cache.lock:
        if _cache.compiled:
            for ontology in _cache.compiled.ontologies.values():
                ontology.close()
        _cache.compiled = None
