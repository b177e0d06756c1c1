"""What every framework's adapter promises, against the real framework and a real gateway."""

import asyncio
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated
from uuid import uuid4

import agents
import pydantic_ai
import pytest
from langchain_core.tools import InjectedToolCallId
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from pydantic import BaseModel, Field, field_validator
from secondkey_client import Client, Gate, Unavailable, langchain
from secondkey_client import pydantic_ai as for_pydantic_ai
from secondkey_client.openai_agents import SecondkeyGuardrail

from governance.models import Proposal
from tests.client.frameworks import AsyncLangChain, LangChain, OpenAIAgents, Paused, PydanticAI
from tests.client.setting import expire, once_held, reject, reported
from tests.support import world
from tests.support.processes import free_port

pytestmark = pytest.mark.usefixtures("agent")
LARGE = (900, "/books/main")


@pytest.fixture(params=[PydanticAI, LangChain, AsyncLangChain, OpenAIAgents])
def framework(request):
    return request.param


@pytest.fixture
def app(framework):
    return framework(pause=True)


@pytest.mark.parametrize("pause", [False, True])
def test_an_allowed_call_runs_and_is_reported(framework, pause):
    app = framework(pause=pause)
    assert app.start(amount=5) == "paid 5"
    assert app.runs == [(5, "/books/main")]
    assert reported() == [True]
    assert world.events().count("call.allowed") == 1


def test_a_denied_call_tells_the_model_why_and_what_next(app):
    told = app.start(amount=5, path="/vault/a")
    assert "/vault" in told and "change it or stop" in told
    assert not app.runs


def test_an_approved_call_runs_once_however_often_it_is_resumed(app):
    paused = app.start(amount=900)
    assert not app.runs
    world.approve(paused.proposal_id)

    assert app.resume(paused) == "paid 900"
    assert "approval has been used" in app.resume(paused)
    assert app.runs == [LARGE]
    assert Proposal.objects.get().result["succeeded"] is True


def test_resumes_that_race_run_it_once(app):
    paused = app.start(amount=900)
    world.approve(paused.proposal_id)
    told = world.together(*[lambda: app.resume(paused)] * 3)
    assert sorted("approval has been used" in text for text in told) == [False, True, True]
    assert app.runs == [LARGE]


def test_the_frameworks_own_approval_is_only_a_wake_up(app):
    paused = app.start(amount=900)
    again = app.resume(paused)
    assert paused.proposal_id in (again.proposal_id if isinstance(again, Paused) else again)
    assert not app.runs

    world.approve(paused.proposal_id)
    assert app.resume(again if isinstance(again, Paused) else paused) == "paid 900"
    assert Proposal.objects.count() == 1


@pytest.mark.parametrize(
    ("fate", "words"), [(reject, ["rejected", "Not today."]), (expire, ["expired", "Time ran out"])]
)
def test_a_resume_tells_the_model_how_the_proposal_ended(app, fate, words):
    paused = app.start(amount=900)
    fate(paused.proposal_id)
    told = app.resume(paused)
    assert all(word in told for word in words)
    assert not app.runs
    assert Proposal.objects.count() == 1


def test_arguments_swapped_on_resume_do_not_run(app):
    paused = app.start(amount=900)
    world.approve(paused.proposal_id)
    assert "not the call that was reviewed" in app.resume(paused, swap=9000)
    assert not app.runs
    assert app.resume(paused) == "paid 900"


def test_a_gateway_that_is_down_is_a_denial(app, monkeypatch):
    paused = app.start(amount=900)
    world.approve(paused.proposal_id)
    monkeypatch.setenv("SECONDKEY_URL", f"http://127.0.0.1:{free_port()}")
    assert "counts as a denial" in app.start(amount=5)
    assert "counts as a denial" in app.resume(paused)
    assert not app.runs


def test_without_pausing_the_model_is_told_to_wait_and_call_again(framework):
    app = framework()
    told = app.start(amount=900)
    assert str(Proposal.objects.get().pk) in told and "very same call again" in told
    world.approve(Proposal.objects.get().pk)
    assert app.start(amount=900) == "paid 900"
    assert "Not run yet" in app.start(amount=900)
    assert app.runs == [LARGE]


