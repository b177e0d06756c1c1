"""Servers that others wrote, behind the proxy."""

import json
import subprocess
import sys

from governance.models import Attempt, AuditEvent
from governance.models.upstreams import ProxiedTool
from tests.governance.mcp.clients import with_sdk
from tests.support import world
from tests.support.processes import ROOT, Server, eventually, free_port, node_module


def test_the_reference_filesystem_server(tmp_path):
    program = node_module("@modelcontextprotocol/server-filesystem") / "dist" / "index.js"
    files = tmp_path / "files"
    (files / "private").mkdir(parents=True)
    (files / "private" / "pay.txt").write_text("salaries")
    (files / "a.txt").write_text("hello")
    entry = {"command": "node", "args": [str(program), str(files)], "read_only": ["read_*"]}
    (tmp_path / "servers.json").write_text(json.dumps({"mcpServers": {"files": entry}}))
    rule = {"policy_type": "filesystem_restriction"}
    world.load_policies(
        tmp_path,
        rule | {"name": "Private", "target": str(files / "private"), "effect": "deny"},
        rule | {"name": "Writes", "target": str(files), "access": "write"},
        roles={"clerk": {"allow": ["mcp__files__*"]}},
    )
    token = world.add_agent("clerk").token

    with Server(env={"SECONDKEY_PROXY_FILE": str(tmp_path / "servers.json")}) as server:

        def call(tool, **arguments):
            tool = tool if tool == "proposal_status" else f"mcp__files__{tool}"
            return with_sdk(server.gateway, token, lambda client: client.call_tool(tool, arguments))

        eventually(ProxiedTool.objects.exists)
        assert call("read_text_file", path=str(files / "a.txt")).content[0].text == "hello"
        missing = call("read_text_file", path=str(files / "none.txt"))
        assert missing.is_error and "ENOENT" in missing.content[0].text
        assert missing.structured_content["outcome"] == "effect_failed"

        for tool, arguments in [
            ("read_text_file", {"path": str(files / "private/pay.txt")}),
            ("read_text_file", {"path": "private/pay.txt"}),
            ("read_multiple_files", {"paths": ["a.txt", "private/pay.txt"]}),
            ("move_file", {"source": "private/pay.txt", "destination": "pay.txt"}),
        ]:
            assert call(tool, **arguments).structured_content["error"] == "denied_policy"
        assert Attempt.objects.count() == 2

        # An edit that would show if it ran twice.
        edits = [{"oldText": "hello", "newText": "hello!"}]
        held = call("edit_file", path="a.txt", edits=edits).structured_content
        assert held["outcome"] == "pending_approval"
        assert (files / "a.txt").read_text() == "hello"
        world.approve(held["proposal_id"])
        news = call("proposal_status", proposal_id=held["proposal_id"], wait=60).structured_content
        assert news["status"] == "executed"
        assert "+hello!" in news["result"]["content"][0]["text"]

        example = subprocess.run(
            [sys.executable, ROOT / "examples" / "mcp_proxy.py", "a.txt"],
            env={"SECONDKEY_URL": server.gateway, "SECONDKEY_TOKEN": token},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert example.stdout.startswith("hello!\npending_approval"), example.stderr
    assert (files / "a.txt").read_text() == "hello!"
    assert Attempt.objects.filter(proposal_id=held["proposal_id"]).count() == 1
    assert "Traceback" not in server.log


HTTP_SERVER = """
import sys
from mcp.server.mcpserver import Context, MCPServer

server = MCPServer("far")

@server.tool()
def whoami(context: Context) -> str:
    given = context.request_context.request.headers["authorization"]
    return f"{given == 'Bearer far-credential'} {given}"

server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
"""


def test_an_http_server_gets_the_workers_credential(writer, notes, worker, monkeypatch):
    port = free_port()
    monkeypatch.setenv("FAR_TOKEN", "far-credential")
    headers = {"Authorization": "Bearer {{ env.FAR_TOKEN }}"}
    notes.declare(far={"url": f"http://127.0.0.1:{port}/mcp", "headers": headers})
    with subprocess.Popen([sys.executable, "-c", HTTP_SERVER, str(port)]) as process:
        try:
            eventually(
                lambda: notes.look() or ProxiedTool.objects.filter(server__name="far").count()
            )
            reply = writer.call("mcp__far__whoami")
        finally:
            process.kill()
    assert reply.json()["result"]["content"][0]["text"].startswith("True ")
    assert "far-credential" not in reply.text + str(list(AuditEvent.objects.values()))
    notes.look()
    assert writer.call("mcp__far__whoami").status_code == 503
