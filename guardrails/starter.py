"""Policies to start from."""

from importlib.resources import files

from guardrails.document import check_policy

_SENSITIVE_VERBS = "delete drop destroy remove purge truncate terminate revoke transfer refund pay"

STARTING_POLICY = check_policy(
    {
        "name": "Tools with sensitive names",
        "description": "Asks before a tool whose name says that it destroys data or moves money.",
        "policy_type": "tool_restriction",
        "target": [f"{verb}_*" for verb in _SENSITIVE_VERBS.split()],
        "severity": "high",
    }
)


def packs() -> dict[str, str]:
    """The text of each starter pack, by name."""
    found = sorted((files("guardrails") / "packs").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".yaml"): file.read_text(encoding="utf-8") for file in found}
