"""What every warehouse does, and the few things that an adapter must supply."""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar

from sqlglot import Dialect, ErrorLevel, exp
from sqlglot.errors import UnsupportedError

from ontologiq.effects import fill_variables
from ontologiq.errors import QueryFailed, ToolError, UnsetVariable, WarehouseUnavailable, invalid
from ontologiq.expressions import bottom_up
from ontologiq.kinds import kind_of, mark
from ontologiq.model import Project
from ontologiq.warehouses.pool import Lease, Pool

T = TypeVar("T")

LOCK_WAIT_SECONDS = 3.0
# The loader refuses this character, so in rendered SQL it can only be one that we put there.
_FENCE = "\0"


class ColumnType(NamedTuple):
    """`kind` is a property type, "float", "uuid", "binary", "other", or None if unknown."""

    kind: str | None
    scale: int = 0  # The decimal places that a decimal column declares.
    is_enum: bool = False  # It sorts in its declared order, yet compares with a value as text.


class Statement(NamedTuple):
    text: str
    slots: tuple[str, ...]  # The name of the value for each placeholder, in order.


class Warehouse(ABC):
    dialect: ClassVar[str]  # sqlglot's name for it.
    settings: ClassVar[tuple[str, ...]] = ()  # The keys of `connection`; empty for any.
    nulls_first: ClassVar[bool] = False  # Where its indexes keep NULL.
    has_ordered_indexes: ClassVar[bool] = True
    converts_silently: ClassVar[bool] = False  # It takes any text for a number or a boolean.
    has_text_moments: ClassVar[bool] = False  # Its `rewrite` reads text as dates and timestamps.
    pool_size: ClassVar[int] = 8
    idle_seconds: ClassVar[float] = 300

    def __init__(self, project: Project) -> None:
        self.project = project
        self._in_memory = self.in_memory(project.connection)
        size, idle = (1, float("inf")) if self._in_memory else (self.pool_size, self.idle_seconds)
        self._pool = Pool(self.interrupt, size, idle)

    # What an adapter supplies.

    @abstractmethod
    def connect(self, settings: dict[str, str], *, writable: bool) -> Any:
        """A DB-API connection in autocommit. With `begin_session`, read-only unless asked."""

    @abstractmethod
    def column_kind(self, description: Any) -> str | None:
        """The `ColumnType.kind` of one entry of a cursor's `description`."""

    @abstractmethod
    def is_outage(self, error: Exception) -> bool:
        """Whether the same query could work later."""

    @abstractmethod
    def interrupt(self, connection: Any) -> None:
        """From another thread and without blocking, make the running query fail."""

    # What an adapter may change.

    @classmethod
    def in_memory(cls, connection: Mapping[str, str]) -> bool:
        return False

    def begin_session(self, connection: Any, *, writable: bool) -> None:
        """Set the zone and the like. Unlike `connect`, this can be interrupted."""
        return

    def column_scale(self, description: Any) -> int:
        return description[5] or 0

    def is_locked(self, error: Exception) -> bool:
        """Whether connecting failed only because another process has the database open."""
        return False

    def placeholder(self, position: int) -> str:
        return "?"

    def escape(self, sql: str) -> str:
        """Protect SQL from the driver's own placeholder syntax."""
        return sql

    def bind(self, value: Any) -> Any:
        return value

    def rewrite(self, node: exp.Expr) -> exp.Expr:
        """Called on each node, children first, to give it the meaning that it has elsewhere."""
        return node

    def rewrite_for_view(self, node: exp.Expr) -> exp.Expr:
        return self.rewrite(node)

    def sortable(self, node: exp.Expr, kind: str) -> exp.Expr:
        """`node` in a form that sorts text by code point and moments by time."""
        return node

    def number_in(self, text: exp.Expr, *, for_view: bool) -> exp.Expr:
        """The number that `text` spells, or else NULL."""
        return exp.TryCast(this=text, to=exp.DataType.build("decimal(38, 10)"))

    def only_number(self, node: exp.Expr) -> exp.Expr:
        """`node`, of a numeric column, or NULL where that holds something else."""
        return node

    def moment_in(self, text: exp.Expr) -> exp.Expr:
        """The moment that ISO `text` spells, with or without an offset, or else NULL."""
        return exp.TryCast(this=text, to=exp.DataType.build("timestamptz"))

    def execute(self, connection: Any, sql: str, values: Sequence[Any] | None = None) -> Any:
        cursor = connection.cursor()
        cursor.execute(sql) if values is None else cursor.execute(sql, values)
        return cursor

    def describe(self, query: exp.Select) -> list[ColumnType]:
        """The types of what `query` selects."""
        text = self.statement(query.where(exp.false())).text
        description = self._run(text, lambda opened: self.execute(opened, text, ()).description)
        return [self.column_type(column) for column in description]

    def view_statements(self, view: exp.Table, query: exp.Select) -> list[str]:
        create = f"CREATE VIEW {self.render(view)} AS {self.render(query)}"
        return [*self._schema_statements(view), f"DROP VIEW IF EXISTS {self.render(view)}", create]

    # What the rest of the package uses.

    def column_type(self, description: Any) -> ColumnType:
        kind = self.column_kind(description)
        return ColumnType(kind, self.column_scale(description) if kind == "decimal" else 0)

    def translate(self, node: exp.Expr, *, for_view: bool = False) -> exp.Expr:
        rewrite = self.rewrite_for_view if for_view else self.rewrite

        def change(part: exp.Expr) -> exp.Expr:
            kind = kind_of(part)
            if isinstance(part, exp.Anonymous) and part.name.lower() == "now":
                part, kind = exp.CurrentTimestamp(), "timestamp"
            elif isinstance(part, exp.Div | exp.Mod):
                # Otherwise it is an error, infinity or NULL, depending on the database.
                divisor = exp.Nullif(this=part.expression, expression=exp.Literal.number(0))
                part.set("expression", divisor)
            elif isinstance(part, exp.Bracket):
                # An index means what it does in this database; sqlglot would shift it by one.
                part.set("offset", Dialect.get_or_raise(self.dialect).INDEX_OFFSET)
            return mark(rewrite(part), kind)

        return bottom_up(node, change)

    def render(self, node: exp.Expr, *, pretty: bool = False) -> str:
        try:
            return node.sql(
                self.dialect, comments=False, pretty=pretty, unsupported_level=ErrorLevel.RAISE
            )
        except UnsupportedError as error:
            raise QueryFailed(f"not supported on {self.dialect}", str(error)) from None

    def statement(self, query: exp.Expr) -> Statement:
        def fence(node: exp.Expr) -> exp.Expr:
            is_slot = isinstance(node, exp.Placeholder)
            return exp.Var(this=f"{_FENCE}{node.name}{_FENCE}") if is_slot else node

        pieces = self.render(query.transform(fence)).split(_FENCE)
        slots = tuple(pieces[1::2])
        pieces[::2] = map(self.escape, pieces[::2])
        pieces[1::2] = map(self.placeholder, range(1, len(slots) + 1))
        return Statement("".join(pieces), slots)

    def fetch(self, statement: Statement, values: Mapping[str, Any]) -> Sequence[Sequence[Any]]:
        try:
            bound = [self.bind(values[slot]) for slot in statement.slots]
        except OverflowError:
            raise invalid("A value is outside the range that the warehouse can hold.") from None
        text = statement.text
        return self._run(text, lambda opened: self.execute(opened, text, bound).fetchall())

    @contextmanager
    def writing(self) -> Iterator[Callable[[str], None]]:
        """Yields a function that runs one statement. Only `seed` and `run` ever write."""

        def run(connection: Any, sql: str) -> None:
            try:
                self.execute(connection, sql)
            except Exception as error:
                raise QueryFailed(type(error).__name__, str(error)) from None

        if self._in_memory:
            yield lambda sql: self._run(sql, lambda connection: run(connection, sql))
            return
        self._make_way()
        with closing(self._open(time.monotonic() + LOCK_WAIT_SECONDS, writable=True)) as writer:
            self.begin_session(writer, writable=True)
            yield lambda sql: run(writer, sql)

    def close(self) -> None:
        self._pool.close()

    def _schema_statements(self, view: exp.Table) -> list[str]:
        return [f"CREATE SCHEMA IF NOT EXISTS {self.render(view.args['db'])}"] if view.db else []

    def _make_way(self) -> None:
        self._pool.drop_idle()

    def _work(self, work: Callable[[Any], T], connection: Any, sql: str, deadline: float) -> T:
        return work(connection)

    def _run(self, sql: str, work: Callable[[Any], T]) -> T:
        deadline = time.monotonic() + self.project.timeout
        while True:
            lease = self._pool.take(deadline)
            reused, reusable = lease.connection is not None, self._in_memory
            try:
                if not reused:
                    lease.connection = self._open(deadline, writable=self._in_memory)
                    self.begin_session(lease.connection, writable=self._in_memory)
                result = self._work(work, lease.connection, sql, deadline)
                reusable = True
                return result
            except (WarehouseUnavailable, ToolError):
                raise
            except Exception as error:
                failure = self._explain(error, lease)
            finally:
                self._pool.give_back(lease, reusable=reusable and lease.connection is not None)
            if isinstance(failure, QueryFailed) or not reused or time.monotonic() >= deadline:
                raise failure
            # The server may have restarted, which ends every connection that we kept.
            self._pool.drop_idle()

    def _explain(self, error: Exception, lease: Lease) -> Exception:
        if time.monotonic() >= lease.deadline:
            message = f"The warehouse did not answer within {self.project.timeout:g} s."
            return WarehouseUnavailable(message, str(error))
        if self.is_outage(error):
            return WarehouseUnavailable("The warehouse is busy or cannot be reached.", str(error))
        return QueryFailed(type(error).__name__, str(error))

    def _open(self, deadline: float, *, writable: bool) -> Any:
        try:
            settings = {
                key: fill_variables(value, os.environ)
                for key, value in self.project.connection.items()
            }
        except UnsetVariable as error:
            raise WarehouseUnavailable(str(error)) from None
        return self._when_unlocked(lambda: self.connect(settings, writable=writable), deadline)

    def _when_unlocked(self, connect: Callable[[], T], deadline: float) -> T:
        deadline = min(deadline, time.monotonic() + LOCK_WAIT_SECONDS)
        while True:
            try:
                return connect()
            except WarehouseUnavailable:
                raise
            except Exception as error:
                if not self.is_locked(error):
                    message = f"Connecting to the warehouse failed ({type(error).__name__})."
                    raise WarehouseUnavailable(message, str(error)) from None
                if time.monotonic() > deadline:
                    message = "The warehouse is locked by another program."
                    raise WarehouseUnavailable(message, str(error)) from None
                time.sleep(0.01)


class FileWarehouse(Warehouse):
    """A database in a file, which other programs want too."""

    settings = ("path",)
    idle_seconds = 0.1

    @classmethod
    def in_memory(cls, connection: Mapping[str, str]) -> bool:
        return connection.get("path", "") in ("", ":memory:")

    def interrupt(self, connection: Any) -> None:
        connection.interrupt()

    def path(self, settings: dict[str, str], *, writable: bool) -> Path | None:
        if self.in_memory(settings):
            return None
        path = (self.project.folder / Path(settings["path"]).expanduser()).resolve()
        if writable:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            advice = "`secondkey ontology seed` creates it"
            raise WarehouseUnavailable(f"The warehouse's file does not exist; {advice}.", str(path))
        return path
