"""How the console's pages slow down as the store grows.

    python benchmarks/console.py [--proposals N] [--events N] [--postgres URL URL]

Two processes, one with 100 proposals and 100 audit rows and one at full size, serve each page in
turn, so that other load weighs on both. The table has the best time of each. The stores are SQLite
unless --postgres names two empty databases.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from datetime import timedelta
from multiprocessing import get_context
from pathlib import Path
from uuid import UUID

import django

INBOX = "/admin/governance/proposal/"
AUDIT = "/admin/governance/auditevent/"
RUNS = 15
DAYS = 60
LIMIT = 3

rng = random.Random(0)
pages: dict = {}


def grow(proposals: int, events: int) -> None:
    """Copies of one real proposal, half still waiting, and one in five in another queue."""
    from django.db import transaction
    from django.utils import timezone

    from governance import statements
    from governance.audit import hits
    from governance.models import AuditEvent, Proposal, Queue, Route

    proposal, now = Proposal.objects.earliest("id"), timezone.now()
    queues = dict(Queue.objects.values_list("name", "pk"))
    span = timedelta(days=DAYS) if events > 100 else timedelta(hours=1)
    with transaction.atomic():
        for number in range(events):
            at = now - span * (1 - number / events)
            policies = {"policies": [f"Policy {rng.randrange(20)}"]} if number % 7 == 0 else {}
            row = AuditEvent(at=at, event="call.allowed", actor="agent:coder", tool="Bash")
            row.data = {"verdict": "allow", "targets": [f"command make {number}"], **policies}
            if number % (events // proposals) == 0:
                proposal.pk = UUID(int=int(at.timestamp() * 1000) << 80 | rng.getrandbits(80))
                proposal.arguments = {"command": f"cat /etc/app/{number}.conf"}
                proposal.status = rng.choice(["pending_approval"] * 2 + ["redeemed", "rejected"])
                proposal.severity, proposal.created_at = rng.randrange(4), at
                proposal.expires_at = now + timedelta(seconds=rng.randrange(7200, 86400))
                statements.insert(proposal)
                queue = queues["default" if rng.random() < 0.8 else "other"]
                statements.insert(Route(proposal_id=proposal.pk, queue_id=queue))
                row.event, row.proposal_id = "proposal.created", proposal.pk
            statements.insert(row)
    hits.roll_up()


def measure(name: str) -> tuple[float, int]:
    """One request's time in milliseconds, and its number of queries."""
    from django.db import connection

    client, url = pages[name]
    queries = []
    with connection.execute_wrapper(lambda run, *query: queries.append(1) or run(*query)):
        start = time.perf_counter()
        status = client.get(url).status_code
        took = time.perf_counter() - start
    assert status == 200, (url, status)
    return took * 1000, len(queries)


def build(home: str, database_url: str, proposals: int, events: int) -> list[str]:
    os.environ |= {
        "DJANGO_SETTINGS_MODULE": "governance.conf.settings",
        "SECONDKEY_HOME": home,
        "SECONDKEY_DATABASE_URL": database_url,
        "SECONDKEY_SECRET_KEY": os.urandom(32).hex(),
    }
    django.setup()
    from django.db import connection

    pages.update(set_up())
    grow(proposals, events)
    if database_url:
        connection.cursor().execute("ANALYZE")  # As autovacuum soon would.
    return list(pages)


def set_up() -> dict:
    from django.core.management import call_command
    from django.test import Client
    from django.utils import timezone

    from governance.models import AuditEvent, Kind, Proposal, Queue, Route
    from governance.services import agents, guarded, reviewers, setup
    from governance.services.judging import Request

    call_command("migrate", verbosity=0)
    busy, quiet = Client(SERVER_NAME="localhost"), Client(SERVER_NAME="localhost")
    for client, queue in ((busy, "default"), (quiet, "quiet")):
        rights = {"queues": [queue], "groups": [setup.AUDITORS] if client is busy else []}
        client.force_login(reviewers.add(queue, os.urandom(9).hex(), actor="benchmark", **rights))
    Queue.objects.create(name="other")
    coder = agents.authenticate(agents.add("coder", actor="benchmark")[1])
    for name in ("hosts", "group"):
        guarded.decide(
            coder, Request(Kind.GUARDED, coder.agent, "Bash", {"command": f"cat /etc/{name}"})
        )
    first, second = Proposal.objects.order_by("created_at")
    Route.objects.filter(proposal=second).update(queue=Queue.objects.get(name="quiet"))
    entry = AuditEvent.objects.get(proposal_id=first.pk).pk
    yesterday = timezone.localdate() - timedelta(days=1)
    return {
        "Overview": (busy, "/admin/"),
        "Inbox": (busy, INBOX),
        "Inbox, by severity": (busy, f"{INBOX}?severity=1"),
        "Inbox, search that matches": (busy, f"{INBOX}?q=conf"),
        "Inbox, search that does not": (busy, f"{INBOX}?q=absent"),
        "History": (busy, f"{INBOX}?status=all"),
        "History, rejected": (busy, f"{INBOX}?status=rejected"),
        "Proposal": (busy, f"{INBOX}{first.pk}/change/"),
        "Audit log": (busy, AUDIT),
        "Audit log, search that does not match": (busy, f"{AUDIT}?q=absent"),
        "Audit log, by date": (busy, f"{AUDIT}?since={yesterday}"),
        "Audit log, one proposal": (busy, f"{AUDIT}?q={first.pk}"),
        "Audit entry": (busy, f"{AUDIT}{entry}/change/"),
        "Quiet queue: overview": (quiet, "/admin/"),
        "Quiet queue: inbox": (quiet, INBOX),
        "Quiet queue: history": (quiet, f"{INBOX}?status=all"),
        "Quiet queue: proposal": (quiet, f"{INBOX}{second.pk}/change/"),
        "Quiet queue: audit log": (quiet, AUDIT),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--proposals", type=int, default=100_000)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--postgres", nargs=2, metavar="URL", default=["", ""])
    options = parser.parse_args()
    sizes = [(100, 100), (options.proposals, options.events)]
    with ExitStack() as stack:
        stores = [stack.enter_context(ProcessPoolExecutor(1, get_context("spawn"))) for _ in sizes]
        for store, url, size in zip(stores, options.postgres, sizes, strict=True):
            home = stack.enter_context(tempfile.TemporaryDirectory())
            names = store.submit(build, home, url, *size).result()
        print(f"100 of each, against {sizes[1][0]:,} proposals and {sizes[1][1]:,} audit rows\n")
        print("| Page | Small, ms | Large, ms | Ratio | Queries |\n|---|---|---|---|---|")
        ratios = []
        for name in names:
            runs = [[store.submit(measure, name).result() for store in stores] for _ in range(RUNS)]
            (small, few), (large, many) = map(min, zip(*runs, strict=True))
            ratios.append(large / small)
            print(f"| {name} | {small:.1f} | {large:.1f} | {ratios[-1]:.1f} | {few}, {many} |")
    return max(ratios) > LIMIT


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    sys.exit(main())
