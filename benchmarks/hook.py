"""A whole run of the Claude Code hook, beside `python -c "import requests"`.

Usage: python benchmarks/hook.py [ROUNDS]
It starts a gateway of its own, with the coding-agent pack.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tests.support.processes import Server, secondkey  # noqa: E402

HOOK = [sys.executable, "-P", "-m", "secondkey_client", "hook", "claude-code"]
BASELINE = "import requests"
CALLS = {
    "allowed": ("git status && ls src", ""),
    "denied": ("cat ~/.ssh/id_ed25519", "denied"),
    "held": ("git push --force", "Not run yet"),
}


def timed(command: list[str], given: str, expected: str, env: dict[str, str]) -> float:
    started = time.perf_counter()
    run = subprocess.run(command, input=given, env=env, capture_output=True, text=True, check=True)
    elapsed = time.perf_counter() - started
    assert expected in run.stdout if expected else not run.stdout, run.stdout
    return elapsed


def measure(rounds: int, env: dict[str, str]) -> dict[str, float]:
    runs = {BASELINE: ([sys.executable, "-c", BASELINE], "", "")}
    for name, (line, expected) in CALLS.items():
        event = {"tool_name": "Bash", "tool_input": {"command": line}, "cwd": "/app"}
        runs[f"hook, {name}"] = (HOOK, json.dumps(event | {"tool_use_id": name}), expected)
    # In turns, so that other load falls on each alike.
    times = [[timed(*run, env) for run in runs.values()] for _ in range(rounds)]
    return dict(zip(runs, map(statistics.median, zip(*times, strict=True)), strict=True))


def main(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        env = {"SECONDKEY_HOME": home, "XDG_CACHE_HOME": home}
        secondkey("load", ROOT / "guardrails/packs/coding-agent.yaml", env=env, check=True)
        token = secondkey("agent", "add", "coder", env=env, check=True).stdout.strip()
        with Server("--only", "gateway", env=env) as server:
            env |= {"SECONDKEY_URL": server.gateway, "SECONDKEY_TOKEN": token}
            medians = measure(rounds, os.environ | env)
    print(f"{'Median of ' + str(rounds):<18}{'ms':>7}{'ratio':>7}")
    for name, seconds in medians.items():
        print(f"{name:<18}{seconds * 1000:>7.0f}{seconds / medians[BASELINE]:>7.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 40)
