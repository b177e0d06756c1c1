import asyncio
import inspect
import threading
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from pydantic import BaseModel, Field, RootModel
from secondkey_client import Denied, Gate, Pending, guard

from governance.models import Proposal
from tests.client.setting import expire, once_held, reject, reported, waiting
from tests.support import world
from tests.support.processes import eventually, free_port

pytestmark = pytest.mark.usefixtures("agent")


@pytest.fixture(params=["function", "coroutine", "generator", "async generator"])
def payer(request):
    """`payer(**options)` gives a guarded `pay` of each kind, as a plain function."""

    def function(amount, notes=None, path="/books/main"):
        return 10 // amount, amount, notes

    async def coroutine(amount, notes=None, path="/books/main"):
        return function(amount, notes)

    def generator(amount, notes=None, path="/books/main"):
        yield function(amount, notes)

    async def async_generator(amount, notes=None, path="/books/main"):
        yield function(amount, notes)

    async def only(items):
        return [item async for item in items].pop()

    chosen, finish = {
        "function": (function, lambda result: result),
        "coroutine": (coroutine, asyncio.run),
        "generator": (generator, lambda items: list(items).pop()),
        "async generator": (async_generator, lambda items: asyncio.run(only(items))),
    }[request.param]

    def payer(**options):
        guarded = guard(name="pay", gate=Gate(**options))(chosen)
        assert inspect.signature(guarded) == inspect.signature(chosen)
        return lambda *args, **kwargs: finish(guarded(*args, **kwargs))[1:]

    return payer


def test_allowed_and_denied_calls_and_their_outcomes(payer):
    pay = payer()
    assert pay(5) == (5, None)
    with pytest.raises(ZeroDivisionError):
        pay(0)
    with pytest.raises(Denied, match="/vault"):
        pay(5, path="/vault/a")
    assert reported() == [True, False]


def test_an_approval_is_for_one_run_with_those_arguments(payer):
    pay = payer()
    with pytest.raises(Pending) as held:
        pay(900)
    assert waiting().arguments == {"amount": 900, "notes": None, "path": "/books/main"}
    world.approve(held.value.proposal_id)
    with pytest.raises(Pending):
        pay(9000)
    assert pay(amount=900) == (900, None)
    with pytest.raises(Pending):
        pay(900)


@pytest.mark.parametrize(("fate", "code"), [(reject, "rejected"), (expire, "expired")])
def test_a_wait_can_end_in_a_denial(payer, fate, code):
    denial = once_held(fate, lambda: payer(wait=60)(900))
    assert isinstance(denial, Denied) and denial.code == code


def test_arguments_changed_while_it_waits_do_not_reach_the_function(payer):
    notes = {"to": ["ada"]}

    def meddle(proposal_id):
        notes["to"].append("eve")
        world.approve(proposal_id)

    assert once_held(meddle, lambda: payer(wait=60)(900, notes)) == (900, {"to": ["ada"]})


def test_a_gateway_that_is_down_or_not_set_up_is_a_denial(payer, monkeypatch):
    for url, code in [(f"http://127.0.0.1:{free_port()}", "unavailable"), ("", "misconfigured")]:
        monkeypatch.setenv("SECONDKEY_URL", url)
        with pytest.raises(Denied) as caught:
            payer()(5)
        assert caught.value.code == code


def test_a_change_of_folder_while_it_waits_is_another_call(monkeypatch, tmp_path):
    def move(proposal_id):
        monkeypatch.chdir(tmp_path)
        world.approve(proposal_id)

    denial = once_held(move, lambda: Gate(wait=60).check("pay", {"amount": 900}))
    assert denial.code == "arguments_differ"


class Text(str):
    pass


def circular():
    (value := []).append(value)
    return value


@pytest.mark.parametrize(
    "value",
    [
        object(),
        b"bytes",
        {1, 2},
        {1: "a"},
        float("nan"),
        Decimal("Infinity"),
        Path("/books"),
        [date(2027, 1, 4)],
        Text("a"),
        "\ud800",
        circular(),
        threading.Lock(),
    ],
    ids=lambda value: type(value).__name__,
)
def test_what_json_cannot_hold_is_refused(value):
    @guard
    def note(text: str, extra: Any): ...

    for arguments in [(value, None), ("", value)][isinstance(value, Text) :]:
        with pytest.raises(Denied, match="Change the call"):
            note(*arguments)
    assert "call.allowed" not in world.events()


class Speed(Enum):
    FAST = "fast"


@dataclass
class Payee:
    since: date


def test_declared_types_methods_and_spread_arguments():
    class Books:
        @guard(ignore=["lock"])
        def pay(self, path: "Path | None", lock, *payees: Payee, speed: Speed = Speed.FAST, **more):
            return self, lock

    books, lock = Books(), threading.Lock()
    arguments = Path("/books/a"), lock, Payee(date(2027, 1, 4))
    with pytest.raises(Pending):
        books.pay(*arguments, amount=900)
    assert waiting().arguments == {
        "path": "/books/a",
        "payees": [{"since": "2027-01-04"}],
        "speed": "fast",
        "amount": 900,
    }
    world.approve(waiting().pk)
    assert books.pay(*arguments, amount=900) == (books, lock)
    with pytest.raises(Denied, match="Two arguments"):
        books.pay(*arguments, payees=[])


class Codes(RootModel[list[str]]):
    def __iter__(self):
        return iter(self.root)


class Order(BaseModel, extra="allow"):
    keys: Codes
    source: str = Field(alias="from")


def test_a_pydantic_model_is_reviewed_as_what_it_holds():
    @guard
    def pay(amount: int, order: Order): ...

    given = {"keys": ["ab"], "from": "a", "note": "n"}
    with pytest.raises(Pending):
        pay(900, Order(**given))
    assert waiting().arguments["order"] == {"keys": {"root": ["ab"]}, "source": "a", "note": "n"}
    with pytest.raises(Denied, match="Two fields are called source"):
        pay(5, Order(**given, source="b"))


@pytest.mark.parametrize("given", ["pay", staticmethod(abs), classmethod(abs), partial(pow, 900)])
def test_what_is_not_a_function_is_refused_at_once(given):
    with pytest.raises(TypeError, match="directly above the def"):
        guard(given, name="pay")


def test_waiting_coroutines_block_nothing_and_spend_nothing_once_cancelled():
    @guard(gate=Gate(wait=60))
    async def pay(amount):
        return amount

    async def run():
        held = [asyncio.create_task(pay(900)) for _ in range(12)]
        await asyncio.to_thread(eventually, lambda: world.events().count("call.repeated") == 11)
        assert await pay(5) == 5
        for task in held:
            task.cancel()

    asyncio.run(run())
    world.approve(waiting().pk)
    eventually(lambda: not any(thread.name == "secondkey" for thread in threading.enumerate()))
    assert Proposal.objects.get().status == "approved"
