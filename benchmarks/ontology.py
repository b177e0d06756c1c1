"""What the ontology costs: beside the bare driver, deep in a large table, and to validate.

Usage: python benchmarks/ontology.py [overhead] [paging] [validate]
`paging` makes and drops a database on the PostgreSQL server that libpq's variables name.
"""

import statistics
import sys
import tempfile
import time
import tracemalloc
import uuid
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from typing import Any

import duckdb
import psycopg

from ontologiq import ActionCall, Caller, Ontology, check_folder, seed

CALLER = Caller(("support",))
ORDER = """
object: {name}
source: {{table: orders{suffix}}}
identity: [order_id]
properties:
  - {{name: total, type: decimal, column: total{suffix}}}
  - {{name: placed_at, type: timestamp, column: placed_at}}
  - {{name: note, type: string, column: note}}
  - {{name: due, type: decimal, sql: "total - coalesce(paid{suffix}, 0)"}}
  - {{name: card, type: string, column: card, sensitive: true}}
state:
  paid: due{margin} <= 0
  late: placed_at{suffix} < now() - 30d
  else: open
relations:
  first: {{type: belongs_to, target: order}}
actions:
  - name: discount
    requires: state != 'paid' and amount{margin} <= due
    params: [{{name: amount, type: decimal, required: true, minimum: 0}}]
    policy: {{roles: [support]}}
    approval: {{required: true, when: amount{margin} > 50}}
    effect: {{type: webhook, url: "https://shop.example.test/orders/{{order_id}}/discount"}}
"""
ROWS = """
CREATE TABLE orders AS SELECT
  CAST(n AS INTEGER) AS order_id, CAST(10 + n % 500 AS DECIMAL(12, 2)) AS total,
  CAST(n % 5 AS DECIMAL(12, 2)) AS paid, 'Order ' || n AS note, 'card ' || n AS card,
  TIMESTAMP '2024-01-01' + n * INTERVAL '1 minute' AS placed_at
FROM generate_series(1, {count}) AS numbers(n);
"""
BY_HAND = """
SELECT order_id, total, placed_at, note, total - coalesce(paid, 0),
  CASE WHEN total - coalesce(paid, 0) <= 0 THEN 'paid'
       WHEN placed_at < now() - INTERVAL 30 DAY THEN 'late' ELSE 'open' END {more}
FROM orders
"""


def write_project(folder: Path, adapter: str, connection: str, sql: str) -> None:
    (folder / "objects").mkdir()
    (folder / "objects/order.yml").write_text(ORDER.format(name="order", suffix="", margin=""))
    (folder / "seed.sql").write_text(sql)
    settings = f"name: shop\nadapter: {adapter}\nconnection: {connection}\nseeds: [seed.sql]\n"
    (folder / "ontologiq.yml").write_text(settings)


def call(ontology: Ontology, tool: str, **arguments: Any) -> Any:
    prepared = ontology.prepare(tool, arguments, CALLER)
    if isinstance(prepared, ActionCall):
        return ontology.assess(prepared)
    return ontology.read(prepared)


def medians(*jobs: Callable[[], Any], rounds: int = 500) -> list[float]:
    """Microseconds for each job. They take turns, so that they share any noise."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) * 1e6 for taken in times]


def overhead(folder: Path) -> None:
    write_project(folder, "duckdb", "{path: shop.duckdb}", ROWS.format(count=100_000))
    project = check_folder(folder)
    seed(project)
    keys = cycle(range(1, 100_000, 97))
    with Ontology(project) as shop, duckdb.connect(folder / "shop.duckdb", read_only=True) as bare:
        bare.execute("SET late_materialization_max_rows = 1001")  # As the ontology does.
        bare.execute("SET threads = 1")
        rows = BY_HAND.format(more="")
        judged = BY_HAND.format(more=", total > paid AND 1 <= total - coalesce(paid, 0)")
        by_key = "WHERE order_id = ? LIMIT 2"

        def list_afresh() -> None:
            call(shop, "list_order", limit=50, filter={"order_id": {"ne": -next(keys)}})

        cases = {
            "get": (
                lambda: call(shop, "get_order", order_id=next(keys)),
                lambda: bare.execute(rows + by_key, [next(keys)]).fetchall(),
            ),
            "list 50, a page seen before": (
                lambda: call(shop, "list_order", limit=50),
                lambda: bare.execute(f"{rows} ORDER BY order_id LIMIT 51").fetchall(),
            ),
            "list 50, a new filter each time": (
                list_afresh,
                lambda: bare.execute(
                    f"{rows} WHERE order_id <> ? OR order_id IS NULL ORDER BY order_id LIMIT 51",
                    [-next(keys)],
                ).fetchall(),
            ),
            "assess": (
                lambda: call(shop, "propose_order_discount", order_id=next(keys), amount=1),
                lambda: bare.execute(judged + by_key, [next(keys)]).fetchall(),
            ),
        }
        print("DuckDB, 100,000 rows: median µs for the ontology, and for the bare driver")
        for name, jobs in cases.items():
            ours, theirs = medians(*jobs)
            print(f"  {name:32} {ours:6.0f} {theirs:6.0f}  {ours / theirs:.2f}x")


def paging(folder: Path) -> None:
    name = f"secondkey_benchmark_{uuid.uuid4().hex}"
    sql = ROWS.format(count=1_000_000) + "CREATE UNIQUE INDEX ON orders (order_id); ANALYZE orders"
    write_project(folder, "postgres", f"{{dbname: {name}}}", sql)
    with psycopg.connect(dbname="postgres", autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            seed(check_folder(folder))
            with Ontology(check_folder(folder)) as shop:
                _page_through(shop)
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def _page_through(shop: Ontology) -> None:
    cursor, seen, peaks = "", 0, []
    while seen < 999_900:
        if seen in (1000, 998_000):
            tracemalloc.start()
        page = call(shop, "list_order", limit=min(1000, 999_900 - seen), cursor=cursor)
        cursor, seen = page["next_cursor"], seen + page["count"]
        if tracemalloc.is_tracing():
            peaks.append(tracemalloc.get_traced_memory()[1] // 1024)
            tracemalloc.stop()
    first, last = medians(
        lambda: call(shop, "list_order"), lambda: call(shop, "list_order", cursor=cursor)
    )
    print("PostgreSQL, 1,000,000 indexed rows")
    print(f"  pages of 100: first {first:.0f} µs, last {last:.0f} µs, {last / first:.2f}x")
    print(f"  peak Python memory for 1,000 rows: {peaks[0]} kB early, {peaks[1]} kB late")


def validate(folder: Path) -> None:
    write_project(folder, "duckdb", "{path: shop.duckdb}", "")
    for index in range(1, 500):
        # No two share an expression, so the parser's cache is of no help.
        text = ORDER.format(name=f"order{index}", suffix=f"_{index}", margin=f" + {index}")
        (folder / f"objects/order{index}.yml").write_text(text)
    start = time.perf_counter()
    tools = Ontology(check_folder(folder)).tools
    print(f"500 objects, {len(tools):,} tools: validated in {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (overhead, paging, validate)}
    for chosen in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            parts[chosen](Path(scratch))
