"""Which tools each role may call."""

from collections.abc import Mapping, Sequence

from guardrails.decision import Reason, Verdict
from guardrails.patterns.globs import matcher
from guardrails.targets.tools import short_name


def names_tool(globs: Sequence[str], tool: str) -> bool:
    """For lists that restrict: in any letter case, with or without an MCP prefix."""
    names = {tool.lower(), short_name(tool).lower()}
    return any(matcher(glob.lower())(name) for glob in globs for name in names)


def role_reason(
    declared: Mapping[str, Mapping[str, Sequence[str]]],
    roles: Sequence[str],
    tool: str,
    granted: bool,
) -> Reason | None:
    """Why these roles cannot simply call the tool, or None if they can."""
    known = [role for role in roles if role in declared]
    for effect, says in ((Verdict.DENY, "may not call"), (Verdict.ASK, "needs approval to call")):
        for role in known:
            if names_tool(declared[role][effect], tool):
                return Reason(f"Role {role}", effect, tool, f'The role "{role}" {says} {tool}.')
    # A list that grants is matched exactly, so `read_*` never lets in `mcp__other__read_file`.
    if granted or any(matcher(glob)(tool) for role in known for glob in declared[role]["allow"]):
        return None
    role = (known or roles)[0]
    cause = f"does not list {tool}" if known else "is not declared"
    return Reason(f"Role {role}", Verdict.DENY, tool, f'The role "{role}" {cause}.')
