"""Send the hook the events that Claude Code would, for a command that needs a person.

Needs SECONDKEY_URL and SECONDKEY_TOKEN, and a policy that holds `git push --force`, as that of
`secondkey demo` does.
"""

import json
import subprocess
import sys

HOOK = [sys.executable, "-m", "secondkey_client", "hook", "claude-code", "--wait", "600"]
CALL = {
    "session_id": "example",
    "tool_use_id": "call-1",
    "cwd": "/home/ada/project",
    "tool_name": "Bash",
    "tool_input": {"command": "git push --force", "description": "Publish the branch"},
}


def objection(event: str) -> str:
    given = json.dumps(CALL | {"hook_event_name": event})
    hook = subprocess.run(HOOK, input=given, capture_output=True, text=True)
    return hook.stderr if hook.returncode else hook.stdout


print("Approve the call in the console.", flush=True)
if reason := objection("PreToolUse"):
    sys.exit(reason)
print("Would run: git push --force")
objection("PostToolUse")
