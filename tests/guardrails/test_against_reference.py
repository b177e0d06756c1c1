"""The indexed engine against a reference that tries every policy and shares no code with it."""

import posixpath
import random
import re
from fnmatch import fnmatchcase
from ipaddress import ip_address, ip_network

import pytest

from tests.guardrails.examples import engine_with

# Few names, alike in their letters, so that patterns and calls often meet or nearly meet.
NAMES = ["a", "ab", "abc", "b", "ba", "cabba", "abcabc", "x1"]
GLOBS = ["*", "a*", "*b", "a?", "*ab*", "a*c", "[ab]b*", "*bca*", "c*b*a"]
ACCESSES = ["read", "write", "delete"]
NO, MAY, YES = range(3)


def some(rng, most, globs=False):
    return [
        rng.choice(GLOBS if globs and rng.random() < 0.3 else NAMES)
        for _ in range(rng.randint(1, most))
    ]


def address(rng):
    return ".".join(str(rng.choice([10, 11, 138])) for _ in range(4))


def random_pattern(rng, kind):
    if rng.random() < 0.01:
        return "*"
    if kind == "filesystem":
        segments = some(rng, 3, True)
        if len(segments) > 1 and rng.random() < 0.2:
            segments.insert(1, "**")
        return rng.choice(["/", "/", "/", "**/"]) + "/".join(segments)
    if kind == "network":
        domain = ".".join(some(rng, 2)) + ".test"
        prefix = f"https://{domain}/{'/'.join(some(rng, 2))}"
        return rng.choice([domain, prefix, f"{address(rng)}/{rng.randint(7, 32)}"])
    if kind == "command":
        return " ".join(
            [
                "p" + rng.choice(NAMES[:2]),
                *some(rng, 2)[1:],
                *rng.sample(["-f", "-r", "--all"], rng.randint(0, 2)),
            ]
        )
    if kind == "keyword":
        return "".join(some(rng, 3))
    return ".".join(some(rng, 2 if kind == "table" else 1, True))


def random_policy(rng):
    kind = rng.choice(
        ["filesystem", "filesystem", "network", "table", "database", "tool", "command", "keyword"]
    )
    return {
        "policy_type": kind if kind == "keyword" else f"{kind}_restriction",
        "target": [random_pattern(rng, kind) for _ in range(rng.randint(1, 2))],
        "except": [random_pattern(rng, kind)] * (rng.random() < 0.3),
        "effect": rng.choice(["ask", "deny"]),
        "access": rng.choice(ACCESSES),
        "roles": [rng.choice(GLOBS)] * (rng.random() < 0.2),
        "when": "amount > 5" * (rng.random() < 0.2),
    }


def random_call(rng):
    """A tool, its arguments, their access, and the targets that the format says they have."""
    verb = rng.choice(["read", "write", "drop", "use"])
    tool = f"{rng.choice(NAMES)}_{verb}_{rng.choice(NAMES)}"
    access = {"read": "read", "write": "write", "drop": "delete"}.get(verb)
    kind = rng.choice(["filesystem", "filesystem", "network", "table", "command"])
    if kind == "filesystem":
        access, tool = (access, tool) if verb != "drop" else (None, "b_use")  # Deleting descends.
        text = "/" + "/".join(
            rng.choice([name, name, name, name.upper(), "..", "."]) for name in some(rng, 5)
        )
        key, value = "path", posixpath.normpath(text).lower()
    elif kind == "network":
        host = rng.choice([address(rng), ".".join(some(rng, 3)) + ".test"])
        key, value = "url", f"{host}/{'/'.join(some(rng, 3))}"
        text = f"http://{value}"
    elif kind == "table":
        key, value = "table", (text := ".".join(some(rng, 2)))
    else:
        flags = rng.sample(["-f", "-r", "--all"], rng.randint(0, 3))
        key, value = (
            "command",
            (text := " ".join(["p" + rng.choice(NAMES[:2]), *some(rng, 2), *flags])),
        )
    targets = [("tool", tool), (kind, value)]
    if kind == "table" and "." in value:
        targets.append(("database", value.partition(".")[0]))
    return tool, {key: text, "amount": rng.choice([1, 9, 9, "9"])}, access, targets


def starts_with(pattern, segments):
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(starts_with(pattern[1:], segments[skip:]) for skip in range(len(segments) + 1))
    return (
        bool(segments)
        and fnmatchcase(segments[0], pattern[0])
        and starts_with(pattern[1:], segments[1:])
    )


def host_matches(pattern, value):
    host = value.partition("/")[0]
    if "://" in pattern:
        return (value + "/").startswith(pattern.partition("://")[2] + "/")
    if "/" in pattern:
        return bool(re.fullmatch(r"[\d.]+", host)) and ip_address(host) in ip_network(
            pattern, False
        )
    return ("." + host).endswith("." + pattern)


def matches(kind, pattern, value):
    if pattern == "*":
        return YES
    if kind == "table":
        (*wanted, table), (*given, name) = pattern.split("."), value.split(".")
        if wanted and not given:
            return MAY * fnmatchcase(name, table)
        return YES * (fnmatchcase(name, table) and all(map(fnmatchcase, given, wanted)))
    if kind == "filesystem":
        return YES * starts_with(pattern.strip("/").split("/"), [s for s in value.split("/") if s])
    if kind == "network":
        return YES * host_matches(pattern, value)
    if kind == "command":
        plain = [word for word in pattern.split() if word[0] != "-"]
        return YES * (
            value.split()[: len(plain)] == plain and set(pattern.split()) <= set(value.split())
        )
    return YES * (pattern in value if kind == "keyword" else fnmatchcase(value, pattern))


def reference(policies, role, arguments, access, targets):
    """The effect of each policy that applies."""
    effects = {}
    for number, policy in enumerate(policies):
        kind = policy["policy_type"].removesuffix("_restriction")
        if policy["roles"] and not fnmatchcase(role, policy["roles"][0]):
            continue
        holds = {1: NO, 9: YES, "9": MAY}[arguments["amount"]] if policy["when"] else YES
        if kind in ("tool", "command") or policy["access"] == "read":
            enough = YES
        else:
            enough = (
                YES * (ACCESSES.index(access) >= ACCESSES.index(policy["access"]))
                if access
                else MAY
            )
        grades = [
            min(
                max(matches(kind, pattern, value) for pattern in policy["target"]),
                YES - max((matches(kind, each, value) for each in policy["except"]), default=NO),
            )
            for of, value in targets
            if of == kind or (kind == "keyword" and of not in ("tool", "command"))
        ]
        if grade := min(max(grades, default=NO), holds, enough):
            effects[f"policy {number}"] = policy["effect"] if grade == YES else "ask"
    return effects


@pytest.mark.parametrize("seed", range(120))
def test_the_same_policies_apply(seed, monkeypatch):
    monkeypatch.setattr("guardrails.engine.MAX_REASONS", 10_000)
    rng = random.Random(seed)
    policies = [random_policy(rng) for _ in range(rng.choice([3, 20, 250]))]
    engine = engine_with(*policies)
    for _ in range(40):
        role, (tool, arguments, access, targets) = rng.choice(NAMES), random_call(rng)
        expected = reference(policies, role, arguments, access, targets)
        decision = engine.decide(tool, arguments, role)
        assert {r.policy: r.effect for r in reversed(decision.reasons)} == expected, (
            tool,
            arguments,
        )
        assert decision.verdict == max(expected.values(), default="allow")
