"""MySQL and MariaDB, through PyMySQL."""

import re
import socket
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.converters import conversions
from sqlglot import exp

from ontologiq.errors import QueryFailed, WarehouseUnavailable
from ontologiq.kinds import COMPARISONS, kind_of
from ontologiq.values import local_time
from ontologiq.warehouses.base import ColumnType, Statement, Warehouse
from ontologiq.warehouses.portable import (
    ISO_DATE,
    NUMERAL,
    call,
    is_between_moments,
    without_time_difference,
)

_KINDS = {
    getattr(FIELD_TYPE, name): kind
    for kind, names in {
        "integer": "TINY SHORT INT24 LONG LONGLONG YEAR BIT",
        "float": "FLOAT DOUBLE",
        "decimal": "DECIMAL NEWDECIMAL",
        "date": "DATE NEWDATE",
        "timestamp": "TIMESTAMP DATETIME",
        "string": "VARCHAR VAR_STRING STRING ENUM TINY_BLOB BLOB MEDIUM_BLOB LONG_BLOB",
    }.items()
    for name in names.split()
}
# As bytes and durations, these would not compare equal to the value that they came from.
_CONVERSIONS = conversions | {FIELD_TYPE.BIT: int.from_bytes, FIELD_TYPE.TIME: str}
_OFFSET = "[-+][0-9]{2}:[0-9]{2}$"
# Too many connections, shutdown, lock waits, a killed query or connection, and time-outs.
_OUTAGES = {1040, 1053, 1205, 1213, 1317, 1927, 1969, 3024, 4031}
_BYTES = re.compile(r"\w*(binary|blob)")
_CLIENT_ERRORS = range(2000, 3000)


