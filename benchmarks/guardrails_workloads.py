"""Generated policies and calls of each type, and a timer, for the guardrails benchmarks."""

import hashlib
import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from typing import Any

BATCH = 20  # Calls timed together, since reading the processor's clock costs as much as a call.


def word(number: int) -> str:
    """A distinct name for each number, with nothing in common to index by."""
    return "".join(
        chr(97 + byte % 26) for byte in hashlib.blake2s(str(number).encode()).digest()[:10]
    )


@dataclass(frozen=True)
class Workload:
    policy_type: str
    pattern: str  # `{0}` is a word of the policy's own; `{2}` and `{3}` an address made from it.
    tool: str
    key: str
    value: str  # `{1}` is a word of the call's own.

    def patterns(self, size: int) -> list[str]:
        return [self._fill(self.pattern, number, "") for number in range(size)]

    def policy(self, pattern: str) -> dict[str, Any]:
        return {
            "name": pattern,
            "policy_type": self.policy_type,
            "target": pattern,
            "effect": "deny",
        }

    def inputs(self, size: int, count: int) -> tuple[list[str], list[bool]]:
        """Values, and whether each is allowed. One in ten falls under a policy."""
        rng = random.Random(size)
        numbers = [
            rng.randrange(size) if call % 10 == 0 else 200_000 + call for call in range(count)
        ]
        values = [
            self._fill(self.value, number, word(-1 - call)) for call, number in enumerate(numbers)
        ]
        return values, [number >= size for number in numbers]

    @staticmethod
    def _fill(template: str, number: int, own: str) -> str:
        return template.format(
            word(number), own, f"{20 + (number >> 16)}.{number >> 8 & 255}", number & 255
        )


WORKLOADS = {
    "path": Workload(
        "filesystem_restriction", "/srv/{0}", "read_file", "path", "/srv/{0}/docs/{1}.txt"
    ),
    "path glob": Workload(
        "filesystem_restriction", "**/*.{0}", "read_file", "path", "/srv/{1}/a.{0}"
    ),
    "host": Workload("network_restriction", "{0}.example", "ping", "host", "{1}.{0}.example"),
    "address range": Workload(
        "network_restriction", "{2}.{3}.0/24", "fetch", "url", "http://{2}.{3}.7/{1}"
    ),
    "URL prefix": Workload(
        "network_restriction", "https://a.example/{0}", "fetch", "url", "https://a.example/{0}/{1}"
    ),
    "database": Workload("database_restriction", "{0}", "connect", "database", "{0}"),
    "table": Workload("table_restriction", "{0}", "read_table", "table", "{0}"),
    "column": Workload(
        "column_restriction", "{0}.email", "run_sql", "sql", "SELECT email, c_{1} FROM {0}"
    ),
    "command": Workload(
        "command_restriction", "git {0} --force", "Bash", "command", "git {0} --force {1}"
    ),
    "tool": Workload("tool_restriction", "{0}_*", "", "", "{0}_{1}"),
    "keyword": Workload("keyword", "{0}", "read_file", "path", "/srv/{1}/old-{0}.txt"),
    "class": Workload("class_restriction", "urn:c:{0}", "read_table", "table", "{0}"),
}


def median_microseconds(
    runs: list[tuple[Callable[[str], bool], list[str]]], expected: list[bool]
) -> list[float]:
    """Processor time for one call of each run. They take turns, so all meet the same machine."""
    times: list[list[float]] = [[] for _ in runs]
    for start in range(0, len(expected), BATCH):
        for (allows, values), taken in zip(runs, times, strict=True):
            batch = values[start : start + BATCH]
            began = time.process_time_ns()
            answers = [allows(value) for value in batch]
            taken.append((time.process_time_ns() - began) / len(batch) / 1000)
            if answers != expected[start : start + BATCH]:
                raise SystemExit(f"wrong answers from {allows} for {batch}")
    return [median(taken) for taken in times]