@pytest.mark.parametrize("pause", [False, True])
def test_a_call_can_wait_in_place(framework, pause):
    app = framework(gate=Gate(wait=60), pause=pause)
    assert once_held(world.approve, lambda: app.start(amount=900)) == "paid 900"


def test_what_is_reviewed_is_what_the_tool_receives(app):
    app.start(amount="900")
    assert Proposal.objects.get().arguments == {"amount": 900, "path": "/books/main"}


def test_an_argument_that_the_tool_drops_cannot_mislead_the_policies(framework):
    app = framework(gate=Gate(cwd="/vault"))
    app.start(amount=5, path="keys", cwd="/books")
    assert not app.runs


class Payee(BaseModel):
    name: str
    note: str = Field("none", exclude=True)


def test_typed_arguments_are_reviewed_whole(framework):
    def pay(amount: Decimal, on: date, path: Path, payee: Payee) -> str:
        """Pay."""
        return f"{amount!r} {on.year} {path.name} {payee.name}"

    app = framework(pay, pause=True)
    given = {"on": "2027-01-04", "path": "/books/a"}
    paused = app.start(amount="900.000000000000000001", payee={"name": "Ada"}, **given)
    amount = Decimal("900.000000000000000001")
    payee = {"name": "Ada", "note": "none"}
    assert Proposal.objects.get().arguments == given | {"amount": amount, "payee": payee}
    world.approve(paused.proposal_id)
    assert app.resume(paused) == f"{amount!r} 2027 a Ada"


def test_an_argument_may_be_called_keys(framework):
    def pay(amount: int, keys: list[str]) -> str:
        """Pay."""
        return keys[0]

    assert framework(pay).start(amount=5, keys=["a"]) == "a"


def test_a_generated_default_runs_as_it_was_reviewed(framework):
    def pay(amount: int, ref: str = Field(default_factory=lambda: uuid4().hex)) -> str:
        """Pay."""
        return ref

    app = framework(pay, gate=Gate(wait=60))
    assert (
        once_held(world.approve, lambda: app.start(amount=900))
        == (Proposal.objects.get().arguments["ref"])
    )


def test_a_tool_that_raises_is_reported_as_failed(app):
    with suppress(RuntimeError):
        app.start(amount=13)
    assert reported() == [False]


def test_a_failed_report_does_not_fail_the_tool(framework):
    class Deaf(Client):
        def report(self, *_):
            raise Unavailable("gone")

    assert framework(gate=Gate(Deaf())).start(amount=5) == "paid 5"


def test_pydantic_ai_resumed_by_hand_in_the_same_process_knows_its_proposal():
    agent = PydanticAI(pause=True).agent({"amount": 900})
    first = asyncio.run(agent.run("Pay."))
    expire(Proposal.objects.get().pk)
    results = pydantic_ai.DeferredToolResults(approvals={"call-1": True})
    run = agent.run(message_history=first.all_messages(), deferred_tool_results=results)
    assert "expired" in asyncio.run(run).output


def test_pydantic_ai_waking_is_not_the_approval_that_a_tool_itself_asks_for():
    def pay(context: pydantic_ai.RunContext, amount: int) -> str:
        if not context.tool_call_approved:
            raise pydantic_ai.ApprovalRequired
        return "paid"

    def resume(result, results):
        run = agent.run(message_history=result.all_messages(), deferred_tool_results=results)
        return asyncio.run(run)

    def approve_and_wake(result):
        world.approve(*for_pydantic_ai.held(result.output).values())
        return resume(result, for_pydantic_ai.wake(result.output))

    agent = PydanticAI(pay, pause=True).agent({"amount": 900})
    asking = approve_and_wake(asyncio.run(agent.run("Pay.")))
    assert asking.output.approvals and not for_pydantic_ai.held(asking.output)
    confirmed = resume(asking, pydantic_ai.DeferredToolResults(approvals={"call-1": True}))
    assert approve_and_wake(confirmed).output == "paid"


def test_langchain_calls_of_one_turn_each_keep_their_own_proposal():
    app = LangChain(pause=True)
    agent = app.agent(InMemorySaver(), {"amount": 5}, {"amount": 600}, {"amount": 700})
    result = app.invoke(agent, {"messages": ["Pay."]})
    for proposal in Proposal.objects.all():
        (world.approve if proposal.arguments["amount"] == 700 else reject)(proposal.pk)
    app.invoke(agent, langchain.wake(result))
    assert [amount for amount, _ in app.runs] == [5, 700]


