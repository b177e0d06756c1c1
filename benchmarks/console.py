"""How the console's pages slow down as the store grows.

    python benchmarks/console.py [--proposals N] [--events N]

Each page is timed on a store of 100 proposals and 100 audit rows, then on the same store grown to
full size. SECONDKEY_DATABASE_URL may name an empty PostgreSQL database; otherwise it is SQLite.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from uuid import UUID

import django

INBOX = "/admin/governance/proposal/"
AUDIT = "/admin/governance/auditevent/"
RUNS = 15
DAYS = 60
LIMIT = 3

rng = random.Random(0)


def grow(proposals: int, events: int, recent: bool) -> None:
    """Copies of one real proposal, half still waiting, and one in five in another queue."""
    from django.db import transaction
    from django.utils import timezone

    from governance import store
    from governance.audit import hits
    from governance.models import AuditEvent, Proposal, Queue, Route

    proposal, now = Proposal.objects.earliest("id"), timezone.now()
    queues = dict(Queue.objects.values_list("name", "pk"))
    span = timedelta(hours=1) if recent else timedelta(days=DAYS)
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
                store.insert(proposal)
                queue = queues["default" if rng.random() < 0.8 else "other"]
                store.insert(Route(proposal_id=proposal.pk, queue_id=queue))
                row.event, row.proposal_id = "proposal.created", proposal.pk
            store.insert(row)
    hits.roll_up()


def measure(pages: dict) -> dict[str, tuple[float, int]]:
    """Each page's best time in milliseconds, which other load disturbs least, and its queries."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # As autovacuum soon would.
    results = {}
    for name, (client, url) in pages.items():
        times = []
        for _ in range(RUNS):
            start = time.perf_counter()
            status = client.get(url).status_code
            times.append(time.perf_counter() - start)
            assert status == 200, (url, status)
        with CaptureQueriesContext(connection) as queries:
            client.get(url)
        results[name] = (min(times) * 1000, len(queries))
    return results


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
    options = parser.parse_args()
    django.setup()
    pages = set_up()
    grow(100, 100, recent=True)
    small = measure(pages)
    grow(options.proposals, options.events, recent=False)
    large = measure(pages)

    print(
        f"100 of each, against {options.proposals:,} proposals and {options.events:,} audit rows\n"
    )
    print("| Page | Small, ms | Large, ms | Ratio | Queries |\n|---|---|---|---|---|")
    for name, (before, few) in small.items():
        after, many = large[name]
        print(f"| {name} | {before:.1f} | {after:.1f} | {after / before:.1f} | {few}, {many} |")
    return any(large[name][0] > LIMIT * small[name][0] for name in pages)


if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"SECONDKEY_HOME": home, "DJANGO_SETTINGS_MODULE": "governance.conf.settings"}
        sys.exit(main())
