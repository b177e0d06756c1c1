"""The Claude Code hook: PreToolUse asks the gateway, and the events after it report the outcome."""

import hashlib
import json
import math
import os
import shlex
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from secondkey_client import jsontext
from secondkey_client.errors import NotRun, SecondkeyError
from secondkey_client.gate import Gate, Permit, denying

MAX_INPUT = 64 * 2**20
_MAX_OUTPUT = 9000
_OUTCOMES = {"PostToolUse": True, "PostToolUseFailure": False}
# The built-in tools whose `description` changes nothing. For any other it is an argument.
_COMMENTED = frozenset({"Bash", "PowerShell", "Monitor", "Agent", "Task"})
_VERDICTS = frozenset({"denied_policy", "pending_approval", "rejected", "expired", "cancelled"})
_KEEP_SECONDS = 86_400
_GRACE_SECONDS = 10


class Answer(NamedTuple):
    code: int = 0
    stdout: str = ""
    stderr: str = ""


def answer(stdin: BinaryIO, wait: float, own_server: str) -> Answer:
    """Never says `allow`, which would skip the user's own permission rules."""
    data = stdin.read(MAX_INPUT + 1)
    if len(data) > MAX_INPUT:
        raise ValueError(f"its input is over {MAX_INPUT // 2**20} MB")
    event = jsontext.loads(data)
    if not isinstance(event, dict):
        raise ValueError("its input is not a JSON object")
    name = event.get("hook_event_name", "PreToolUse")
    if name in _OUTCOMES:
        _report(event, _OUTCOMES[name])
        return Answer()
    if name != "PreToolUse":
        raise ValueError(f"it does not handle the event {name!r}")
    try:
        _check(event, wait, own_server)
    except NotRun as stop:
        if stop.code not in _VERDICTS:
            return Answer(2, stderr=f"{str(stop)[:_MAX_OUTPUT]}\n")
        decision = {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": str(stop)[:_MAX_OUTPUT],
        }
        return Answer(stdout=json.dumps({"hookSpecificOutput": decision}) + "\n")
    return Answer()


def _check(event: dict[str, Any], wait: float, own_server: str) -> None:
    tool, arguments, cwd = (event.get(key) for key in ("tool_name", "tool_input", "cwd"))
    if not (isinstance(tool, str) and isinstance(arguments, dict) and isinstance(cwd, str | None)):
        raise ValueError("its input lacks a usable tool_name, tool_input or cwd")
    gate = Gate(wait=wait, cwd=cwd or None)
    if own_server and _is_the_gateways(gate, tool, own_server):
        return
    reason = ""
    if tool in _COMMENTED and isinstance(arguments.get("description"), str):
        reason = arguments.pop("description")
    _remember(event, gate.check(tool, arguments, reason=reason))


def _is_the_gateways(gate: Gate, tool: str, server: str) -> bool:
    short = tool.removeprefix(f"mcp__{server}__")
    # `mcp__secondkey__a__b` could as well be the tool `b` of a server called `secondkey__a`.
    if short == tool or "__" in short or short.startswith("_"):
        return False
    with denying():
        return any(offered.name == short for offered in gate.client.tools())


def _note_for(event: dict[str, Any]) -> Path:
    """Where a call's id waits for the process that reports the outcome."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    key = json.dumps([event.get("session_id"), event["tool_use_id"]], default=str)
    return cache / "secondkey-client" / hashlib.sha256(key.encode()).hexdigest()


def _remember(event: dict[str, Any], permit: Permit) -> None:
    with suppress(OSError, KeyError, RuntimeError):
        note = _note_for(event)
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.write_text(permit.call_id)
        # A call that the user then refuses leaves its note. One run in sixteen clears those.
        if note.name.startswith("0"):
            for old in note.parent.iterdir():
                if old.stat().st_mtime < time.time() - _KEEP_SECONDS:
                    old.unlink()


def _report(event: dict[str, Any], succeeded: bool) -> None:
    with suppress(OSError, KeyError, RuntimeError, ValueError, SecondkeyError):
        note = _note_for(event)
        call_id = note.read_text()
        note.unlink()
        Permit(Gate().client, call_id).report(succeeded)


def settings(wait: float, deadline: float, own_server: str) -> str:
    # -P, or a `requests.py` that the agent wrote in the project would be imported.
    words = [Path(sys.executable).as_posix(), "-P", "-m", "secondkey_client", "hook", "claude-code"]
    words += ["--wait", f"{wait:g}", "--deadline", f"{deadline:g}"]
    command = shlex.join(words + ([f"--own-server={own_server}"] if own_server else []))
    hook = {"type": "command", "timeout": math.ceil(wait + deadline) + _GRACE_SECONDS}
    # The shell's `|| exit 2` also blocks when Python or this package is gone.
    before = hook | {"command": f"{command} || exit 2", "onFailure": "block"}
    after = hook | {"command": f"{command} || exit 0"}
    events = {"PreToolUse": before} | dict.fromkeys(_OUTCOMES, after)
    hooks = {event: [{"matcher": "*", "hooks": [entry]}] for event, entry in events.items()}
    return json.dumps({"hooks": hooks}, indent=2)
