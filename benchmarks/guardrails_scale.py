"""How the engine's cost grows from 100 to 100,000 policies, and how fast it refuses a call.

    python -m benchmarks.guardrails_scale [WORKLOAD...]

Each type of policy is measured in a process of its own, loaded from a YAML file. Memory is that
process's peak resident size, interpreter included. Times are processor time.
"""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.guardrails_workloads import WORKLOADS, Workload, median_microseconds
from guardrails import Engine

SIZES = (100, 100_000)
CALLS = 4000


def load(workload: Workload, size: int) -> tuple[Engine, float]:
    patterns = workload.patterns(size)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "policy.yaml")]
        with files[0].open("w") as file:
            for pattern in patterns:
                file.write(
                    "- " + "  ".join(f'{k}: "{v}"\n' for k, v in workload.policy(pattern).items())
                )
        if workload.policy_type == "class_restriction":
            files.append(Path(folder, "classes.ttl"))
            triples = "".join(f'c:{each[6:]} sk:table "{each[6:]}" .\n' for each in patterns)
            files[1].write_text(f"@prefix c: <urn:c:> . @prefix sk: <urn:secondkey:> .\n{triples}")
        start = time.process_time()
        return Engine.from_files(*files), time.process_time() - start


def allower(engine: Engine, workload: Workload) -> Callable[[str], bool]:
    if not workload.tool:
        return lambda value: not engine.decide(value, {}).reasons
    return lambda value: not engine.decide(workload.tool, {workload.key: value}).reasons


def measure(name: str) -> None:
    workload, runs = WORKLOADS[name], []
    for size in SIZES:
        engine, seconds = load(workload, size)
        values, allowed = workload.inputs(size, CALLS)
        runs.append((allower(engine, workload), values))
    few, many = median_microseconds(runs, allowed)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )
    print(
        f"| {name} | {few:.1f} | {many:.1f} | {many / few:.2f}x | {seconds:.1f} | {megabytes:.0f} |"
    )


def refusals() -> None:
    from tests.guardrails.hostile import PAST_A_LIMIT

    engine, times = Engine.from_nodes([]), {}
    engine.decide("warm", {"command": "ls", "sql": "SELECT 1"})
    for name, arguments in PAST_A_LIMIT.items():
        start = time.process_time()
        if engine.decide("search_files", arguments).verdict != "deny":
            raise SystemExit(f"{name} was not refused")
        times[name] = time.process_time() - start
    slowest = max(times, key=times.__getitem__)
    print(f"{len(times)} calls past a limit refused; slowest: {slowest}, {times[slowest]:.2f} s")


def main(names: list[str]) -> None:
    if len(names) == 1:
        measure(names[0])
        return
    print("| Policies | µs at 100 | µs at 100,000 | Growth | Load, s | Memory, MB |", flush=True)
    for name in names or WORKLOADS:
        subprocess.run([sys.executable, "-m", "benchmarks.guardrails_scale", name], check=True)
    refusals()


if __name__ == "__main__":
    main(sys.argv[1:])
