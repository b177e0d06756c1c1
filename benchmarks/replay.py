"""Replaying many calls, and how the managing pages slow down as the store grows.

    python benchmarks/replay.py [--calls N] [--policies N]

A real worker replays the calls while this process keeps asking for decisions and for the progress
page. SECONDKEY_DATABASE_URL may name an empty PostgreSQL database; otherwise it is SQLite.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

import django

ROOT = Path(__file__).resolve().parents[1]
PAGES = "/admin/governance/"
FEW = 100


def timed(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return (time.perf_counter() - start) * 1000


def add_calls(count: int) -> None:
    """Half shell and half plain paths. The draft changes the verdict of one in ten."""
    from governance.models import Call

    def call(number: int) -> Call:
        path = f"/srv/app{number % 10}/{number}.log"
        shell = "Bash", {"command": f"grep -c error {path} | sort"}
        tool, arguments = shell if number % 20 < 10 else ("read_file", {"path": path})
        return Call(agent_id=1, kind="guarded", tool=tool, arguments=arguments, verdict="allow")

    Call.objects.bulk_create(map(call, range(count)), batch_size=1000)


def add_policies(count: int, home: Path) -> None:
    from governance.services import loading

    policies = [
        {"name": f"Policy {n}", "policy_type": "filesystem_restriction", "target": f"/data/{n}"}
        for n in range(count)
    ]
    (home / "policies.json").write_text(json.dumps(policies))
    loading.load([home / "policies.json"], actor="benchmark")


def page_times(client: Any) -> dict[str, tuple[float, int]]:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from governance.models import PolicyNode

    paths = {
        "policies": "policynode/",
        "policies, searched": "policynode/?q=Policy+1",
        "one policy": f"policynode/{PolicyNode.objects.earliest('pk').pk}/change/",
        "releases": "release/",
        "replay's result": "replay/",
        "agents": "agent/",
        "draft": "draft/",
    }
    jobs = {name: lambda path=path: client.get(PAGES + path) for name, path in paths.items()}
    call = {"tool": "read_file", "arguments": "path = /data/1"}
    jobs["try a call"] = lambda: client.post(f"{PAGES}trial/", call)
    results = {}
    for name, job in jobs.items():
        assert job().status_code == 200
        with CaptureQueriesContext(connection) as queries:
            first = timed(job)
        count = len(queries)
        results[name] = min(first, *(timed(job) for _ in range(1 if first > 500 else 9))), count
    return results


def replay(client: Any, decide: Callable[[], object]) -> None:
    from governance.models.replays import Replay

    jobs = {"an agent's decision": decide, "progress page": lambda: client.get(f"{PAGES}replay/")}
    start = time.perf_counter()
    client.post(f"{PAGES}replay/", {"days": 1})
    during: dict[str, list[float]] = {name: [] for name in jobs}
    steps = set()
    while not (row := Replay.objects.defer("draft").get()).finished_at:
        steps.add(row.done)
        for name, job in jobs.items():
            during[name].append(timed(job))
        time.sleep(0.1)
    assert not row.error, row.error
    took, changed = time.perf_counter() - start, sum(row.changed.values())
    print(f"{row.done:,} calls replayed in {took:.1f} s; {changed:,} would change.")
    print(f"Progress was seen at {len(steps)} points.\n")
    Replay.objects.update(finished_at=None, lease_until="2999-01-01T00:00Z")  # The same page, idle.
    print(f"{'ms':22}{'idle':>8}{'during':>8}{'ratio':>7}{'slowest':>9}")
    for name, job in jobs.items():
        idle = median(time.sleep(0.1) or timed(job) for _ in range(20))
        busy = median(during[name])
        print(f"{name:22}{idle:8.1f}{busy:8.1f}{busy / idle:7.1f}{max(during[name]):9.1f}")
    Replay.objects.update(finished_at=row.finished_at)


def run(home: Path, calls: int, policies: int) -> None:
    from django.core.management import call_command
    from django.test import Client

    from governance.audit import hits
    from governance.models import Kind
    from governance.services import agents, drafting, guarded, replaying, reviewers, setup
    from governance.services.judging import Request

    call_command("migrate", verbosity=0)
    user = reviewers.add(
        "editor", os.urandom(9).hex(), actor="benchmark", queues=[], groups=list(setup.GROUPS)
    )
    agent, token = agents.add("coder", actor="benchmark")
    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    add_policies(FEW, home)
    drafting.import_file("{name: Logs, target: /srv/app3/}", "draft.yaml", actor=user)
    add_calls(FEW)
    replaying.start(actor=user, days=1)
    replaying.run_replays()
    columns = [page_times(client)]

    add_calls(calls - FEW)
    request = Request(Kind.GUARDED, agent, "read_file", {"path": "/tmp/a"})
    command = [sys.executable, ROOT / "manage.py", "serve", "--only", "worker"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as worker:
        try:
            replay(client, lambda: guarded.decide(agents.authenticate(token), request))
        finally:
            worker.terminate()
    hits.roll_up()
    columns.append(page_times(client))
    add_policies(policies, home)
    columns.append(page_times(client))

    headings = [f"{FEW} of each", f"{calls:,} calls", f"and {policies:,} policies"]
    print(f"\n{'ms (ratio) queries':22}" + "".join(f"{heading:>24}" for heading in headings))
    for name, (base, _) in columns[0].items():
        cells = [f"{ms:,.1f} ({ms / base:.1f}x) {n:2}" for ms, n in (c[name] for c in columns)]
        print(f"{name:22}" + "".join(f"{cell:>24}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--policies", type=int, default=100_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"SECONDKEY_HOME": home, "DJANGO_SETTINGS_MODULE": "governance.conf.settings"}
        sys.path[0] = str(ROOT)
        django.setup()
        run(Path(home), options.calls, options.policies)


if __name__ == "__main__":
    main()