def test_langchain_replayed_from_an_old_checkpoint_does_not_run_it_again():
    app = LangChain(pause=True)
    agent = app.agent(InMemorySaver(), {"amount": 900})
    app.invoke(agent, {"messages": ["Pay."]})
    checkpoint = agent.get_state(app.THREAD).config
    world.approve(Proposal.objects.get().pk)
    agent.invoke(Command(resume=True), checkpoint)
    app.agent(agent.checkpointer).invoke(Command(resume=True), checkpoint)
    assert app.runs == [LARGE]


def test_langchain_tools_keep_their_injected_arguments_and_own_interrupts():
    def pay(amount: int, call_id: Annotated[str, InjectedToolCallId]) -> str:
        """Pay."""
        return f"{call_id} {interrupt('Which account?')}"

    app = LangChain(pay, pause=True)
    agent = app.agent(InMemorySaver(), {"amount": 5})
    assert not langchain.held(app.invoke(agent, {"messages": ["Pay."]}))
    assert app.invoke(agent, Command(resume="savings"))["messages"][-2].content == "call-0 savings"


def test_langchain_validators_count_beside_an_injected_argument():
    class Payment(BaseModel):
        amount: int
        call_id: Annotated[str, InjectedToolCallId]

        @field_validator("amount")
        @classmethod
        def in_cents(cls, amount):
            return amount * 100

    def pay(amount, call_id):
        """Pay."""
        return f"{call_id} {amount}"

    app = LangChain(pay, pause=True)
    app.tool_options = {"args_schema": Payment}
    paused = app.start(amount=9)
    assert Proposal.objects.get().arguments == {"amount": 900}
    world.approve(paused.proposal_id)
    assert app.resume(paused) == "call-0 900"


def test_openai_guardrails_run_before_approval_spend_nothing():
    app = OpenAIAgents(pause=True)
    early = agents.ToolExecutionConfig(pre_approval_tool_input_guardrails=True)
    app.run_config = agents.RunConfig(tool_execution=early)
    assert app.start(amount=5) == "paid 5"
    paused = app.start(amount=900)
    world.approve(paused.proposal_id)
    assert app.resume(paused) == "paid 900"


def test_openai_tools_keep_their_own_need_for_approval():
    async def always(*_):
        return True

    app = OpenAIAgents(pause=True)
    for rule in (True, always):
        app.tool_options = {"needs_approval": rule}
        assert app.start(amount=5, path="/books/a").proposal_id is None
    assert not app.runs


def test_the_bare_openai_guardrail_stops_a_call():
    app = OpenAIAgents()
    agent, _ = app.agent({"amount": 5, "path": "/vault/a"})
    guardrail = SecondkeyGuardrail()
    agent.tools = [agents.function_tool(app.function, tool_input_guardrails=[guardrail])]
    assert "denied" in asyncio.run(app._run(agent, guardrail, "Pay."))
    assert not app.runs


@pytest.mark.parametrize("text", ["{", "[]", '{"amount": 900, "amount": 5}', '{"amount": "lots"}'])
def test_openai_arguments_that_cannot_be_read_are_sent_back_to_the_model(text):
    app = OpenAIAgents()
    agent, guardrail = app.agent(text)
    assert "Change the call" in asyncio.run(app._run(agent, guardrail, "Pay."))
    assert not app.runs


def test_openai_tools_keep_their_context_and_their_way_of_failing():
    async def pay(context: agents.RunContextWrapper, amount: int) -> str:
        raise RuntimeError(context.usage.requests)

    app = OpenAIAgents(pay)
    app.tool_options = {"failure_error_function": lambda context, error: f"failed at {error}"}
    assert app.start(amount=5) == "failed at 1"
    app.tool_options = {"failure_error_function": None}
    with pytest.raises(agents.UserError):
        app.start(amount=5)
    assert reported() == [False, False]


def test_an_openai_agent_used_as_a_tool_can_be_guarded(tmp_path):
    app = OpenAIAgents()
    agent, guardrail = app.agent({"input": "Go."})
    agent.tools = [guardrail.guard(app.agent()[0].as_tool("pay", "Pays."))]
    world.load_policies(tmp_path)
    assert asyncio.run(app._run(agent, guardrail, "Pay.")) == "Done."
    assert reported() == [True]
