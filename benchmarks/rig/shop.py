"""One project that both Secondkey and ontologiq open: 100,000 orders in DuckDB."""

from pathlib import Path
from typing import Any

import ontologiq
from benchmarks.rig.load import ORDERS, Target

ROLE = "support"
_ORDER = """
object: order
source: {table: orders}
identity: [order_id]
properties:
  - {name: total, type: decimal, column: total}
  - {name: placed_at, type: timestamp, column: placed_at}
  - {name: note, type: string, column: note}
  - {name: due, type: decimal, sql: "(total - paid)"}
  - {name: card, type: string, column: card, sensitive: true}
state:
  paid: due <= 0
  late: placed_at < now() - 30d
  else: open
actions:
  - name: refund
    requires: state != 'paid'
    params:
      - {name: amount, type: decimal, required: true}
      - {name: memo, type: string}
    policy: {roles: [support]}
    approval: {required: true, when: amount > 50}
    effect: {type: webhook, url: "{{ env.WEBHOOK_BASE }}/orders/{order_id}/refund"}
"""
_ROWS = f"""
CREATE TABLE orders AS SELECT
  n::INTEGER AS order_id, (10 + n % 500)::DECIMAL(12, 2) AS total, (n % 5)::DECIMAL(12, 2) AS paid,
  'Order ' || n AS note, 'card ' || n AS card,
  TIMESTAMP '2024-01-01' + n * INTERVAL '1 minute' AS placed_at
FROM generate_series(1, {ORDERS}) AS numbers(n);
"""
# Name -> tool, arguments, and text that a right reply holds.
CALLS: dict[str, tuple[str, dict[str, Any], str]] = {
    "get": ("get_order", {"order_id": "$ORDER"}, "Order "),
    "list": ("list_order", {"limit": 50}, "Order 50"),
    "propose": (
        "propose_order_refund",
        {"order_id": "$ORDER", "amount": 75, "memo": "$SERIAL"},
        "pending_approval",
    ),
}
_PROTOCOL = "2026-07-28"


def write(folder: Path) -> Path:
    (folder / "objects").mkdir(parents=True)
    (folder / "objects/order.yml").write_text(_ORDER)
    (folder / "seed.sql").write_text(_ROWS)
    (folder / "ontologiq.yml").write_text(
        "name: shop\nadapter: duckdb\nconnection: {path: shop.duckdb}\nseeds: [seed.sql]\n"
    )
    ontologiq.seed(ontologiq.check_folder(folder))
    return folder


def policies(count: int) -> list[dict[str, str]]:
    kinds = [
        ("filesystem_restriction", "/srv/team{}/private"),
        ("network_restriction", "host{}.example.test"),
        ("table_restriction", "table_{}"),
    ]
    return [
        {"name": f"P{n}", "policy_type": kinds[n % 3][0], "target": kinds[n % 3][1].format(n)}
        for n in range(count)
    ]


def rest(gateway: str, token: str, call: str) -> Target:
    tool, arguments, expect = CALLS[call]
    return Target(f"{gateway}/api/v1/tools/{tool}", arguments, _bearer(token), expect)


def decision(gateway: str, token: str) -> Target:
    call = {"tool": "read_file", "arguments": {"path": "/srv/team$ORDER/docs/$SERIAL.md"}}
    return Target(f"{gateway}/api/v1/decisions", call, _bearer(token), "allow")


def mcp(server: str, token: str, call: str) -> Target:
    tool, arguments, expect = CALLS[call]
    meta = {
        "io.modelcontextprotocol/protocolVersion": _PROTOCOL,
        "io.modelcontextprotocol/clientCapabilities": {},
    }
    params = {"name": tool, "arguments": arguments, "_meta": meta}
    headers = _bearer(token) | {
        "Accept": "application/json, text/event-stream",
        "MCP-Protocol-Version": _PROTOCOL,
        "Mcp-Method": "tools/call",
        "Mcp-Name": tool,
    }
    message = {"jsonrpc": "2.0", "id": "$SERIAL", "method": "tools/call", "params": params}
    return Target(f"{server}/mcp", message, headers, expect)


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}
