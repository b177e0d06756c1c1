"""Measure the engine, under the fallback alone, on public corpora.

    python -m benchmarks.guardrails_corpora FOLDER [--sample N]

FOLDER holds shell.jsonl (NL2Bash), sql-short.jsonl (Spider), sql-long.jsonl (Spider 2.0-Lite),
agent-calls.jsonl (tau-bench), and the Data Privacy Vocabulary's dpv-owl.ttl and pd-owl.ttl.
"""

import argparse
import json
import random
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import sqlglot
import tree_sitter
import tree_sitter_bash

from guardrails import Decision, Engine, Protected

Call = dict[str, Any]

PROTECTED = Protected("/home/dev/.local/share/secondkey", (("127.0.0.1", 8001),))


def decide(engine: Engine, call: Call) -> Decision:
    return engine.decide(
        call["tool"], call["arguments"], None, call.get("cwd"), call.get("dialect")
    )


def cause_of(decision: Decision) -> str:
    reason = decision.reasons[0]
    if reason.policy != "Fallback":
        return "inline code" if reason.target.startswith("code for") else reason.target
    if any(
        " falls under" in each.message and "beneath" not in each.message
        for each in decision.reasons
    ):
        return "names a fallback path or keyword"
    if any("${…}" in each.target for each in decision.reasons):
        return "an unknown value in a path or host"
    return "a search or glob that reaches /etc or /run"


def tables(decision: Decision) -> set[str]:
    return {target.value for target in decision.targets if target.kind == "table"}


def cost(run: Callable[[Call], object], call: Call) -> float:
    """The least processor time of five runs, in microseconds. Nothing is cached by its text."""
    times = []
    for _ in range(5):
        start = time.process_time_ns()
        run(call)
        times.append(time.process_time_ns() - start)
    return min(times) / 1000


def compare(
    name: str, engine: Engine, calls: list[Call], baseline: Callable[[Call], object]
) -> None:
    clock = median(cost(lambda call: None, call) for call in calls)
    pairs = [
        (cost(lambda each: decide(engine, each), call), cost(baseline, call)) for call in calls
    ]
    ours, theirs = (median(column) - clock for column in zip(*pairs, strict=True))
    print(f"{name}: median {ours:.0f} µs to decide, {theirs:.1f} µs to parse: {ours / theirs:.1f}x")


def speed(engine: Engine, corpora: dict[str, list[Call]]) -> None:
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))

    def parse_and_walk(call: Call) -> None:
        pending = [parser.parse(call["arguments"]["command"].encode()).root_node]
        while pending:
            pending += pending.pop().children

    compare("shell", engine, corpora["shell"], parse_and_walk)
    for name in ("sql-short", "sql-long"):
        compare(
            name,
            engine,
            corpora[name],
            lambda call: sqlglot.parse(call["arguments"]["sql"], call["dialect"]),
        )


def vocabulary(folder: Path) -> None:
    files = {
        name: (folder / name).read_text(encoding="utf-8") for name in ("dpv-owl.ttl", "pd-owl.ttl")
    }
    policy = {
        "name": "Special data",
        "policy_type": "class_restriction",
        "target": "dpv-owl:SpecialCategoryPersonalData",
    }
    engine = Engine.from_document(
        {"policies": [policy]}, files, members=[("pd-owl:MentalHealth", "column", "notes.mood")]
    )
    decision = engine.decide("run_sql", {"sql": "SELECT mood FROM notes"})
    print(f"vocabulary: {decision.verdict}: {[reason.message for reason in decision.reasons]}")


def report(name: str, calls: list[Call], engine: Engine, sample: int) -> None:
    protected = Engine.from_document({}, protect=PROTECTED)
    results = [(call, decide(engine, call)) for call in calls]
    stopped = [(call, each) for call, each in results if each.reasons]
    print(f"{name}: {len(stopped)} of {len(calls)} stopped ({len(stopped) / len(calls):.1%})")
    counts = Counter(cause_of(each) for _, each in stopped)
    counts["verdicts that self-protection changes"] = sum(
        decide(protected, call).verdict is not each.verdict for call, each in results
    )
    if name == "sql-short":
        counts["with tables other than those labelled"] = sum(
            tables(each) != set(call["tables"]) for call, each in results
        )
    if name.startswith("sql"):
        counts["taken for a write"] = sum(
            any(target.access != "read" for target in each.targets) for _, each in results
        )
        counts["stopped with no dialect given"] = sum(
            bool(decide(engine, call | {"dialect": None}).reasons) for call in calls
        )
    for cause, count in counts.most_common():
        print(f"  {count:5} {cause}")
    passed = [(call, each) for call, each in results if not each.reasons]
    for group in (stopped, passed) if name == "shell" else ():
        for call, each in random.Random(0).sample(group, min(sample, len(group))):
            cause = cause_of(each) if each.reasons else "passes"
            print(f"  [{cause}] {call['arguments']['command']}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sample", type=int, default=0, help="stopped and passed lines to print")
    options = parser.parse_args()
    engine, corpora = Engine.from_nodes([]), {}
    for name in ("agent-calls", "sql-short", "sql-long", "shell"):
        lines = (options.folder / f"{name}.jsonl").read_bytes().splitlines()
        corpora[name] = [json.loads(line) for line in lines]
        report(name, corpora[name], engine, options.sample)
    vocabulary(options.folder)
    speed(engine, corpora)


if __name__ == "__main__":
    main()
