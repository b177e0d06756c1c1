"""An OpenAI Agents guardrail that lets a tool run only with the gateway's leave."""

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from agents import (
    FunctionTool,
    RunContextWrapper,
    RunState,
    ToolApprovalItem,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
)
from agents.function_schema import function_schema
from agents.tool import (
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from secondkey_client import jsontext
from secondkey_client.arguments import validated
from secondkey_client.errors import BadArguments, NotRun, Pending
from secondkey_client.gate import Gate, Permit, denying
from secondkey_client.paused import Recent
from secondkey_client.threads import in_thread

_PAUSED = "paused"


class SecondkeyGuardrail(ToolInputGuardrail[Any]):
    """Use `guard` on function tools; give the guardrail itself to a local MCP server.

    With `pause`, a held call of a function tool interrupts the run; see `held` and `wake`.
    """

    def __init__(self, *, gate: Gate | None = None, pause: bool = False) -> None:
        super().__init__(self._check, name="secondkey")
        self.gate, self.pause = gate or Gate(), pause
        self.proposals: Recent[str] = Recent()

    def guard(self, tool: FunctionTool) -> FunctionTool:
        """A copy of `tool` that asks first, and reports how it ended. Works as a decorator."""
        return _GuardedTool(self, tool).tool

    def held(self, interruptions: Iterable[ToolApprovalItem]) -> dict[str, str]:
        """Tool call id -> proposal id, for the calls that Secondkey paused. Save it too."""
        found = {item.call_id: self.proposals.get(item.call_id) for item in interruptions}
        return {call: proposal for call, proposal in found.items() if call and proposal}

    def wake(self, state: RunState[Any], held: Mapping[str, str]) -> RunState[Any]:
        """Have each of those calls look at its proposal again. It approves nothing."""
        for item in state.get_interruptions():
            if item.call_id and item.call_id in held:
                self.proposals.put(item.call_id, held[item.call_id])
                state.approve(item)
        return state

    async def _check(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        try:
            with denying():
                arguments = _parsed(data.context.tool_arguments)
            await self.gate.acheck(data.context.tool_name, arguments)
        except NotRun as stop:
            return _rejection(stop)
        return ToolGuardrailFunctionOutput.allow()


@dataclass
class _Run:
    permit: Permit
    input: str
    error: BaseException | None = None


class _GuardedTool:
    """The three places where the SDK consults a tool, in their order."""

    def __init__(self, owner: SecondkeyGuardrail, original: FunctionTool) -> None:
        self.owner, self.gate, self.original = owner, owner.gate, original
        self.name = original.qualified_name
        self.model = None
        if function := getattr(original, "__wrapped__", None):
            self.model = function_schema(
                function,
                name_override=self.name,
                use_docstring_info=False,
                strict_json_schema=False,
            ).params_pydantic_model
        # What `needs_approval` learnt, so that one call is not decided and logged twice.
        self.answers: Recent[tuple[bytes, Permit | NotRun | str]] = Recent()
        self.runs: WeakKeyDictionary[RunContextWrapper[Any], _Run] = WeakKeyDictionary()
        self.inner = set_function_tool_failure_error_function(copy.copy(original), self.failed)
        self.tool = copy.copy(original)
        # Last, so that an approval is not spent on a call that another guardrail rejects.
        self.tool.tool_input_guardrails = [
            *(original.tool_input_guardrails or ()),
            ToolInputGuardrail(self.check, name="secondkey"),
        ]
        self.tool.on_invoke_tool = self.invoke
        # Given any rule, the SDK pauses on arguments that it cannot parse.
        if owner.pause or original.needs_approval:
            self.tool.needs_approval = self.needs_approval

    def arguments(self, given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        return validated(self.model, given) if self.model else (given, given)

    async def needs_approval(
        self, context: RunContextWrapper[Any], given: dict[str, Any], call_id: str
    ) -> bool:
        self.owner.proposals.pop(call_id)
        self.answers.pop(call_id)
        if await self.host_wants_approval(context, given, call_id):
            self.answers.put(call_id, (b"", _PAUSED))
            return True
        if not self.owner.pause:
            return False
        asked = b""
        try:
            with denying():
                reviewed = self.arguments(given)[1]
                asked = jsontext.dumps(reviewed)
            answer = await in_thread(lambda: self.gate.ask(self.name, reviewed))
        except Pending as pending:
            self.owner.proposals.put(call_id, pending.proposal_id)
            self.answers.put(call_id, (b"", _PAUSED))
            return True
        except NotRun as denial:
            self.answers.put(call_id, (asked, denial))
            return False
        self.answers.put(call_id, (asked, answer))
        return False

    async def host_wants_approval(
        self, context: RunContextWrapper[Any], given: dict[str, Any], call_id: str
    ) -> bool:
        rule: bool | Callable[..., Any] = self.original.needs_approval
        if not callable(rule):
            return rule
        # As the SDK does: a rule is trusted only with arguments that validation leaves alone.
        try:
            if self.arguments(given)[1] != given:
                return True
        except BadArguments:
            return False  # The guardrail refuses these.
        wanted = rule(context, given, call_id)
        return bool(await wanted if inspect.isawaitable(wanted) else wanted)

    async def check(self, data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
        context = data.context
        # With `pre_approval_tool_input_guardrails`, the SDK also comes here on its way to pausing.
        if self.answers.get(context.tool_call_id) == (b"", _PAUSED) and not _resumed(context):
            return ToolGuardrailFunctionOutput.allow()
        try:
            self.runs[context] = await self.admit(context, context.tool_arguments)
        except NotRun as stop:
            return _rejection(stop)
        return ToolGuardrailFunctionOutput.allow()

    async def admit(self, context: ToolContext[Any], text: str) -> _Run:
        with denying():
            handed, reviewed = self.arguments(_parsed(text))
            text, asked = jsontext.dumps(handed).decode(), jsontext.dumps(reviewed)
        earlier, answer = self.answers.pop(context.tool_call_id) or (b"", None)
        if _resumed(context):
            answer = self.owner.proposals.get(context.tool_call_id)
        elif earlier != asked:
            answer = None
        if isinstance(answer, NotRun):
            raise answer
        if not isinstance(answer, Permit):
            answer = await self.gate.acheck(self.name, reviewed, proposal_id=answer)
        return _Run(answer, text)

    async def invoke(self, context: ToolContext[Any], text: str) -> Any:
        # Whoever got here without passing the guardrail asks now.
        run = self.runs[context] = self.runs.get(context) or await self.admit(context, text)
        try:
            return await self.inner.on_invoke_tool(context, run.input)
        except BaseException as error:
            run.error = error
            raise
        finally:
            del self.runs[context]
            await run.permit.areport(not run.error, type(run.error).__name__ if run.error else "")

    async def failed(self, context: RunContextWrapper[Any], error: Exception) -> Any:
        """The SDK turns a tool's exception into text for the model, which looks like success."""
        if run := self.runs.get(context):
            run.error = error
        return await maybe_invoke_function_tool_failure_error_function(
            function_tool=self.original, context=context, error=error
        )


def _resumed(context: ToolContext[Any]) -> bool:
    return bool(context.is_tool_approved(context.qualified_tool_name, context.tool_call_id))


def _parsed(text: str) -> dict[str, Any]:
    """Fractions are floats, as they are for the SDK, which runs the tool with them."""
    try:
        arguments = jsontext.loads(text or "{}", fraction=float)
    except ValueError as error:
        raise BadArguments(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(arguments, dict):
        raise BadArguments("The arguments are not a JSON object.")
    return arguments


def _rejection(stop: NotRun) -> ToolGuardrailFunctionOutput:
    info = {"code": stop.code, "proposal_id": stop.proposal_id}
    return ToolGuardrailFunctionOutput.reject_content(str(stop), info)
