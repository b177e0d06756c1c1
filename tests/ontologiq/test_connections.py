"""Connections: read-only, reused, bounded in time, and back after an outage."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from multiprocessing import get_context
from subprocess import PIPE

import pytest

from ontologiq import Ontology, ToolError, WarehouseUnavailable, check_folder
from ontologiq.warehouses import Statement, base
from ontologiq.warehouses.duckdb_file import PAUSE_SECONDS, wait_before
from tests.ontologiq.projects import (
    action,
    call,
    column,
    load,
    serving,
    sources,
    spy,
    thing,
    variant,
    write,
)
from tests.ontologiq.warehouses import ADAPTERS

TABLE = "CREATE TABLE things (id INTEGER); INSERT INTO things VALUES " + ", ".join(
    f"({number})" for number in range(300)
)
ENDLESS = """slow integer = 0 + (
    select count(*) from things a, things b, things c, things d, things e
    where a.id + b.id + c.id + d.id + e.id = 7
)"""


class Proxy:
    """Stands between the ontology and a server, to cut or stall what passes."""

    def __init__(self, host, port):
        self.server = (host, int(port))
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.sockets = []
        self.mode = "pass"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                if self.mode == "down":
                    client.close()
                    continue
                server = socket.create_connection(self.server)
                self.sockets += [client, server]
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=self.relay, args=ends, daemon=True).start()

    def relay(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                if self.mode == "pass":
                    sink.sendall(data)

    def cut(self, *more):
        for each in [*self.sockets, *more]:
            with suppress(OSError), each:
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut(self.listener)


@pytest.fixture(scope="module", params=ADAPTERS)
def things(request, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("things"), request.param, TABLE, thing()) as ontology:
        yield ontology


@pytest.fixture(params=["postgres", "mysql"])
def proxied(request, tmp_path):
    with serving(tmp_path, request.param, TABLE) as direct:
        settings = direct.project.connection
        with closing(Proxy(settings["host"], settings["port"])) as proxy:
            connection = {**settings, "host": "127.0.0.1", "port": proxy.port}
            with variant(direct, thing(), connection=connection, timeout="1s") as ontology:
                yield ontology, proxy


def test_connections_are_read_only(things):
    with pytest.raises((ToolError, WarehouseUnavailable)):
        things.warehouse.fetch(Statement("DELETE FROM things", ()), {})
    assert call(things, "list_thing", count=True)["total"] == 300


def test_many_threads_each_get_their_own_answer(things):
    with ThreadPoolExecutor(16) as threads:
        found = threads.map(lambda key: column(call(things, "get_thing", id=key)), range(300))
        assert list(found) == [[key] for key in range(300)]


@pytest.mark.parametrize("adapter", ["postgres", "mysql"])
def test_forked_processes_each_get_their_own_answer(tmp_path, adapter):
    sql = "CREATE TABLE things (id INT); INSERT INTO things VALUES (0), (1), (2)"
    with serving(tmp_path, adapter, sql, thing(), timeout="2s") as ontology:

        def read(key):
            for _ in range(100):
                assert column(call(ontology, "get_thing", id=key)) == [key]

        read(0)
        children = [get_context("fork").Process(target=read, args=[key]) for key in (1, 2)]
        for child in children:
            child.start()
        for child in children:
            child.join(20)
            child.kill()
        assert [child.exitcode for child in children] == [0, 0]
        read(0)


def test_a_slow_query_times_out_and_the_next_one_works(things):
    with variant(things, thing(ENDLESS), thing(name="plain"), timeout="1s") as ontology:
        with pytest.raises(WarehouseUnavailable, match="within 1 s"):
            call(ontology, "get_thing", id=1)
        assert column(call(ontology, "get_plain", id=1)) == [1]


def test_a_connection_is_reused_and_replaced_after_the_server_restarts(proxied):
    ontology, proxy = proxied
    for key in range(9):
        call(ontology, "get_thing", id=key)
    assert len(proxy.sockets) == 2
    proxy.cut()
    assert column(call(ontology, "get_thing", id=1)) == [1]

    proxy.mode = "down"
    proxy.cut()
    with pytest.raises(WarehouseUnavailable) as caught:
        call(ontology, "get_thing", id=1)
    assert str(proxy.port) not in str(caught.value)
    proxy.mode = "pass"
    assert column(call(ontology, "get_thing", id=1)) == [1]


def test_a_server_that_goes_quiet_does_not_hold_callers(proxied):
    ontology, proxy = proxied
    call(ontology, "get_thing", id=1)
    proxy.mode = "stall"
    with ThreadPoolExecutor(12) as threads:
        calls = [threads.submit(call, ontology, "get_thing", id=1) for _ in range(12)]
        assert {type(each.exception(timeout=20)) for each in calls} == {WarehouseUnavailable}
    proxy.mode = "pass"
    assert column(call(ontology, "get_thing", id=1)) == [1]


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_a_table_that_changes_its_key_type_is_followed(tmp_path, adapter):
    with serving(tmp_path, adapter, TABLE, thing()) as ontology:
        for key in range(8):
            call(ontology, "get_thing", id=key)
        with ontology.warehouse.writing() as execute:
            execute("DROP TABLE things")
            execute("CREATE TABLE things (id VARCHAR(9))")
            execute("INSERT INTO things VALUES ('0007'), ('x')")
        assert column(call(ontology, "get_thing", id="7")) == []
        assert column(call(ontology, "get_thing", id="x")) == ["x"]


WRITER = """
import duckdb, sys, time
for _ in range(1500):
    try:
        connection = duckdb.connect(sys.argv[1])
        break
    except duckdb.IOException:
        time.sleep(0.01)
