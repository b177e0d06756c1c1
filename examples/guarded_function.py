"""Guard a function, and wait for a person when the gateway holds a call.

Needs SECONDKEY_URL and SECONDKEY_TOKEN, and a policy that holds `git push --force`, as that of
`secondkey demo` does.
"""

from secondkey_client import Denied, Gate, guard


@guard(gate=Gate(wait=600))
def run_shell(command: str) -> None:
    print(f"Would run: {command}")


try:
    run_shell("cat ~/.ssh/config")
except Denied as denial:
    print(denial)

print("Approve the next call in the console.", flush=True)
run_shell("git push --force")
