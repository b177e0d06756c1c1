"""The worked example in examples/policies, and the further cases beside this file."""

import json
from functools import cache
from pathlib import Path

from guardrails import Engine

EXAMPLES = Path(__file__).parents[2] / "examples" / "policies"
CASES = Path(__file__).parent / "cases"
FILES = (EXAMPLES / "policy.yaml", EXAMPLES / "taxonomy.ttl")
VERDICTS = {"allow": {"allow"}, "ask": {"ask"}, "deny": {"deny"}, "stop": {"ask", "deny"}}


@cache
def example_engine():
    return Engine.from_files(*FILES)


def engine_with(*policies, **sections):
    named = [{"name": f"policy {number}"} | policy for number, policy in enumerate(policies)]
    return Engine.from_document({"policies": named, **sections})


def example_cases(file=EXAMPLES / "cases.jsonl"):
    return [json.loads(line) for line in file.read_bytes().splitlines()]


def further_cases():
    """Each line is a verdict and a call, in which `⏎` is a newline. See each file's head."""
    for file in sorted(CASES.glob("*.txt")):
        for number, line in enumerate(file.read_text(encoding="utf-8").splitlines(), 1):
            if line and not line.startswith("#"):
                head, text = line.replace("⏎", "\n").split(maxsplit=1)
                expect, _, option = head.partition("@")
                yield {"id": f"{file.name}:{number}", "expect": expect} | _call(
                    file.stem, text, option
                )


def _call(kind, text, option):
    if kind == "sql":
        return {"tool": "run_sql", "arguments": {"sql": text}, "dialect": option or None}
    cwd = None if option == "none" else option or "/home/dev/shop"
    if kind == "shell":
        return {"tool": "Bash", "arguments": {"command": text}, "cwd": cwd}
    tool, arguments = text.split(maxsplit=1)
    return {"tool": tool, "arguments": json.loads(arguments), "cwd": cwd}


def all_cases():
    return [*example_cases(), *further_cases(), *example_cases(CASES / "from-the-rules.jsonl")]


def decide(engine, case):
    return engine.decide(
        *(case.get(key) for key in ("tool", "arguments", "role", "cwd", "dialect"))
    )
