"""The demo's claims system: what a receiver of Secondkey's webhooks should do.

It checks the signature, and records each idempotency key in the same transaction as the change,
so a repeated request changes nothing.
"""

import threading
import time
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import duckdb
from standardwebhooks import Webhook, WebhookVerificationError

from secondkey_common import jsontext

LOCK_WAIT = 8
_CLAIM = "WHERE claim_id = $claim_id"
CHANGES = {
    "claim.pay": [
        f"UPDATE claims SET paid_eur = coalesce(paid_eur, 0) + $amount {_CLAIM}",
        "INSERT INTO payments SELECT lpad((max(payment_ref::INTEGER) + 1)::TEXT, 4, '0'), "
        "$claim_id, $amount, current_date, 'cleared' FROM payments",
    ],
    "claim.accept": [f"UPDATE claims SET decision = 'accepted' {_CLAIM}"],
    "claim.decline": [f"UPDATE claims SET decision = 'declined' {_CLAIM}"],
    "claim.add_note": [f"UPDATE claims SET last_touched_at = current_timestamp {_CLAIM}"],
    "coverage.raise_limit": [
        "UPDATE coverages SET limit_eur = limit_eur + $increase "
        "WHERE policy_no = $policy_no AND cover_code = $cover_code"
    ],
    "payment.recall": [
        "UPDATE claims SET paid_eur = paid_eur - amount_eur FROM payments "
        "WHERE payment_ref = $payment_ref AND payments.claim_id = claims.claim_id",
        "UPDATE payments SET bank_status = 'returned' WHERE payment_ref = $payment_ref",
    ],
    "policy.cancel": [
        "UPDATE policies SET cancelled_on = current_date WHERE policy_no = $policy_no"
    ],
    "policyholder.change_bank_account": [
        "UPDATE policyholders SET iban = $new_iban WHERE holder_id = $holder_id"
    ],
}


class Receiver(ThreadingHTTPServer):
    def __init__(self, database: Path, secret: str) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.database, self.webhook, self.turn = database, Webhook(secret), threading.Lock()

    def receive(self, body: bytes, headers: dict[str, str]) -> HTTPStatus:
        try:
            self.webhook.verify(body, headers)
        except (WebhookVerificationError, ValueError):
            return HTTPStatus.UNAUTHORIZED
        payload = jsontext.loads(body)
        statements = CHANGES.get("{object}.{action}".format(**payload["ontologiq"]))
        if statements is None:
            return HTTPStatus.NOT_FOUND
        with self.turn:
            if (database := self._open()) is None:
                return HTTPStatus.SERVICE_UNAVAILABLE
            with database:
                # webhook-id equals Idempotency-Key, and is the one that the signature covers.
                values = payload["identity"] | payload["params"]
                return _apply_once(database, headers["webhook-id"], statements, values)

    def _open(self) -> duckdb.DuckDBPyConnection | None:
        """A reader keeps the file locked for a moment after its last query."""
        deadline = time.monotonic() + LOCK_WAIT
        while time.monotonic() < deadline:
            with suppress(duckdb.IOException, duckdb.ConnectionException):
                return duckdb.connect(self.database)
            time.sleep(0.01)
        return None


def _apply_once(
    database: duckdb.DuckDBPyConnection, key: str, statements: list[str], values: dict[str, Any]
) -> HTTPStatus:
    database.execute("CREATE TABLE IF NOT EXISTS applied_keys (key TEXT PRIMARY KEY)")
    database.begin()
    try:
        if database.execute("INSERT OR IGNORE INTO applied_keys VALUES (?)", [key]).fetchone() == (
            1,
        ):
            for sql in statements:
                database.execute(sql, {k: v for k, v in values.items() if f"${k}" in sql})
    except (duckdb.DataError, duckdb.ProgrammingError):
        database.rollback()
        return HTTPStatus.UNPROCESSABLE_ENTITY
    database.commit()
    return HTTPStatus.OK


class _Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.send_response(self.server.receive(body, headers))
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        print(f"The claims system received POST {self.path} and answered {int(code)}.", flush=True)
