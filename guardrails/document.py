"""Policy files, checked and normalised into a plain-JSON document."""

import json
import sys
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from guardrails.checking import Checker
from guardrails.patterns.index import fault_in
from guardrails.targets.programs import check_programs
from guardrails.targets.tools import ARGUMENT_KINDS
from secondkey_common import yamlfile
from secondkey_common.problems import InvalidFile, Problem

Document = dict[str, Any]

POLICY_TYPES = {
    "filesystem_restriction": "A path and all beneath it, or a glob: /srv/releases, **/.env.",
    "network_restriction": (
        "A domain with its subdomains, an address range or a URL prefix: "
        "vault.example.com, 10.0.0.0/8, https://pay.example.com/v1/refunds."
    ),
    "database_restriction": "A database or schema name, or a glob: prod_*.",
    "table_restriction": "A table, with or without its schema, or a glob: finance.ledger.",
    "column_restriction": "A column of a table, or a glob: customers.card_number.",
    "command_restriction": "A program with its subcommands and flags: git push --force.",
    "tool_restriction": "A glob on the tool's name: transfer_*.",
    "class_restriction": "An OWL class, as an IRI or a prefixed name: corp:HealthData.",
    "keyword": "A piece of text in any path, host, database or table: payroll.",
}
# The kind of pattern that each type takes.
KIND_OF_TYPE = {name: name.removesuffix("_restriction") for name in POLICY_TYPES} | {
    "filesystem_restriction": "path",
    "network_restriction": "host",
}
SEVERITIES = ("low", "medium", "high", "critical")
ACCESSES = ("read", "write", "delete")

_SECTIONS = ("policies", "roles", "tools", "fallback", "programs")
_ROLE_LISTS = ("allow", "ask", "deny")
_POLICY_KEYS = dict.fromkeys(
    [
        "name",
        "target",
        "policy_type",
        "effect",
        "severity",
        "access",
        "except",
        "tools",
        "roles",
        "when",
        "description",
        "queue",
        "observe",
        "type",
    ]
)


def read_policy_file(path: str | Path) -> Document:
    return read_policy_text(yamlfile.read_text(Path(path)), str(path))


def read_policy_text(text: str, name: str) -> Document:
    return check_document(yamlfile.load(text.removeprefix("\ufeff"), name), name)


def check_policy(mapping: Mapping[str, Any]) -> dict[str, Any]:
    checker = Checker("policy")
    policy = _policy(mapping, checker)
    checker.finish()
    return policy


def check_document(value: Any, name: str) -> Document:
    checker = Checker(name)
    if isinstance(value, Mapping) and ("target" in value or "name" in value):
        value = [value]
    if isinstance(value, list | tuple):
        value = {"policies": value}
    if not isinstance(value, Mapping):
        cause = "the file is empty" if value is None else "expected policies, not a single value"
        raise InvalidFile([Problem(name, 1, 1, cause, 'write "policies: []" for none.')])
    checker.keys(value, _SECTIONS, "a policy file")
    roles, tools, fallback = (checker.mapping(value, key) for key in ("roles", "tools", "fallback"))
    checker.keys(fallback, ("except",), "the fallback")
    document = {
        "policies": _policies(value, checker),
        "roles": {role: _role(checker.mapping(roles, role), checker) for role in roles},
        "tools": {tool: _tool(checker.mapping(tools, tool), checker) for tool in tools},
        "fallback": {"except": checker.texts(fallback, "except")},
        "programs": check_programs(checker.mapping(value, "programs"), checker),
    }
    checker.finish()
    return document


def merge_documents(documents: Iterable[tuple[str, Document]]) -> Document:
    """Join named documents. A name defined in two of them is refused, so order never matters."""
    merged = check_document({}, "")
    origins: dict[tuple[str, str], str] = {}
    problems = []
    for file, document in documents:
        names = [("policies", policy["name"]) for policy in document["policies"]]
        for section in ("roles", "tools", "programs"):
            names += [(section, name) for name in document[section]]
            merged[section] |= document[section]
        for section, name in names:
            if (section, name) in origins:
                cause = f'"{name}" is also in the {section} of {origins[section, name]}'
                problems.append(Problem(file, 0, 0, cause, "rename or remove one."))
            origins[section, name] = file
        merged["policies"] += document["policies"]
        merged["fallback"]["except"] += document["fallback"]["except"]
    if problems:
        raise InvalidFile(problems)
    return merged


