"""A PostgreSQL, a Redis and a RabbitMQ of our own on loopback, which a test may crash."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import psycopg
import pytest

from tests.support.processes import eventually, free_port


def program(name, debian_folders=""):
    folders = [*sorted(Path("/usr/lib").glob(debian_folders or "-")), os.environ["PATH"]]
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return found or pytest.skip(f"{name} is not installed")


def postgres_program(name):
    return program(name, "postgresql/*/bin")


class OwnServer:
    user = None

    def __enter__(self):
        self.port, self.env = free_port(), dict(os.environ)
        self.folder = Path(tempfile.mkdtemp(prefix="secondkey-server-"))
        self.command = self.prepare()
        self.start()
        return self

    def spawn(self, *command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                list(map(str, command)),
                env=self.env,
                cwd=self.folder,
                user=self.user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def start(self):
        self.process = self.spawn(*self.command)
        eventually(self._up, 180)

    def _up(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(OSError, psycopg.OperationalError), self.connect():
            return True

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port))

    def crash(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(OwnServer):
    user = "postgres" if os.getuid() == 0 else None  # It refuses to run as root.

    def prepare(self):
        self.url, data = f"postgresql://postgres@127.0.0.1:{self.port}/postgres", self.folder / "db"
        initdb = postgres_program("initdb")
        shutil.chown(self.folder, self.user or os.getuid())
        options = ["-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync"]
        assert self.spawn(initdb, "-D", data, *options).wait() == 0
        listen = ["-h", "127.0.0.1", "-p", self.port, "-k", "", "-N", 200]
        return [postgres_program("postgres"), "-D", data, *listen]

    def connect(self):
        return psycopg.connect(self.url)

    def crash(self):
        """Its immediate shutdown: no checkpoint, so the next start is a crash recovery."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()


class Redis(OwnServer):
    def prepare(self):
        self.url = f"redis://127.0.0.1:{self.port}/0"
        return [program("redis-server"), "--bind", "127.0.0.1", "--port", self.port, "--save", ""]


class RabbitMQ(OwnServer):
    def prepare(self):
        self.url = f"amqp://guest:guest@127.0.0.1:{self.port}//"
        server, names = program("rabbitmq-server", "rabbitmq/bin"), free_port()
        self.env |= {
            "HOME": str(self.folder),
            "ERL_EPMD_PORT": str(names),
            "RABBITMQ_NODENAME": f"secondkey{self.port}@localhost",
            "RABBITMQ_NODE_IP_ADDRESS": "127.0.0.1",
            "RABBITMQ_NODE_PORT": str(self.port),
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-kernel inet_dist_use_interface {127,0,0,1}",
            **{
                f"RABBITMQ_{name}": str(self.folder / name.lower())
                for name in ("MNESIA_BASE", "LOG_BASE", "ENABLED_PLUGINS_FILE", "CONFIG_FILE")
            },
        }
        # Erlang would otherwise leave a name server of its own running.
        self.epmd = self.spawn(program("epmd"), "-address", "127.0.0.1", "-port", names)
        return [server]

    def __exit__(self, *_):
        super().__exit__()
        self.epmd.kill()
        self.epmd.wait()


BROKERS = {"redis": Redis, "rabbitmq": RabbitMQ}