class MySQL(Warehouse):
    dialect = "mysql"
    nulls_first = True
    converts_silently = True
    settings = (
        *("dsn", "host", "port", "unix_socket", "user", "password", "database", "dbname"),
        *("ssl_ca", "ssl_cert", "ssl_key"),
    )
    # Compares text exactly, as the other databases do. Each server has its own name for it.
    collation = "utf8mb4_bin"

    def connect(self, settings: dict[str, str], *, writable: bool) -> Any:
        options: dict[str, Any] = _from_url(settings.pop("dsn", "")) | settings
        if unknown := options.keys() - self.settings:
            raise WarehouseUnavailable(f"The mysql adapter has no setting {min(unknown)!r}.")
        if "dbname" in options:
            options["database"] = options.pop("dbname")
        options["port"] = int(options.get("port") or 3306)
        options["password"] = options.get("password", "").encode()
        if "ssl_ca" in options:
            options.update(ssl_verify_cert=True, ssl_verify_identity=True)
        return pymysql.connect(
            **options,
            charset="utf8mb4",
            conv=_CONVERSIONS,
            autocommit=True,
            connect_timeout=self.project.timeout,
            read_timeout=None if writable else self.project.timeout,
        )

    def begin_session(self, connection: Any, *, writable: bool) -> None:
        mariadb = "mariadb" in connection.get_server_info().lower()
        self.collation = "utf8mb4_nopad_bin" if mariadb else "utf8mb4_0900_bin"
        zone = self._zone
        try:
            self.execute(connection, "SET time_zone = %s", [zone])
        except pymysql.OperationalError as error:
            if self.is_outage(error):
                raise
            advice = "load the server's time zone tables"
            raise WarehouseUnavailable(f"The warehouse does not know {zone}; {advice}.") from None
        if not writable:
            # The server's own mode could change what quotes and backslashes in our SQL mean.
            self.execute(connection, "SET sql_mode = ''")
            limit, unit = ("max_statement_time", 1) if mariadb else ("max_execution_time", 1000)
            self.execute(connection, f"SET {limit} = %s", [round(self.project.timeout * unit)])
            self.execute(connection, "SET SESSION TRANSACTION READ ONLY")

    def column_kind(self, description: Any) -> str:
        return _KINDS.get(description[1], "other")

    def describe(self, query: exp.Select) -> list[ColumnType]:
        # To a cursor, bytes and enums look like any other text.
        table = next(query.args["from_"].find_all(exp.Table)).copy()
        table.set("alias", None)
        listing = Statement(f"SHOW COLUMNS FROM {self.escape(self.render(table))}", ())
        declared = {row[0].lower(): row[1] for row in self.fetch(listing, {})}

        def refine(node: exp.Expr, found: ColumnType) -> ColumnType:
            name = declared.get(node.name.lower(), "") if isinstance(node, exp.Column) else ""
            if _BYTES.match(name):
                return ColumnType("binary")
            return found._replace(is_enum=name.startswith(("enum", "set")))

        return list(map(refine, query.selects, super().describe(query)))

    def is_outage(self, error: Exception) -> bool:
        code = error.args[0] if isinstance(error, pymysql.Error) and error.args else None
        is_closed = isinstance(error, pymysql.InterfaceError)
        return is_closed or code in _OUTAGES or code in _CLIENT_ERRORS

    def interrupt(self, connection: Any) -> None:
        # `read_timeout` bounds each wait, not a reply that drips. PyMySQL has no public way in.
        connection._sock.shutdown(socket.SHUT_RDWR)

    def placeholder(self, position: int) -> str:
        return "%s"

    def escape(self, sql: str) -> str:
        return sql.replace("%", "%%")

    def bind(self, value: Any) -> Any:
        # The driver would drop the offset.
        return local_time(value, self.project.zone) if isinstance(value, datetime) else value

    def number_in(self, text: exp.Expr, *, for_view: bool) -> exp.Expr:
        is_bit = call("HEX", text.copy()).isin("0", "1", "00", "01")  # If its type is not known.
        fits = exp.or_(_matches(text, NUMERAL), is_bit)
        return exp.case().when(fits, exp.cast(text, "decimal(38, 10)"))

    def moment_in(self, text: exp.Expr) -> exp.Expr:
        # MariaDB reads no offset, and drops one without a word.
        text = call("REPLACE", text, exp.Literal.string("Z"), exp.Literal.string("+00:00"))
        offset = exp.Literal.string(_OFFSET)
        clock = call("REGEXP_REPLACE", text.copy(), offset.copy(), exp.Literal.string(""))
        zone = exp.Literal.string(self._zone)
        moved = call("CONVERT_TZ", clock, call("REGEXP_SUBSTR", text.copy(), offset), zone)
        return exp.case().when(_matches(text, _OFFSET), moved).when(_matches(text, ISO_DATE), text)

    def rewrite(self, node: exp.Expr) -> exp.Expr:
        if isinstance(node, exp.Div):  # Otherwise it is rounded to four more places.
            node.set("this", exp.cast(node.this, "double"))
        elif is_between_moments(node) and kind_of(node) == "decimal":
            return call("DATEDIFF", node.this, node.expression)
        elif isinstance(node, exp.Add | exp.Sub) and kind_of(node) == "date":
            days = exp.Interval(this=node.expression, unit=exp.var("DAY"))
            node.set("expression", days)
        elif isinstance(node, exp.Case) and node.this and kind_of(node.this) == "string":
            node.set("this", self.sortable(node.this, "string"))
        elif isinstance(node, exp.Greatest | exp.Least):
            return _skipping_nulls(node)
        elif isinstance(node, exp.JSONExtractScalar):  # MariaDB has no `->>`.
            found = exp.cast(call("JSON_EXTRACT", node.this, node.expression), "text")
            return call("JSON_UNQUOTE", call("NULLIF", found, exp.Literal.string("null")))
        elif isinstance(node, (*COMPARISONS, exp.Like, exp.ILike, exp.Nullif, exp.StrPosition)):
            node = without_time_difference(node)
            self._compare_exactly(node)
        return node

    def render(self, node: exp.Expr, *, pretty: bool = False) -> str:
        if any(map(is_between_moments, node.find_all(exp.Sub))):
            # The server would subtract their digits, and say nothing.
            detail = "a difference of timestamps can only be compared with a duration"
            raise QueryFailed("not supported on mysql", detail)
        return super().render(node, pretty=pretty)

    def sortable(self, node: exp.Expr, kind: str) -> exp.Expr:
        if kind != "string":
            return node
        return self._collate(exp.Cast(this=node, to=exp.DataType.build("text")))

    @property
    def _zone(self) -> str:
        return "+00:00" if self.project.timezone == "UTC" else self.project.timezone

    def _compare_exactly(self, test: exp.Expr) -> None:
        operands = [operand for operand in test.iter_expressions() if not operand.is_star]
        if {kind_of(operand) for operand in operands} - {None} != {"string"}:
            return
        values = [o for o in operands if o.is_string or isinstance(o, exp.Placeholder)]
        for value in values:  # Collating the value and not the column keeps its index in use.
            value.replace(self._collate(value.copy()))
        if not values:
            test.set("this", self.sortable(test.this, "string"))

    def _collate(self, node: exp.Expr) -> exp.Expr:
        return exp.Collate(this=node, expression=exp.var(self.collation))


def _matches(text: exp.Expr, pattern: str) -> exp.Expr:
    return call("REGEXP_INSTR", text.copy(), exp.Literal.string(pattern)) > 0


def _skipping_nulls(choice: exp.Expr) -> exp.Expr:
    """Here one NULL makes the whole of it NULL; elsewhere, it is passed over."""
    operands = list(choice.iter_expressions())
    filled = [call("COALESCE", *(o.copy() for o in (first, *operands))) for first in operands]
    return call(choice.key.upper(), *filled)


def _from_url(dsn: str) -> dict[str, Any]:
    url = urlsplit(dsn)
    if dsn and not url.scheme.startswith(("mysql", "mariadb")):
        raise WarehouseUnavailable("The dsn must be like mysql://user:password@host/database.")
    parts = {"user": url.username, "password": url.password, "host": url.hostname}
    parts |= {"port": str(url.port or ""), "database": url.path.lstrip("/")}
    return {key: unquote(part) for key, part in parts.items() if part} | dict(parse_qsl(url.query))