connection.execute("DELETE FROM things WHERE id > 0")
print("locked", flush=True)
input()
"""


def test_duckdb_lets_go_of_its_file_when_idle_and_waits_for_a_writer(tmp_path, monkeypatch):
    with serving(tmp_path, "duckdb", TABLE, thing()) as ontology:
        assert call(ontology, "list_thing")["truncated"]
        command = [sys.executable, "-c", WRITER, tmp_path / ontology.project.connection["path"]]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
            assert writer.stdout.readline().strip() == b"locked"
            with (
                monkeypatch.context() as patch,
                pytest.raises(WarehouseUnavailable, match="locked"),
            ):
                patch.setattr(base, "LOCK_WAIT_SECONDS", 0.1)
                call(ontology, "list_thing")
            (finish := threading.Timer(0.1, writer.communicate, [b"\n"])).start()
            assert column(call(ontology, "list_thing")) == [0]
            finish.join()


READER = """
import sys, threading
from pathlib import Path
from ontologiq import Caller, Ontology, check_folder
ontology = Ontology(check_folder(Path(sys.argv[1])))
def read():
    return ontology.read(ontology.prepare("list_thing", {"count": True}, Caller()))["total"]
def until_written():
    while read() == 300:
        pass
threads = [threading.Thread(target=until_written) for _ in range(2)]
for thread in threads:
    thread.start()
print(read(), flush=True)
for thread in threads:
    thread.join()
"""


def test_a_duckdb_writer_gets_its_turn_among_readers_that_never_rest(tmp_path):
    with serving(tmp_path, "duckdb", TABLE, thing()) as ontology, ExitStack() as stack:
        command = [sys.executable, "-c", READER, tmp_path]
        readers = [
            stack.enter_context(subprocess.Popen(command, stdout=PIPE, stderr=PIPE)) for _ in "12"
        ]
        for reader in readers:
            stack.callback(reader.kill)
        assert [reader.stdout.readline() for reader in readers] == [b"300\n"] * 2
        writer = [sys.executable, "-c", WRITER, tmp_path / ontology.project.connection["path"]]
        subprocess.run(writer, input=b"\n", check=True, capture_output=True)
        assert [reader.communicate(timeout=30)[1] for reader in readers] == [b""] * 2


@pytest.mark.parametrize("seconds", [0.001, 0.04, 0.3, 1.5])
def test_no_duckdb_query_is_started_that_would_run_into_the_shared_pause(seconds):
    for tick in range(1000, 5000):
        start = tick / 100 + wait_before(seconds, tick / 100)
        assert PAUSE_SECONDS - 1e-9 <= start % 4 <= 4 - seconds + 1e-9


def test_two_projects_share_a_duckdb_file_whatever_its_name(tmp_path):
    for name in ("memory", "it's"):
        settings = {"connection": {"path": f"{name}.duckdb"}}
        with serving(tmp_path, "duckdb", TABLE, thing(), **settings) as first:
            with variant(first, thing()) as second:
                assert column(call(second, "get_thing", id=1)) == [1]
            assert column(call(first, "get_thing", id=2)) == [2]


@pytest.mark.parametrize("adapter", ["duckdb", "sqlite"])
def test_a_missing_file_is_an_outage_and_is_not_created(tmp_path, adapter):
    ontology = Ontology(load(thing(), adapter=adapter, connection={"path": str(tmp_path / "db")}))
    with pytest.raises(WarehouseUnavailable, match="does not exist"):
        call(ontology, "list_thing")
    assert list(tmp_path.iterdir()) == []


def test_warming_asks_the_warehouse_once_and_bears_its_absence(things, tmp_path):
    with variant(things, thing(actions=[action()])) as ontology:
        ontology.warm()
        sent = spy(ontology)
        ontology.warm()
        call(ontology, "propose_thing_act", id=1)
        assert len(sent) == 1
    Ontology(load(thing(actions=[action()]), connection={"path": str(tmp_path / "db")})).warm()


def test_variables_are_read_on_connecting(things, monkeypatch):
    settings = things.project.connection
    connection = {key: f"{{{{ env.TRIAL_{key} }}}}" for key in settings}
    with variant(things, thing(), connection=connection) as ontology:
        with pytest.raises(WarehouseUnavailable, match=r"TRIAL_\w+ is not set"):
            call(ontology, "get_thing", id=1)
        for key, value in settings.items():
            monkeypatch.setenv(f"TRIAL_{key}", value)
        assert column(call(ontology, "get_thing", id=1)) == [1]


def test_another_warehouse_plugs_in_by_entry_point(tmp_path, monkeypatch):
    plug_in = {
        "lite-1.dist-info/METADATA": "Name: lite\nVersion: 1\n",
        "lite-1.dist-info/entry_points.txt": "[secondkey.warehouses]\nlite = lite_plug_in:Lite\n",
        "lite_plug_in.py": """
import duckdb
from ontologiq.warehouses import Warehouse

class Lite(Warehouse):
    dialect = "duckdb"
    def connect(self, settings, *, writable):
        connection = duckdb.connect()
        connection.execute(f"CREATE TABLE things AS SELECT {settings['only']} AS id")
        return connection
    def column_kind(self, description): return "integer"
    def is_outage(self, error): return False
    def interrupt(self, connection): connection.interrupt()
""",
    }
    write(tmp_path, plug_in | sources(thing(), adapter="lite", connection={"only": 5}))
    monkeypatch.syspath_prepend(tmp_path)
    with Ontology(check_folder(tmp_path)) as ontology:
        assert call(ontology, "get_thing", id="5")["rows"] == [{"id": 5}]
