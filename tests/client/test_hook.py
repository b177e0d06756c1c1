"""The hook as Claude Code runs it: a process with one event on its stdin."""

import json
import subprocess

import pytest

from governance.models import Proposal
from tests.client.setting import COMMAND, command, expire, once_held, reject, reported, waiting
from tests.support import world

pytestmark = pytest.mark.usefixtures("agent")
PUSH = {"command": "git push --force"}


def event(tool, arguments, **more):
    plain = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_use_id": "t", "cwd": "/app"}
    return json.dumps(plain | {"tool_name": tool, "tool_input": arguments} | more).encode()


def hook(tool, arguments, *options, **more):
    """The reason for a denial, or None when the hook has no objection."""
    run = command("hook", "claude-code", *options, input=event(tool, arguments, **more))
    assert (run.returncode, run.stderr) == (0, b"")
    if not run.stdout:
        return None
    decision = json.loads(run.stdout)["hookSpecificOutput"]
    assert (decision["hookEventName"], decision["permissionDecision"]) == ("PreToolUse", "deny")
    return decision["permissionDecisionReason"]


def blocked(run):
    return run.returncode == 2 and not run.stdout and b"Not run" in run.stderr


def test_it_prints_nothing_without_an_objection_and_reports_the_outcome():
    for after in ("PostToolUse", "PostToolUseFailure"):
        assert hook("Read", {"file_path": "/app/a.py"}, new_key=1) is None
        assert hook("Read", {}, hook_event_name=after) is None
    assert hook("Read", {}, hook_event_name="PostToolUse", tool_use_id="never seen") is None
    assert reported() == [True, False]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("Bash", {"command": "cat ../vault/key"}, "denied"),
        ("Monitor", {"command": "tail -f /vault/log"}, "denied"),
        ("Monitor", {"ws": {"url": "wss://intranet.example.test/feed"}}, "denied"),
        ("PowerShell", {"command": "Get-ChildItem"}, "Not run yet"),
        ("NotebookEdit", {"notebook_path": "/vault/a.ipynb"}, "denied"),
    ],
)
def test_it_objects(tool, arguments, words):
    assert words in hook(tool, arguments)


def test_an_approved_call_passes_once_whatever_its_description():
    assert str(hook("Bash", PUSH | {"description": "Tidy up"})).count(str(waiting().pk)) == 1
    proposal = waiting()
    assert (proposal.arguments, proposal.reason, proposal.cwd) == (PUSH, "Tidy up", "/app")
    world.approve(proposal.pk)
    assert hook("Bash", PUSH, cwd="/other")
    assert hook("Bash", PUSH | {"description": "Again\0" * 1000}) is None
    assert hook("Bash", PUSH)


def test_the_description_of_any_other_tool_is_an_argument():
    arguments = {"amount": 900, "description": "Rent"}
    assert hook("mcp__bank__pay", arguments)
    assert waiting().arguments == arguments


@pytest.mark.parametrize(
    ("fate", "words"), [(world.approve, "None"), (reject, "Not today."), (expire, "expired")]
)
def test_it_can_wait(fate, words):
    assert words in str(once_held(fate, lambda: hook("Bash", PUSH, "--wait", "60")))


@pytest.mark.parametrize(
    ("tool", "skipped"),
    [
        ("mcp__secondkey__proposal_status", True),
        ("mcp__secondkey__read_file", False),
        ("mcp__secondkey2__proposal_status", False),
        ("mcp__secondkey__x__proposal_status", False),
        ("mcp__x__mcp__secondkey__proposal_status", False),
        ("mcp__Secondkey__proposal_status", False),
    ],
)
def test_only_the_named_servers_real_tools_are_left_to_the_gateway(tool, skipped):
    assert (hook(tool, {"path": "/vault/a"}, "--own-server", "secondkey") is None) == skipped


def test_no_name_is_trusted_by_default():
    assert hook("mcp__secondkey__proposal_status", {"path": "/vault/a"})


@pytest.mark.parametrize(
    "given",
    [
        b"",
        b"[]",
        b"\xff",
        b"[" * 100_000,
        b'{"tool_name": "Bash"}',
        event("Bash", "ls"),
        event("", {}),
        event("Bash", {}, hook_event_name="Stop"),
        event("Write", {"content": "\ud800"}),
        event("Write", {"content": "x" * 5 * 2**20}),
    ],
    ids=lambda given: repr(given[-40:]),
)
def test_bad_input_exits_2(given):
    assert blocked(command("hook", "claude-code", input=given))


@pytest.mark.parametrize(
    "env", [{"SECONDKEY_TOKEN": "wrong"}, {"SECONDKEY_TOKEN": ""}, {"SECONDKEY_URL": ""}], ids=str
)
def test_bad_settings_exit_2(env):
    assert blocked(command("hook", "claude-code", input=event("Read", {}), env=env))


@pytest.mark.parametrize("reply", ["hang up", "stall", (500, b""), (200, b"{}")], ids=str)
def test_a_failing_gateway_exits_2(impostor, reply):
    impostor.script = [reply]
    run = command("hook", "claude-code", "--deadline", "1", input=event("Read", {}))
    assert blocked(run)
    assert reply != "stall" or b"within 1 s" in run.stderr


def test_the_deadline_covers_an_input_that_never_ends():
    arguments = [*COMMAND, "hook", "claude-code", "--deadline", "0.2"]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.wait(60) == 2


@pytest.mark.parametrize("fault", ["raise ImportError", "raise SystemExit(0)", "def"])
def test_a_broken_import_exits_2(tmp_path, fault):
    (tmp_path / "requests.py").write_text(fault)
    env = {"PYTHONPATH": str(tmp_path)}
    assert blocked(command("hook", "claude-code", input=event("Read", {}), env=env))


def test_the_printed_settings_work_and_block_when_python_is_gone(agent, tmp_path):
    printed = command("hook", "claude-code", "--settings", "--wait", "5").stdout
    assert agent.token.encode() not in printed
    [entry] = json.loads(printed)["hooks"]["PreToolUse"]
    [settings] = entry["hooks"]
    assert (entry["matcher"], settings["onFailure"], settings["timeout"]) == ("*", "block", 35)

    def run(line):
        return subprocess.run(line, shell=True, input=event("Read", {}), cwd=tmp_path).returncode

    (tmp_path / "requests.py").write_text("raise ImportError")
    assert run(settings["command"]) == 0
    assert run(f"{tmp_path}/gone{settings['command']}") == 2
    assert not Proposal.objects.exists()
