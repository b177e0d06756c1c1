"""Secondkey beside ontologiq 0.3.0 and a bare DRF view, with authentication and durable audit.

Usage: python -m benchmarks.gateway [peer] [decisions] [waiting] [effects] [growth]
Needs wrk. With TEST_DATABASE_URL, the store is PostgreSQL. `effects` also uses the broker at
BENCHMARK_BROKER_URL, if that is set.
"""

from tests.support import store  # isort: skip - sets Django up, on a throwaway store

import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.rig import rivals, shop
from benchmarks.rig.load import Target, compare, drive
from governance import release
from governance.models import AuditEvent, Proposal
from tests.support import world
from tests.support.processes import Server, eventually
from tests.support.receiver import Receiver

SECONDS = int(os.environ.get("BENCHMARK_SECONDS", 4))
UNCAPPED = {"SECONDKEY_MAX_OPEN_PROPOSALS": "999999999"}


@contextmanager
def new_home(policies: int = 0) -> Iterator[tuple[Path, str]]:
    """A scratch folder and an agent's token, on a store with the shop loaded."""
    release.forget()
    store.reset()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        world.load(shop.write(folder / "ours"))
        if policies:
            world.load_policies(folder, *shop.policies(policies))
        yield folder, world.add_agent(shop.ROLE).token


def peer() -> None:
    with (
        new_home() as (folder, token),
        Server(env=UNCAPPED) as ours,
        rivals.ontologiq(shop.write(folder / "theirs")) as theirs,
    ):
        for call in shop.CALLS:
            targets = {
                "ontologiq": shop.mcp(*theirs, call),
                "REST": shop.rest(ours.gateway, token, call),
                "MCP": shop.mcp(ours.gateway, token, call),
            }
            report(call, targets)


def decisions() -> None:
    with new_home(10_000) as (folder, token), Server() as ours, rivals.bare_view(folder) as bare:
        urls = {"bare DRF view": bare, "10,000 policies": ours.gateway}
        report("decide", {name: shop.decision(url, token) for name, url in urls.items()})


def report(title: str, targets: dict[str, Target]) -> None:
    figures = compare(targets, SECONDS)
    base = next(iter(figures.values())).per_second
    for name, figure in figures.items():
        print(f"{title:8} {name:16} {figure!s:26} {figure.per_second / base:.2f}x", flush=True)


def waiting() -> None:
    with new_home() as (_, token), Server() as ours:
        target = shop.rest(ours.gateway, token, "get")
        alone = compare({"": target}, SECONDS)[""]
        for order in range(1, 201):
            agent = world.add_agent(shop.ROLE, url=ours.gateway)
            wait = {"proposal_id": refund(agent, order), "wait": 60}
            threading.Thread(target=agent.proposal, kwargs=wait, daemon=True).start()
        beside = compare({"": target}, SECONDS)[""]
        ratio = beside.per_second / alone.per_second
        print(f"get: alone {alone}; beside 200 long polls {beside}; {ratio:.2f}x", flush=True)
        Proposal.objects.update(status="cancelled")
        time.sleep(2)


def refund(agent: world.AgentClient, order: int) -> str:
    return agent.propose("propose_order_refund", order_id=order, amount=75)


def effects() -> None:
    for broker in dict.fromkeys(["", os.environ.get("BENCHMARK_BROKER_URL", "")]):
        with new_home() as (_, token), Receiver() as receiver:
            env = {"WEBHOOK_BASE": receiver.url, "SECONDKEY_BROKER_URL": broker}
            _effects(broker, world.AgentClient(token), receiver, env)


def _effects(
    broker: str, agent: world.AgentClient, receiver: Receiver, env: dict[str, str]
) -> None:
    arrivals: list[float] = []
    receiver.otherwise = lambda _: arrivals.append(time.perf_counter()) or 200
    reviewer, delays = world.add_reviewer(), []
    with Server(env=env) as ours:
        browser = world.ConsoleClient(ours.console, reviewer.username)
        for order in range(1, 41):
            submit = browser.approval(refund(agent, order))
            # Not in step with the worker's polling.
            time.sleep(0.1 + order % 7 / 100)
            started = time.perf_counter()
            submit()
            eventually(lambda order=order: len(arrivals) == order)
            delays.append((arrivals[-1] - started) * 1000)
    backlog = 5000
    for order in range(100, 100 + backlog):
        world.approve(refund(agent, order), reviewer)
    arrivals.clear()
    with Server("--only", "worker", env=env):
        eventually(lambda: time.sleep(0.5) or len(arrivals) >= backlog, 600)
    rate = backlog / (arrivals[-1] - arrivals[0])
    print(
        f"{broker.partition(':')[0] or 'no broker':9} approval to webhook: median "
        f"{statistics.median(delays):.0f} ms; draining {backlog:,}: {rate:,.0f}/s",
        flush=True,
    )


def growth() -> None:
    """The store is grown through the gateway itself, so its rows and indexes are real."""
    with new_home() as (folder, token):
        base = {}
        for scale in (1, 10):
            world.load_policies(folder, *shop.policies(1000 * scale))
            with Server(env=UNCAPPED) as ours:
                targets = {call: shop.rest(ours.gateway, token, call) for call in shop.CALLS}
                targets["decide"] = shop.decision(ours.gateway, token)
                while Proposal.objects.count() < 5000 * scale:
                    drive(targets["propose"], 3)
                while AuditEvent.objects.count() < 20_000 * scale:
                    drive(targets["decide"], 3)
                print(
                    f"{Proposal.objects.count():,} proposals, {AuditEvent.objects.count():,} "
                    f"audit rows, {1000 * scale:,} policies"
                )
                for name, figure in compare(targets, max(1, SECONDS // 2)).items():
                    ratio = figure.per_second / base.setdefault(name, figure.per_second)
                    print(f"  {name:8} {figure!s:26} {ratio:.2f}x")
                print(f"  all processes: {memory_mb(ours.process.pid):,.0f} MB", flush=True)


def memory_mb(pid: int) -> float:
    """Proportional set size of a process and its descendants (Linux)."""
    own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for path in lists for child in path.read_text().split()]
    return int(own) / 1024 + sum(map(memory_mb, children))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (peer, decisions, waiting, effects, growth)}
    store.create()
    try:
        for name in sys.argv[1:] or parts:
            parts[name]()
    finally:
        store.destroy()
