"""A pydantic-ai toolset whose tools run only with the gateway's leave."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from pydantic_ai import DeferredToolRequests, DeferredToolResults, RunContext
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, ToolFailed
from pydantic_ai.tools import AgentDepsT
from pydantic_ai.toolsets import ToolsetTool, WrapperToolset

from secondkey_client.arguments import VALIDATED, private_copy, shown
from secondkey_client.errors import NotRun, Pending
from secondkey_client.gate import Gate, denying
from secondkey_client.paused import Recent


@dataclass
class SecondkeyToolset(WrapperToolset[AgentDepsT]):
    """With `pause`, a held call ends the run with `DeferredToolRequests`; see `wake`."""

    _: KW_ONLY
    gate: Gate = field(default_factory=Gate)
    pause: bool = False
    # A field, so that the copies which pydantic-ai makes for each run share it.
    _paused: Recent[str] = field(default_factory=Recent, repr=False)

    async def call_tool(
        self,
        name: str,
        tool_args: dict[str, Any],
        ctx: RunContext[AgentDepsT],
        tool: ToolsetTool[AgentDepsT],
    ) -> Any:
        key, proposal_id = (ctx.conversation_id, ctx.tool_call_id), None
        if ctx.tool_call_approved:  # Says only that the run was resumed.
            ours = _ours(ctx.tool_call_metadata)
            proposal_id = ours.get("proposal_id") or self._paused.get(key)
            # A tool may want its own user's approval as well, and `wake` is not that.
            ctx = replace(ctx, tool_call_approved=ours.get("user_approved", True))
        try:
            with denying():
                tool_args = private_copy(tool_args)
                reviewed = shown(tool_args, VALIDATED)
            permit = await self.gate.acheck(name, reviewed, proposal_id=proposal_id)
        except NotRun as stop:
            if self.pause and isinstance(stop, Pending):
                self._paused.put(key, stop.proposal_id)
                ours = stop.as_dict() | {"user_approved": ctx.tool_call_approved}
                raise ApprovalRequired(metadata={"secondkey": ours}) from None
            raise ToolFailed(str(stop)) from None
        try:
            result = await super().call_tool(name, tool_args, ctx, tool)
        except (ApprovalRequired, CallDeferred):
            self._paused.pop(key)  # That approval is spent, so the next entry asks afresh.
            raise  # The tool has not ended.
        except BaseException as error:
            await permit.areport(False, type(error).__name__)
            raise
        await permit.areport(True)
        return result


def held(requests: DeferredToolRequests) -> dict[str, str]:
    """Tool call id -> proposal id, for the calls that Secondkey paused."""
    found = {call_id: _ours(metadata) for call_id, metadata in requests.metadata.items()}
    return {call_id: ours["proposal_id"] for call_id, ours in found.items() if ours}


def wake(requests: DeferredToolRequests) -> DeferredToolResults:
    """Results that have each of those calls look at its proposal again. It approves nothing."""
    return DeferredToolResults(
        approvals=dict.fromkeys(held(requests), True),
        metadata={call_id: requests.metadata[call_id] for call_id in held(requests)},
    )


def _ours(metadata: Any) -> dict[str, Any]:
    ours = metadata.get("secondkey") if isinstance(metadata, dict) else None
    return ours if isinstance(ours, dict) else {}
