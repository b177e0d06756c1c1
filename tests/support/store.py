"""A real store for the tests: SQLite, or PostgreSQL where TEST_DATABASE_URL names a server.

Importing this module sets Django up. Each test starts from a copy of one freshly migrated store,
since the audit log's triggers rightly forbid emptying it.
"""

import atexit
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit
from uuid import uuid4

import django
import psycopg
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.core.management import call_command
from django.db import connection

SERVER = os.environ.get("TEST_DATABASE_URL")
NAME = f"secondkey_test_{uuid4().hex[:12]}"
HOME = Path(tempfile.mkdtemp(prefix="secondkey-test-"))
atexit.register(shutil.rmtree, HOME, ignore_errors=True)

for _name in [name for name in os.environ if name.startswith("SECONDKEY_")]:
    del os.environ[_name]
os.environ |= {
    "DJANGO_SETTINGS_MODULE": "governance.conf.settings",
    # Playwright keeps an event loop on the test's thread, where Django would refuse queries.
    "DJANGO_ALLOW_ASYNC_UNSAFE": "1",
    "SECONDKEY_HOME": str(HOME),
    "SECONDKEY_RATE_LIMIT": "0",
}
if SERVER:
    os.environ["SECONDKEY_DATABASE_URL"] = urlsplit(SERVER)._replace(path=f"/{NAME}").geturl()
    os.environ["SECONDKEY_SECRET_KEY"] = uuid4().hex * 2
django.setup()
# Hashing at full strength would be most of the suite's time.
PBKDF2PasswordHasher.iterations = 1


def _on_server(*statements):
    connection.close()
    connection.close_pool()
    with psycopg.connect(SERVER, autocommit=True) as server:
        for statement in statements:
            server.execute(statement)


def _copy(source, target):
    with closing(sqlite3.connect(source)) as a, closing(sqlite3.connect(target, timeout=30)) as b:
        a.backup(b)


def create():
    if SERVER:
        _on_server(f"CREATE DATABASE {NAME}")
    call_command("migrate", verbosity=0, skip_checks=True)
    if SERVER:
        _on_server(f"CREATE DATABASE {NAME}_new TEMPLATE {NAME}")
    else:
        _copy(HOME / "secondkey.db", HOME / "new.db")


def reset():
    if SERVER:
        _on_server(f"DROP DATABASE {NAME} (FORCE)", f"CREATE DATABASE {NAME} TEMPLATE {NAME}_new")
    else:
        connection.close()
        _copy(HOME / "new.db", HOME / "secondkey.db")


def destroy():
    if SERVER:
        _on_server(f"DROP DATABASE {NAME} (FORCE)", f"DROP DATABASE {NAME}_new (FORCE)")
