"""Policies that load but do not do what their author meant."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from guardrails.document import ACCESSES, KIND_OF_TYPE, Document, check_document
from guardrails.patterns import commands, hosts, names, paths
from guardrails.patterns.globs import YES, is_glob, matcher
from guardrails.patterns.index import Patterns
from guardrails.targets.model import DEEP, HOLE, READ, STAR, Target, mark_wildcards
from guardrails.targets.names import name_target
from guardrails.targets.programs import Programs

Policy = Mapping[str, Any]

_MEANING = ("effect", "access", "when", "observe", "queue")


class Finding(NamedTuple):
    policy: str
    kind: str  # "duplicate", "shadowed" or "unmatchable".
    message: str


def lint(
    document: Mapping[str, Any], class_files: Mapping[str, str] | None = None
) -> list[Finding]:
    """Raises `InvalidFile` for what would not load at all."""
    checked = check_document(document, "policies")
    programs = Programs(checked["programs"])
    findings = list(_on_classes(checked, class_files or {}, programs))
    distinct: dict[tuple[Any, ...], Policy] = {}
    for policy in checked["policies"]:
        first = distinct.setdefault(_meaning(policy), policy)
        if first is not policy:
            findings.append(
                Finding(policy["name"], "duplicate", f'It says the same as "{first["name"]}".')
            )
    comparable = [policy for policy in distinct.values() if _kind(policy) != "class"]
    index = Patterns(programs)
    for policy in comparable:
        for pattern in policy["target"]:
            index.add(_kind(policy), pattern, policy)
    shadowed: set[str] = set()
    for policy in distinct.values():
        if cause := _unmatchable(policy, checked["roles"], programs):
            findings.append(
                Finding(policy["name"], "unmatchable", f"It can match nothing: {cause}.")
            )
        elif _kind(policy) != "class" and (wider := _shadowing(policy, index, programs, shadowed)):
            shadowed.add(policy["name"])
            message = f"Whatever it matches is already matched, as strictly, by {', '.join(wider)}."
            findings.append(Finding(policy["name"], "shadowed", message))
    return findings


def _kind(policy: Policy) -> str:
    return KIND_OF_TYPE.get(policy["policy_type"], "keyword")


def _meaning(policy: Policy) -> tuple[Any, ...]:
    lists = (
        frozenset(map(str.lower, policy[key])) for key in ("target", "except", "tools", "roles")
    )
    return (_kind(policy), *lists, *(policy[key] for key in _MEANING))


def _on_classes(
    document: Document, files: Mapping[str, str], programs: Programs
) -> Iterator[Finding]:
    policies = [policy for policy in document["policies"] if _kind(policy) == "class"]
    if not policies and not files:
        return
    from guardrails.classes.policies import ClassPolicies

    able = ClassPolicies(policies, files, (), programs).can_match()
    for policy in policies:
        if policy["name"] not in able:
            message = "It can match nothing: the class files give its class no members."
            yield Finding(policy["name"], "unmatchable", message)


def _unmatchable(policy: Policy, roles: Mapping[str, Any], programs: Programs) -> str | None:
    kind = _kind(policy)
    if (
        roles
        and policy["roles"]
        and not any(matcher(g.lower())(r.lower()) for g in policy["roles"] for r in roles)
    ):
        return "its roles name no declared role"
    if policy["when"]:
        from secondkey_common.conditions import Condition

        condition = Condition(policy["when"])
        if not condition.names and condition.evaluate({}) is False:
            return "its condition is never true"
    if kind == "keyword" and all("*" in word and word != "*" for word in policy["target"]):
        return "a keyword is plain text, not a glob; set policy_type"
    if kind == "class":
        return (
            "it excepts its own class" if set(policy["target"]) <= set(policy["except"]) else None
        )
    exceptions = Patterns(programs)
    for pattern in policy["except"]:
        exceptions.add(kind, pattern, policy)
    if policy["except"] and all(
        _holders(exceptions, kind, pattern, programs) for pattern in policy["target"]
    ):
        return "its exceptions take in all of its targets"
    return None


def _shadowing(
    policy: Policy, index: Patterns, programs: Programs, shadowed: set[str]
) -> list[str]:
    """The policies that together make this one idle; none if a pattern of its adds anything."""
    wider = []
    for pattern in policy["target"]:
        holders = _holders(index, _kind(policy), pattern, programs)
        names = [
            other["name"]
            for other in holders
            if other["name"] not in shadowed and _as_strict(other, policy)
        ]
        if not names:
            return []
        wider.append(f'"{names[0]}"')
    return list(dict.fromkeys(wider))


def _as_strict(other: Policy, policy: Policy) -> bool:
    return (
        other is not policy
        and not other["observe"]
        and not other["except"]
        and (
            other["effect"] == "deny"
            or (policy["effect"] == "ask" and other["queue"] == policy["queue"])
        )
        and ACCESSES.index(other["access"]) <= ACCESSES.index(policy["access"])
        and other["when"] in ("", policy["when"])
        and all(
            not other[key] or (policy[key] and set(policy[key]) <= set(other[key]))
            for key in ("tools", "roles")
        )
    )


def _holders(index: Patterns, kind: str, pattern: str, programs: Programs) -> list[Policy]:
    """The policies with a pattern that matches everything this one does."""
    held: dict[str, Policy] | None = None
    for probe in _probes(kind, pattern, programs):
        found = {each["name"]: each for each, grade in index.covering(probe) if grade == YES}
        held = found if held is None else {name: held[name] for name in held if name in found}
    # A keyword's probe is not a real target, so only other keywords can be said to hold it.
    return [each for each in (held or {}).values() if _kind(each) == kind or kind != "keyword"]


def _probes(kind: str, pattern: str, programs: Programs) -> list[Target]:
    """Targets that stand for everything a pattern matches: only a wider pattern holds them all."""
    if kind == "keyword":
        return [Target("path", pattern, READ, "")]
    if kind == "command":
        return [commands.probe(pattern, programs)]
    if kind == "host":
        return _host_probes(pattern)
    if kind == "path":
        anchored, segments = (False, ("*",)) if pattern == "*" else paths.parse(pattern)
        parts = tuple(DEEP if segment == "**" else mark_wildcards(segment) for segment in segments)
        target = Target("path", "/".join(parts), READ, "", parts).note_marks()
        target.anchor = "/" if anchored else "."
        return [target]
    split = [pattern.lower()] if kind == "tool" else names.parse(pattern, 1, 4, "")
    parts = tuple(map(mark_wildcards, split))
    return [
        name_target(
            kind, (STAR, *parts) if kind == "column" and pattern == "*" else parts, READ, ""
        )
    ]


def _host_probes(pattern: str) -> list[Target]:
    if is_glob(pattern.removeprefix("*.")) and "[" not in pattern:
        return [name_target("host", (HOLE,), READ, "")]
    name, address, free_bits, port, path = hosts.parse(pattern)
    probes = []
    for number in (None,) if address is None else (address, address + 2**free_bits - 1):
        probe = Target("host", "/".join((name, *path)), READ, "", tuple(name.split(".")))
        probe.address, probe.port, probe.url_path = number, port, path or None
        probes.append(probe)
    return probes
