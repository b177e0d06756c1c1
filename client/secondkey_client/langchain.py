"""LangChain middleware that runs each tool only with the gateway's leave."""

from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ToolCallRequest
from langchain_core.messages import ToolMessage
from langgraph.errors import GraphBubbleUp
from langgraph.func import task
from langgraph.types import Command, interrupt
from pydantic import BaseModel, create_model

from secondkey_client.arguments import VALIDATED, private_copy, shown, validated
from secondkey_client.errors import NotRun, Pending
from secondkey_client.gate import Gate, Permit, denying

Result = ToolMessage | Command[Any]


class SecondkeyMiddleware(AgentMiddleware):
    """List it last, so that no other middleware can change or repeat a call that it let through.

    With `pause`, a held call interrupts the graph, which needs a checkpointer. `skip` names tools
    that are not put to the gateway, such as the gateway's own.
    """

    def __init__(
        self, *, gate: Gate | None = None, pause: bool = False, skip: Collection[str] = ()
    ) -> None:
        super().__init__()
        self.gate, self.pause, self.skip = gate or Gate(), pause, frozenset(skip)

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Result]
    ) -> Result:
        if request.tool_call["name"] in self.skip:
            return handler(request)
        try:
            call = _Call(self.gate, request)
            while self.pause and (held := _recorded(call.look).result()):
                call.sleep(held)
            permit = call.answered() or call.check()
        except NotRun as stop:
            return _refusal(request, stop)
        try:
            result = handler(call.request)
        except GraphBubbleUp:
            raise  # The tool has not ended.
        except BaseException as error:
            permit.report(False, type(error).__name__)
            raise
        permit.report(_succeeded(result))
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Result]]
    ) -> Result:
        if request.tool_call["name"] in self.skip:
            return await handler(request)
        try:
            call = _Call(self.gate, request)
            while self.pause and (held := await _recorded(call.alook)):
                call.sleep(held)
            permit = call.answered() or await call.acheck()
        except NotRun as stop:
            return _refusal(request, stop)
        try:
            result = await handler(call.request)
        except GraphBubbleUp:
            raise
        except BaseException as error:
            await permit.areport(False, type(error).__name__)
            raise
        await permit.areport(_succeeded(result))
        return result


class _Call:
    """One entry into the tool node.

    A resume reruns the node from its top, but replays the results of its tasks. So each look at
    the gateway is a task whose result names the proposal, if the call is held. Leave to run is
    never a task's result, since a replay would grant it again.
    """

    def __init__(self, gate: Gate, request: ToolCallRequest) -> None:
        with denying():
            handed, self.reviewed = _arguments(request)
        self.gate, self.tool = gate, request.tool_call["name"]
        self.request = request.override(tool_call={**request.tool_call, "args": handed})
        self.proposal_id: str | None = None
        self._answer: Permit | NotRun | None = None
        self._held: dict[str, Any] | None = None

    def check(self) -> Permit:
        return self.gate.check(self.tool, self.reviewed, proposal_id=self.proposal_id)

    async def acheck(self) -> Permit:
        return await self.gate.acheck(self.tool, self.reviewed, proposal_id=self.proposal_id)

    def look(self) -> dict[str, Any] | None:
        with self._looking():
            self._answer = self.check()
        return self._held

    async def alook(self) -> dict[str, Any] | None:
        with self._looking():
            self._answer = await self.acheck()
        return self._held

    @contextmanager
    def _looking(self) -> Iterator[None]:
        self._held = None
        try:
            yield
        except Pending as pending:
            self._held = {"secondkey": pending.as_dict()}
        except NotRun as denial:
            self._answer = denial

    def sleep(self, held: dict[str, Any]) -> None:
        self.proposal_id = held["secondkey"]["proposal_id"]
        interrupt(held)  # Whatever it is resumed with is only a wake-up.

    def answered(self) -> Permit | None:
        if isinstance(self._answer, NotRun):
            raise self._answer
        return self._answer


def _recorded(look: Any) -> Any:
    """The future of `look()`, whose result the checkpointer keeps."""
    return task(name="secondkey")(look)()


def held(result: dict[str, Any]) -> dict[str, str]:
    """Interrupt id -> proposal id, for the calls that Secondkey paused in a run's result."""
    return {
        pause.id: pause.value["secondkey"]["proposal_id"]
        for pause in result.get("__interrupt__", ())
        if isinstance(pause.value, dict) and "secondkey" in pause.value
    }


def wake(result: dict[str, Any]) -> Command[Any]:
    """The input that has each of those calls look at its proposal again. It approves nothing."""
    return Command(resume=dict.fromkeys(held(result), True))


def _arguments(request: ToolCallRequest) -> tuple[dict[str, Any], dict[str, Any]]:
    given, tool = request.tool_call["args"], request.tool
    whole = tool and tool.args_schema
    if not (tool and isinstance(whole, type) and issubclass(whole, BaseModel)):
        handed = private_copy(given)
        return handed, shown(handed, VALIDATED)
    visible: Any = tool.tool_call_schema
    if not (injected := whole.model_fields.keys() - visible.model_fields.keys()):
        return validated(whole, given)
    # The graph fills these in later. `visible` will not do: it lacks the schema's validators.
    blanks: dict[str, Any] = dict.fromkeys(injected, (Any, None))
    handed, reviewed = validated(
        create_model(whole.__name__, __base__=whole, **blanks),
        {key: given[key] for key in given if key not in injected},
    )
    return handed, {key: reviewed[key] for key in reviewed if key not in injected}


def _refusal(request: ToolCallRequest, stop: NotRun) -> ToolMessage:
    call = request.tool_call
    return ToolMessage(str(stop), tool_call_id=call["id"], name=call["name"], status="error")


def _succeeded(result: Result) -> bool:
    return not (isinstance(result, ToolMessage) and result.status == "error")
