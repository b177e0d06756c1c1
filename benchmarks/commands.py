"""Each command's whole run, beside starting Python and importing Django's ORM.

Usage: python -m benchmarks.commands
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from tests.support.processes import ROOT, Server, secondkey

RUNS = 3
POLICIES = [ROOT / "examples/policies/policy.yaml", ROOT / "examples/policies/taxonomy.ttl"]


def seconds(job: Callable[[], object], runs: int = RUNS) -> float:
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        job()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main(folder: Path) -> None:
    env = {"SECONDKEY_HOME": str(folder / "home"), "SECONDKEY_PASSWORD": "a-long-password"}
    claims, serial = shutil.copytree(ROOT / "examples/claims", folder / "claims"), count()
    floor = seconds(lambda: subprocess.run([sys.executable, "-c", "import django.db.models"]))

    def show(title: str, took: float) -> None:
        print(f"{title:32} {took:5.2f} s {took / floor:5.1f}x", flush=True)

    def command(title: str, *arguments: object, runs: int = RUNS, stdin: str = "") -> None:
        def run() -> None:
            words = [str(word).format(n=next(serial)) for word in arguments]
            secondkey(*words, env=env, input=stdin).check_returncode()

        show(title, seconds(run, runs))

    show("importing Django's ORM", floor)
    call = '{"tool": "Bash", "arguments": {"command": "git -C api push -f"}}'
    command(
        "decide, one shell call",
        "decide",
        "--policy",
        POLICIES[0],
        "--policy",
        POLICIES[1],
        stdin=call,
    )
    command("ontology validate", "ontology", "validate", "--project-dir", claims)
    command("ontology build", "ontology", "build", "--project-dir", claims)
    command("load, making a new home", "load", claims, runs=1)
    command("load", "load", claims, *POLICIES)
    command("agent add", "agent", "add", "agent{n}")
    command("reviewer add", "reviewer", "add", "person{n}")
    command("webhook-secret", "webhook-secret")
    command("audit verify", "audit", "verify")
    command("audit export", "audit", "export")
    server = Server(env=env)
    show("serve, until it answers", seconds(server.start, 1))
    show("serve, stopping", seconds(server.stop, 1))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
