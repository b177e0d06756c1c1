"""Projects on real databases, each in a database of its own."""

import getpass
import json
import os
import shutil
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from ontologiq import check_folder, seed

ADAPTERS = ("duckdb", "sqlite", "postgres", "mysql")
CLAIMS = Path(__file__).parents[2] / "examples" / "claims"

POSTGRES = {
    "host": os.environ.get("PGHOST", "127.0.0.1"),
    "port": int(os.environ.get("PGPORT", "5432")),
    "user": os.environ.get("PGUSER", getpass.getuser()),
}
MYSQL = {
    "host": os.environ.get("MYSQL_HOST", "127.0.0.1"),
    "port": int(os.environ.get("MYSQL_TCP_PORT", "3306")),
    "user": os.environ.get("MYSQL_USER", "root"),
    "password": os.environ.get("MYSQL_PWD", ""),
}


def administer(adapter):
    """A connection that can create and drop databases. Skips the test if there is no server."""
    import psycopg
    import pymysql

    try:
        if adapter == "postgres":
            return psycopg.connect(
                **POSTGRES, dbname="postgres", autocommit=True, connect_timeout=3
            )
        return pymysql.connect(**MYSQL, autocommit=True, connect_timeout=3)
    except (psycopg.OperationalError, pymysql.OperationalError):
        pytest.skip(f"no {adapter} server is running")


@contextmanager
def database(adapter):
    """Yields the `connection` settings of an empty database."""
    if adapter in ("duckdb", "sqlite"):
        yield {"path": f"claims.{adapter}"}
        return
    name = f"secondkey_test_{uuid.uuid4().hex}"
    with closing(administer(adapter)) as server:
        server.cursor().execute(f"CREATE DATABASE {name}")
        try:
            yield (
                POSTGRES | {"dbname": name} if adapter == "postgres" else MYSQL | {"database": name}
            )
        finally:
            force = " WITH (FORCE)" if adapter == "postgres" else ""
            server.cursor().execute(f"DROP DATABASE {name}{force}")


@contextmanager
def claims_project(tmp_path, adapter):
    """Yields the folder of a freshly seeded copy of the claims project."""
    folder = Path(tmp_path) / f"claims-{adapter}-{uuid.uuid4().hex[:8]}"
    leftovers = shutil.ignore_patterns("*.duckdb*", "target", "__pycache__")
    with database(adapter) as connection:
        shutil.copytree(CLAIMS, folder, ignore=leftovers)
        file = folder / "ontologiq.yml"
        text = file.read_text().replace("adapter: duckdb", f"adapter: {adapter}")
        file.write_text(text.replace("\n  path: claims.duckdb", f" {json.dumps(connection)}"))
        seed(check_folder(folder))
        yield folder
