"""Prometheus metrics, on a port of their own: the gateway's is one that agents can reach.

prometheus_client decides at import whether it counts across processes, so `serve` calls
`governance.operations.watching.share_metrics` before anything imports this module.
"""

from collections.abc import Iterator
from wsgiref.simple_server import WSGIServer

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Count, Min
from django.utils import timezone
from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, start_http_server
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from governance.audit import chain
from governance.models import OPEN, AuditEvent, Proposal, Status
from governance.operations import heartbeats

REQUESTS = Histogram(
    "secondkey_request_seconds",
    "Time until the reply begins.",
    ["process", "route", "status"],
    buckets=(0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 15, 60),
)
# Counted as they are sealed, so that each event is counted once, whichever process wrote it.
EVENTS = Counter("secondkey_events", "Audit rows sealed here, by event.", ["event"])


class StoreCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            gauges = list(_read_store())
        except (DatabaseError, InterfaceError):
            gauges = []
        finally:
            connection.close()
        yield Gauge("secondkey_store_up", "Whether the store answered.", bool(gauges))
        yield from gauges


def _read_store() -> Iterator[Metric]:
    statuses = [*OPEN, Status.UNKNOWN]
    rows = Proposal.objects.filter(status__in=statuses).values_list("status").annotate(n=Count("*"))
    counts: dict[str, int] = dict(rows)
    proposals = Gauge("secondkey_proposals", "Proposals not yet finished.", labels=["status"])
    for status in statuses:
        proposals.add_metric([status.value], counts.get(status, 0))
    yield proposals
    yield Gauge("secondkey_workers", "Workers with a recent heartbeat.", heartbeats.alive())

    due = Proposal.objects.filter(due_at__isnull=False).aggregate(at=Min("due_at"))["at"]
    unsealed = AuditEvent.objects.filter(id__gt=chain.head().id).order_by("id")
    for name, text, since in (
        ("effect", "The longest wait of an approved effect.", due),
        ("seal", "The oldest unsealed row's age.", unsealed.values_list("at", flat=True).first()),
    ):
        seconds = (timezone.now() - since).total_seconds() if since else 0
        yield Gauge(f"secondkey_{name}_delay_seconds", text, max(seconds, 0))


def serve(host: str, port: int, *, with_store: bool) -> WSGIServer:
    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    if with_store:
        registry.register(StoreCollector())
    return start_http_server(port, host, registry)[0]
