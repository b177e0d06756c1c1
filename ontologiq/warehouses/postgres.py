"""PostgreSQL, through psycopg."""

import math
import os
import socket
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.types.string import TextLoader
from sqlglot import exp

from ontologiq.kinds import COMPARISONS, kind_of
from ontologiq.warehouses.base import Warehouse
from ontologiq.warehouses.portable import ISO_DATE, NUMERAL, counts_days, weekday_from_one

_KINDS = {
    **dict.fromkeys(("int2", "int4", "int8"), "integer"),
    **dict.fromkeys(("float4", "float8"), "float"),
    **dict.fromkeys(("text", "varchar", "bpchar", "name"), "string"),
    **dict.fromkeys(("timestamp", "timestamptz"), "timestamp"),
    **{"numeric": "decimal", "bool": "boolean", "date": "date", "uuid": "uuid"},
    "bytea": "binary",
}
_CASTS = {"integer": "decimal", "string": "text", "json": "json"}


class _Unpadded(TextLoader):
    """The blanks that fill a CHAR(n) mean nothing to the server, and would spoil a join."""

    def load(self, data: Buffer) -> bytes | str:
        return super().load(bytes(data).rstrip(b" "))


class Postgres(Warehouse):
    dialect = "postgres"

    def connect(self, settings: dict[str, str], *, writable: bool) -> Any:
        options: dict[str, Any] = conninfo_to_dict(settings.pop("dsn", ""), **settings)
        options.setdefault("application_name", "secondkey")
        options.update(connect_timeout=math.ceil(self.project.timeout), client_encoding="utf8")
        connection = psycopg.connect(
            make_conninfo(**options),
            autocommit=True,
            cursor_factory=psycopg.RawCursor,
        )
        for name in ("json", "jsonb"):  # As text, so that numbers in them keep their digits.
            connection.adapters.register_loader(name, TextLoader)
        connection.adapters.register_loader("bpchar", _Unpadded)
        return connection

    def begin_session(self, connection: Any, *, writable: bool) -> None:
        session = {
            "TimeZone": self.project.timezone,
            "DateStyle": "ISO",
            "standard_conforming_strings": "on",
        }
        if not writable:
            session["default_transaction_read_only"] = "on"
            session["statement_timeout"] = f"{self.project.timeout * 1000:.0f}"
        connection.execute(
            "SELECT set_config(name, value, false)"
            " FROM unnest($1::text[], $2::text[]) AS setting(name, value)",
            [list(session), list(session.values())],
        )

    def column_kind(self, description: Any) -> str:
        known = psycopg.postgres.types.get(description.type_code)
        # The registry answers for an array with the type of its items.
        is_scalar = known and known.oid == description.type_code
        return _KINDS.get(known.name, "other") if known and is_scalar else "other"

    def is_outage(self, error: Exception) -> bool:
        too_complex = (getattr(error, "sqlstate", None) or "").startswith("54")
        # A prepared statement outlived a change to its table, and a new connection mends that.
        outdated = "cached plan must not change" in str(error)
        return outdated or (isinstance(error, psycopg.OperationalError) and not too_complex)

    def interrupt(self, connection: Any) -> None:
        # The server enforces the time-out; this is for when the server itself has gone quiet.
        with socket.socket(fileno=os.dup(connection.fileno())) as duplicate:
            duplicate.shutdown(socket.SHUT_RDWR)

    def placeholder(self, position: int) -> str:
        return f"${position}"

    def rewrite(self, node: exp.Expr) -> exp.Expr:
        if not isinstance(node, COMPARISONS):
            # Outside a comparison the server cannot tell the type of text or of NULL.
            for child in list(node.iter_expressions()):
                if isinstance(child, exp.Placeholder):
                    kind = kind_of(child) or "string"
                    child.replace(exp.cast(child, _CASTS.get(kind, kind)))
        if isinstance(node, exp.Round) and node.args.get("decimals"):
            node.set("this", exp.cast(node.this, "decimal"))  # It rounds no floats to places.
        elif isinstance(node, exp.JSONExtract | exp.JSONExtractScalar):
            node.set("this", exp.cast(node.this, "json"))  # These functions take no jsonb.
        elif counts_days(node):
            return exp.paren(exp.cast(node.this, "date") - exp.cast(node.expression, "date"))
        return weekday_from_one(node)

    def number_in(self, text: exp.Expr, *, for_view: bool) -> exp.Expr:
        return _cast_if_like(text, NUMERAL, "decimal")

    def moment_in(self, text: exp.Expr) -> exp.Expr:
        return _cast_if_like(text, ISO_DATE, "timestamptz")

    def sortable(self, node: exp.Expr, kind: str) -> exp.Expr:
        if kind != "string":
            return node
        return exp.Collate(this=node, expression=exp.to_identifier("C", quoted=True))


def _cast_if_like(text: exp.Expr, pattern: str, to: str) -> exp.Expr:
    fits = exp.RegexpLike(this=exp.cast(text, "text"), expression=exp.Literal.string(pattern))
    return exp.case().when(fits, exp.cast(text, to))
