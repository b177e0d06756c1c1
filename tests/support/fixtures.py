"""Fixtures for any test that needs the server side. A conftest imports them with `*`."""

import tests.support.store as test_store  # isort: skip - sets Django up for the imports below

import shutil
import threading
from contextlib import ExitStack

import pytest
from django.db import connection
from django.test import override_settings

import ontologiq
from governance import release
from governance.api import rate
from governance.conf import wsgi
from governance.effects import table
from governance.services import executing, sweep
from tests.support import threaded, world
from tests.support.receiver import Receiver

_made = []


@pytest.fixture(scope="session")
def _migrated(request):
    # Each conftest that imports this fixture gets a copy of it, but there is one store.
    if not _made:
        _made.append(test_store.create())
        request.config.add_cleanup(test_store.destroy)


@pytest.fixture(autouse=True)
def store(_migrated):
    """A new home: migrated, with the starting policy and nothing else."""
    test_store.reset()
    # Agents' ids start again, so their rates must too.
    (test_store.HOME / "rates").unlink(missing_ok=True)
    rate._table.cache_clear()
    yield
    release.forget()


@pytest.fixture
def configure():
    """`configure(NAME=value)` changes a setting of this process for the rest of the test."""
    with ExitStack() as undo:
        yield lambda **values: undo.enter_context(override_settings(**values))


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(table, "PAUSES", (0.01, 0.02))
    with Receiver() as server:
        monkeypatch.setenv("WEBHOOK_BASE", server.url)
        yield server


@pytest.fixture(scope="session")
def _seeded_claims(tmp_path_factory):
    folder = world.copy_claims(tmp_path_factory.mktemp("seeded"))
    ontologiq.seed(ontologiq.check_folder(folder))
    return folder


@pytest.fixture
def claims(store, receiver, _seeded_claims, tmp_path):
    """The folder of the claims project: seeded, published, and sending to `receiver`."""
    folder = shutil.copytree(_seeded_claims, tmp_path / "claims")
    world.load(folder)
    return folder


@pytest.fixture(scope="module")
def gateway_url():
    yield from threaded.serve(wsgi.gateway())


@pytest.fixture
def adjuster(claims):
    return world.add_agent("adjuster")


@pytest.fixture
def worker(store):
    """The worker's own code on a thread of this process, for tests that need no real one."""
    done = threading.Event()

    def work():
        while not done.wait(0.02):
            for proposal_id, _ in sweep.due():
                executing.execute(proposal_id)
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    done.set()
    thread.join()


__all__ = [
    "_migrated",
    "_seeded_claims",
    "adjuster",
    "claims",
    "configure",
    "gateway_url",
    "receiver",
    "store",
    "worker",
]
