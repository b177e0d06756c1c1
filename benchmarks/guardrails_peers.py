"""Time one decision beside cedarpy, pycasbin and Microsoft's PolicyEvaluator.

    pip install cedarpy==4.12.2 pycasbin==2.8.0 agent-governance-toolkit-core==5.0.0
    python -m benchmarks.guardrails_peers

Every engine gets the same deny rules and the same distinct inputs, of which one in ten is denied,
and must give the same answers. The peers match the text as it stands; they resolve no `..`,
letter case or spelling of an address.
"""

from collections.abc import Callable
from typing import Any

import casbin
import cedarpy
from agent_os.policies import evaluator, schema

from benchmarks.guardrails_workloads import WORKLOADS, Workload, median_microseconds
from guardrails import Engine

Allows = Callable[[str], bool]

CALLS = {10: 4000, 100: 1000, 1000: 200}
# How each peer says "this path and what is beneath it", "this domain's subdomains", "this table".
GLOBS = {"path": "{}/*", "host": "*.{}", "table": "{}"}
CASBIN_MATCHERS = {
    "path": "keyMatch(r.obj, p.obj)",
    "host": "endsWith(r.obj, p.obj)",
    "table": "r.obj == p.obj",
}
CASBIN_MODEL = """
[request_definition]
r = obj
[policy_definition]
p = obj, eft
[policy_effect]
e = !some(where (p.eft == deny))
[matchers]
m = {}
"""


def secondkey(kind: str, workload: Workload, patterns: list[str]) -> Allows:
    decide = Engine.from_nodes(workload.policy(pattern) for pattern in patterns).decide
    tool, key = workload.tool, workload.key
    return lambda value: not decide(tool, {key: value}).reasons


def microsoft(kind: str, workload: Workload, patterns: list[str]) -> Allows:
    def condition(pattern: str) -> dict[str, Any]:
        # `contains` is its quickest operator that is right for these inputs.
        text = {"path": f"{pattern}/", "host": f".{pattern}"}.get(kind)
        return {
            "field": "value",
            "operator": "contains" if text else "eq",
            "value": text or pattern,
        }

    rules = [
        {"name": pattern, "condition": condition(pattern), "action": "deny"} for pattern in patterns
    ]
    document = schema.PolicyDocument(name="benchmark", rules=rules, defaults={"action": "allow"})
    evaluate = evaluator.PolicyEvaluator([document]).evaluate
    return lambda value: evaluate({"value": value}).allowed


def cedar(kind: str, workload: Workload, patterns: list[str]) -> Allows:
    operator = "==" if kind == "table" else "like"
    rules = [
        "forbid(principal, action, resource) when "
        f'{{ context.value {operator} "{GLOBS[kind].format(pattern)}" }};'
        for pattern in patterns
    ]
    policies = cedarpy.PolicySet.from_str(
        "\n".join(["permit(principal, action, resource);", *rules])
    )
    entities = cedarpy.Entities.from_json_str("[]")
    request = {"principal": 'Agent::"a"', "action": 'Action::"call"', "resource": 'Tool::"t"'}
    return lambda value: (
        cedarpy.is_authorized(request | {"context": {"value": value}}, policies, entities).allowed
    )


def pycasbin(kind: str, workload: Workload, patterns: list[str]) -> Allows:
    enforcer = casbin.Enforcer(
        casbin.Enforcer.new_model(text=CASBIN_MODEL.format(CASBIN_MATCHERS[kind]))
    )
    enforcer.add_function("endsWith", str.endswith)
    enforcer.add_policies(
        [[GLOBS[kind].format(pattern).lstrip("*"), "deny"] for pattern in patterns]
    )
    return enforcer.enforce


def main() -> None:
    builders = (secondkey, microsoft, cedar, pycasbin)
    print("| Median µs | Policies |", " | ".join(each.__name__ for each in builders), "| Lead |")
    for kind in GLOBS:
        workload = WORKLOADS[kind]
        for size, calls in CALLS.items():
            patterns = workload.patterns(size)
            values, allowed = workload.inputs(size, calls)
            engines = [build(kind, workload, patterns) for build in builders]
            times = median_microseconds([(allows, values) for allows in engines], allowed)
            cells = " | ".join(f"{each:,.1f}" for each in times)
            print(f"| {kind} | {size:,} | {cells} | {min(times[1:]) / times[0]:.1f}x |", flush=True)


if __name__ == "__main__":
    main()
