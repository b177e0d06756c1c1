import json
import sys
from pathlib import Path

import pytest

from governance.upstreams import discovery
from secondkey_common import jsontext
from tests.support import world

_PROPERTIES = {
    "text": {"type": "string"},
    "path": {"type": "string"},
    "times": {"type": "integer"},
    "amount": {"type": ["number", "null"], "maximum": 1e30},
    "then": {"enum": ["fail", "refuse", "stall", "exit"]},
}


class Notes:
    """The scripted server, declared as `notes`."""

    def __init__(self, folder):
        self.folder, self.file = folder, folder.parent / "servers.json"
        folder.mkdir()
        self.tools = {}
        for name in ("read_note", "add_note", "delete_note", "environment"):
            self.define(name)
        self.entry = {
            "command": sys.executable,
            "args": [str(Path(__file__).with_name("scripted_server.py")), str(folder)],
            "read_only": ["read_*"],
        }

    def define(self, name, **changes):
        schema = {"type": "object", "properties": _PROPERTIES}
        self.tools[name] = {"name": name, "description": "A tool.", "inputSchema": schema} | changes
        (self.folder / "tools.json").write_text(json.dumps(list(self.tools.values())))

    def declare(self, *, wait=True, **servers):
        """Write the file, with `servers` in it too, and do the worker's chore."""
        servers = {
            name: entry for name, entry in ({"notes": self.entry} | servers).items() if entry
        }
        self.file.write_text(json.dumps({"mcpServers": servers}))
        self.look(wait=wait)

    def look(self, *, wait=True):
        upstreams = discovery.declarations.current().values()
        for upstream in upstreams:
            upstream.due = 0
        discovery.discover()
        for upstream in upstreams if wait else ():
            upstream.looking.join()

    @property
    def calls(self):
        log = self.folder / "calls.jsonl"
        lines = log.read_text().splitlines() if log.exists() else []
        return [jsontext.loads(line)["params"]["arguments"] for line in lines]


@pytest.fixture
def notes(store, tmp_path, configure):
    server = Notes(tmp_path / "notes")
    configure(PROXY_FILE=str(server.file))
    server.declare()
    yield server
    discovery.declarations.close()


@pytest.fixture
def writer(notes, tmp_path):
    """May call every tool of `notes`, but must ask before `delete_note`."""
    roles = {
        "writer": {"allow": ["mcp__*"], "ask": ["delete_note"]},
        "reader": {"allow": ["mcp__notes__read_*"]},
    }
    closed = {
        "name": "Closed",
        "policy_type": "filesystem_restriction",
        "target": str(notes.folder / "closed"),
        "effect": "deny",
    }
    world.load_policies(tmp_path, closed, roles=roles)
    return world.add_agent("writer")
