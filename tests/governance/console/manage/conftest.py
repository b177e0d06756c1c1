import pytest
from django.contrib.auth.models import Group
from django.test import Client
from playwright.sync_api import expect

from governance.services import setup
from tests.support import world

expect.set_options(timeout=60_000)


def _member(name, group):
    @pytest.fixture(name=name)
    def member(store):
        """In one ready-made group, with no other right."""
        return world.add_reviewer(name, queues=[], groups=[group])

    return member


editor = _member("editor", setup.POLICY_EDITORS)
drafter = _member("drafter", setup.POLICY_DRAFTERS)
publisher = _member("publisher", setup.POLICY_PUBLISHERS)
keeper = _member("keeper", setup.RIGHTS_MANAGERS)
steward = _member("steward", setup.AGENT_MANAGERS)
reader = _member("reader", setup.RECORD_READERS)


@pytest.fixture
def groups(store):
    return {group.name: group for group in Group.objects.all()}


class Console(Client):
    """For checks that need no browser. Paths that start with no slash are our own models'."""

    def __init__(self, user=None):
        super().__init__(SERVER_NAME="localhost")
        if user:
            self.force_login(user)

    def _at(self, path):
        return path if path.startswith("/") else f"/admin/governance/{path}"

    def open(self, path, **query):
        return self.get(self._at(path), query)

    def send(self, path, /, **data):
        return self.post(self._at(path), data, follow=True)

    def add_policy(self, name, target, **more):
        usual = {"policy_type": "keyword", "effect": "ask", "severity": "low", "access": "read"}
        return self.send("policynode/add/", name=name, target=target, **usual | more)

    def seen(self, path="draft/"):
        return self.open(path).context_data["seen"]

    def publish(self):
        return self.send("draft/publish/", seen=self.seen())

    def roll_back(self, release_id):
        path = f"release/{release_id}/roll-back/"
        return self.send(path, seen=self.seen(path))


@pytest.fixture
def console(store):
    return Console