def _policies(document: Mapping[str, Any], checker: Checker) -> list[dict[str, Any]]:
    items = document.get("policies") or []
    if not isinstance(items, list | tuple):
        checker.fault(document, "policies", '"policies" must be a list', 'start each with "- ".')
        return []
    policies: dict[str, dict[str, Any]] = {}
    for position, item in enumerate(items):
        if not isinstance(item, Mapping):
            checker.fault(items, position, "a policy must be a mapping with a name and a target")
            continue
        policy = _policy(item, checker)
        if policy["name"] and policy["name"] in policies:
            checker.fault(item, "name", f'two policies are named "{policy["name"]}"', "rename one.")
        policies[policy["name"]] = policy
    return list(policies.values())


def _policy(item: Mapping[str, Any], checker: Checker) -> dict[str, Any]:
    checker.keys(item, _POLICY_KEYS, "a policy")
    policy: dict[str, Any] = {
        "name": checker.text(item, "name"),
        "target": checker.texts(item, "target"),
        "policy_type": _policy_type(item, checker),
        "effect": checker.choice(item, "effect", ("ask", "deny"), "ask"),
        "severity": checker.choice(item, "severity", SEVERITIES, "medium"),
        "access": checker.choice(item, "access", ACCESSES, "read"),
        "except": checker.texts(item, "except"),
        "tools": checker.texts(item, "tools"),
        "roles": checker.texts(item, "roles"),
        "when": _when(item, checker),
        "description": checker.text(item, "description"),
        "queue": checker.text(item, "queue"),
        "observe": checker.flag(item, "observe"),
    }
    for key in ("name", "target"):
        if not policy[key]:
            checker.fault(item, key, f'a policy needs a "{key}"')
    kind = KIND_OF_TYPE.get(policy["policy_type"], "keyword")
    for key in ("target", "except"):
        for pattern in policy[key]:
            if fault := fault_in(kind, pattern):
                checker.fault(item, key, f'"{pattern[:200]}" is not a valid {key}: {fault}')
    return policy


def _policy_type(item: Mapping[str, Any], checker: Checker) -> str:
    word = checker.text(item, "policy_type").lower() or "keyword"
    # Any other word means keyword; but a slip in a real type would quietly change what matches.
    if word not in POLICY_TYPES and (near := get_close_matches(word, POLICY_TYPES, 1, 0.92)):
        checker.fault(item, "policy_type", f'"{word}" is not a policy type', f'write "{near[0]}".')
    return sys.intern(word)


def _when(item: Mapping[str, Any], checker: Checker) -> str:
    value = item.get("when")
    text = json.dumps(value) if isinstance(value, bool) else checker.text(item, "when")
    if text:
        from secondkey_common.conditions import Condition

        try:
            Condition(text)
        except ValueError as error:
            checker.fault(item, "when", str(error), "write it like: amount > 500 AND unit = 'EUR'.")
    return text


def _role(role: Mapping[str, Any], checker: Checker) -> dict[str, list[str]]:
    checker.keys(role, _ROLE_LISTS, "a role")
    return {key: checker.texts(role, key) for key in _ROLE_LISTS}


def _tool(tool: Mapping[str, Any], checker: Checker) -> dict[str, Any]:
    checker.keys(tool, ("arguments", "access", "dialect"), "a tool")
    arguments = checker.mapping(tool, "arguments")
    settings = {
        "arguments": {
            key: checker.choice(arguments, key, ARGUMENT_KINDS, "text") for key in arguments
        },
        "access": checker.choice(tool, "access", (*ACCESSES, "unknown"), ""),
    }
    if tool.get("dialect"):
        from sqlglot.dialects import DIALECT_MODULE_NAMES

        settings["dialect"] = checker.choice(tool, "dialect", sorted(DIALECT_MODULE_NAMES), "")
    return {key: value for key, value in settings.items() if value}
