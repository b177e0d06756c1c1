"""One scripted agent in each framework: it calls `pay` once, and repeats what it is told.

`start` and `resume` give that text, or a `Paused`. A resume builds a new agent from saved state
alone, as another process would. `swap` changes the arguments in that state.
"""

import asyncio
import copy
import json
from dataclasses import dataclass
from typing import Any

import agents
import pydantic_ai
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from secondkey_client import langchain as for_langchain
from secondkey_client import pydantic_ai as for_pydantic_ai
from secondkey_client.openai_agents import SecondkeyGuardrail

agents.set_tracing_disabled(True)
pydantic_ai.models.ALLOW_MODEL_REQUESTS = False


@dataclass
class Paused:
    proposal_id: str
    state: Any


class Framework:
    tool_options = {}

    def __init__(self, function=None, **options):
        self.options, self.runs = options, []

        def pay(amount: int, path: str = "/books/main") -> str:
            """Pay an amount, and note it in a file."""
            self.runs.append((amount, path))
            if amount == 13:
                raise RuntimeError("unlucky")
            return f"paid {amount}"

        self.function = function or pay


class PydanticAI(Framework):
    def agent(self, arguments=None):
        def model(messages, info):
            if len(messages) == 1:
                return ModelResponse(parts=[ToolCallPart("pay", arguments, "call-1")])
            return ModelResponse(parts=[TextPart(str(messages[-1].parts[0].content))])

        tools = pydantic_ai.FunctionToolset([self.function])
        return pydantic_ai.Agent(
            FunctionModel(model),
            toolsets=[for_pydantic_ai.SecondkeyToolset(tools, **self.options)],
            output_type=[str, pydantic_ai.DeferredToolRequests],
        )

    def start(self, **arguments):
        return self._end(asyncio.run(self.agent(arguments).run("Pay.")))

    def resume(self, paused, swap=None):
        results = for_pydantic_ai.wake(paused.state.output)
        if swap:
            results.approvals["call-1"] = pydantic_ai.ToolApproved(override_args={"amount": swap})
        history = paused.state.all_messages()
        run = self.agent().run(message_history=history, deferred_tool_results=results)
        return self._end(asyncio.run(run))

    def _end(self, result):
        if isinstance(result.output, str):
            return result.output
        return Paused(for_pydantic_ai.held(result.output)["call-1"], result)


class ChatModel(GenericFakeChatModel):
    def bind_tools(self, tools, **_):
        return self


class LangChain(Framework):
    THREAD = {"configurable": {"thread_id": "1"}}

    def agent(self, saver, *calls, outer=()):
        asks = [{"name": "pay", "args": args, "id": f"call-{n}"} for n, args in enumerate(calls)]
        script = [AIMessage("", tool_calls=asks)] if calls else []
        return create_agent(
            ChatModel(messages=iter([*script, AIMessage("Done.")])),
            [tool(self.function, **self.tool_options)],
            middleware=[*outer, for_langchain.SecondkeyMiddleware(**self.options)],
            checkpointer=saver,
        )

    def invoke(self, agent, given):
        return agent.invoke(given, self.THREAD)

    def start(self, **arguments):
        saver = InMemorySaver()
        return self._end(self.invoke(self.agent(saver, arguments), {"messages": ["Pay."]}), saver)

    def resume(self, paused, swap=None):
        def changed(request):
            return request.override(tool_call=request.tool_call | {"args": {"amount": swap}})

        class Swapper(AgentMiddleware):
            def wrap_tool_call(self, request, handler):
                return handler(changed(request))

            async def awrap_tool_call(self, request, handler):
                return await handler(changed(request))

        result, saved = paused.state
        saver = _restored(saved)
        agent = self.agent(saver, outer=[Swapper()] if swap else [])
        return self._end(self.invoke(agent, for_langchain.wake(result)), saver)

    def _end(self, result, saver):
        if held := for_langchain.held(result):
            return Paused(*held.values(), (result, saver))
        return result["messages"][-2].content


def _restored(saver):
    """As from a backup, so that the same checkpoint can be resumed again."""
    restored = InMemorySaver()
    for part in ("storage", "writes", "blobs"):
        getattr(restored, part).update(copy.deepcopy(dict(getattr(saver, part))))
    return restored


class AsyncLangChain(LangChain):
    def invoke(self, agent, given):
        return asyncio.run(agent.ainvoke(given, self.THREAD))


class OpenAIAgents(Framework):
    run_config = None

    def agent(self, arguments=None):
        guardrail = SecondkeyGuardrail(**self.options)
        script = [] if arguments is None else [[function_call("pay", arguments, call_id="call-1")]]
        pay = agents.function_tool(self.function, strict_mode=False, **self.tool_options)
        model = ScriptedModel([*script, [assistant_message("Done.")]])
        return agents.Agent("payer", model=model, tools=[guardrail.guard(pay)]), guardrail

    def start(self, **arguments):
        agent, guardrail = self.agent(arguments)
        return asyncio.run(self._run(agent, guardrail, "Pay."))

    def resume(self, paused, swap=None):
        saved, held = paused.state
        agent, guardrail = self.agent()
        if swap:
            # The SDK notices an edited state by itself, so this one is whole: another call's.
            saved = self.start(amount=swap).state[0]

        async def run():
            state = await agents.RunState.from_string(agent, saved)
            return await self._run(agent, guardrail, guardrail.wake(state, json.loads(held)))

        return asyncio.run(run())

    async def _run(self, agent, guardrail, given):
        result = await agents.Runner.run(agent, given, run_config=self.run_config)
        if result.interruptions:
            held = guardrail.held(result.interruptions)
            return Paused(held.get("call-1"), (result.to_state().to_string(), json.dumps(held)))
        return agent.model.last_call.input[-1]["output"]
