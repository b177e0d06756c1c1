import pytest
from django.test import Client
from playwright.sync_api import expect

from tests.support import world

expect.set_options(timeout=60_000)


@pytest.fixture
def rita(store):
    """A grant on the default queue, and no other right."""
    return world.add_reviewer("rita")


@pytest.fixture
def coder(store):
    return world.add_agent(name="coder")


@pytest.fixture
def client_of(store):
    """For checks that need no browser."""

    def client_of(user, **options):
        client = Client(SERVER_NAME="localhost", **options)
        client.force_login(user)
        return client

    return client_of
