"""Rules over params, record and actor, and when a person is needed."""

from decimal import Decimal

import pytest

from ontologiq import Caller, ToolError
from tests.ontologiq.projects import (
    CLERK,
    action,
    call,
    param,
    prop,
    refusal,
    serving,
    spy,
    thing,
    variant,
)
from tests.ontologiq.warehouses import ADAPTERS

TABLES = """
CREATE TABLE things (id VARCHAR(9), total DECIMAL(12,2), paid DECIMAL(12,2), region VARCHAR(9),
                     due DATE, pin VARCHAR(9), team INTEGER);
INSERT INTO things VALUES ('a', 1000.10, 0.30, 'north', '2030-01-31', 'hush', 7),
                          ('..', 1, 0, 'north', NULL, NULL, NULL);
"""
FIELDS = (
    *("total decimal", "owed decimal = total - paid", "region string", "due date", "team integer"),
    prop("pin string", sensitive=True),
)
PARAMS = ("amount decimal", "n integer", "memo string", "rush boolean", "day date", "at timestamp")


@pytest.fixture(scope="module", params=ADAPTERS)
def things(request, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("things"), request.param, TABLES) as ontology:
        yield ontology


def outcome(things, act, attributes=None, **arguments):
    """The error's code, "ask" or "go"."""
    with variant(things, thing(*FIELDS, actions=[act])) as ontology:
        try:
            caller = Caller(("clerk",), attributes)
            found = call(ontology, "propose_thing_act", caller, **{"id": "a"} | arguments)
        except ToolError as error:
            return error.code
    return "ask" if found.needs_person else "go"


WHEN = {
    "the threshold itself": ("amount > 500", {"amount": 500}, "go"),
    "a hair above it": ("amount > 500", {"amount": Decimal("500.00000000000000000001")}, "ask"),
    "between": ("n between 1 and 5", {"n": 6}, "go"),
    "arithmetic": ("n * 2 > 5", {"n": 3}, "ask"),
    "a bare flag": ("rush", {"rush": False}, "go"),
    "an omitted param cannot be decided": ("amount > 500", {}, "ask"),
    "nor can its negation": ("not (amount <= 500)", {}, "ask"),
    "nor beside the record": ("amount > owed", {}, "ask"),
    "unless the rest decides": ("n > 5 and amount > 500", {"n": 1}, "go"),
    "a test for absence": ("memo is null or region == 'south'", {"memo": "x"}, "go"),
    "a default": ("coalesce(amount, 0) > owed", {}, "go"),
    "a share of the record": ("amount > total * 0.1", {"amount": Decimal("100.01")}, "go"),
    "a cent more": ("amount > total * 0.1", {"amount": Decimal("100.02")}, "ask"),
    "a flag beside the record": ("rush and region == 'north'", {"rush": True}, "ask"),
    "text minds case": ("memo != region", {"memo": "North"}, "ask"),
    "a function that only the warehouse has": ("trim(memo) != 'ok'", {"memo": " ok "}, "go"),
    "a date against text": ("day > '2030-01-01'", {"day": "2029-12-31"}, "go"),
    "a date against the record": ("day > due", {"day": "2030-01-31"}, "go"),
    "a moment against now": ("at < now() + 1d", {"at": "2099-01-01T00:00:00Z"}, "go"),
    "an offset counts": ("at >= due", {"at": "2030-01-31T00:30:00+01:00"}, "go"),
    "text against a number": ("memo > 5", {"memo": "1"}, "ask"),
    "text against a numeric field": ("memo > total", {"memo": "lots"}, "ask"),
    "an unverified actor": ("actor.junior is not null", {}, "ask"),
    "a rule that the warehouse cannot run": ("nonesuch(n) > team", {"n": 1}, "ask"),
    "a negative number": ("amount > 500", {"amount": -5000}, "ask"),
}


@pytest.mark.parametrize(("when", "arguments", "expected"), WHEN.values(), ids=WHEN)
def test_approval_rule(things, when, arguments, expected):
    assert outcome(things, action(*PARAMS, when=when), **arguments) == expected


REQUIRES = {
    "all that is owed": ("amount <= owed", {"amount": Decimal("999.80")}, "go"),
    "a cent more": ("amount <= owed", {"amount": Decimal("999.81")}, "precondition_failed"),
    "an omitted param": ("amount <= owed", {}, "precondition_failed"),
    "more digits than can be compared": ("amount <= owed", {"amount": 10**30}, "invalid_arguments"),
    "a sensitive property": ("pin == 'hush'", {}, "go"),
    "params alone": ("n < 3", {"n": 3}, "precondition_failed"),
    "an unverified actor": ("actor.team == team", {}, "policy_unverifiable"),
}


@pytest.mark.parametrize(("rule", "arguments", "expected"), REQUIRES.values(), ids=REQUIRES)
def test_precondition(things, rule, arguments, expected):
    assert outcome(things, action(*PARAMS, requires=rule), **arguments) == expected


WHERE = {
    "registered attributes": ("region == actor.region", {"region": "north"}, "go"),
    "another case": ("region == actor.region", {"region": "NORTH"}, "denied_policy"),
    "a missing attribute": ("region != actor.region", {"other": 1}, "denied_policy"),
    "no attributes": ("region == actor.region", {}, "policy_unverifiable"),
    "a list as one value": ("region == actor.region", {"region": ["north"]}, "policy_unverifiable"),
    "membership": ("region in actor.regions", {"regions": ["south", "north"]}, "go"),
    "membership in brackets": ("team in (actor.teams)", {"teams": [1, 7]}, "go"),
    "membership of one": ("region in actor.regions", {"regions": "north"}, "go"),
    "membership of none": ("region in actor.regions", {"regions": []}, "denied_policy"),
    "a missing list": ("region not in actor.barred", {"other": 1}, "denied_policy"),
    "membership without the record": ("'pay' in actor.scopes", {"scopes": ["pay"]}, "go"),
    "a number as text": ("total <= actor.cap", {"cap": "999"}, "denied_policy"),
    "a word for a number": ("total <= actor.cap", {"cap": "lots"}, "denied_policy"),
    "a word in a sum": ("owed * 2 <= actor.cap + 1", {"cap": "lots"}, "denied_policy"),
    "zero is not any text": ("region == actor.region", {"region": 0}, "denied_policy"),
    "true is not a number": ("team >= actor.level", {"level": True}, "denied_policy"),
    "a float": ("total <= actor.cap", {"cap": 1000.1}, "go"),
    "a flag": ("actor.boss or region == 'south'", {"boss": True}, "go"),
    "a word for a flag": ("actor.boss or region == 'south'", {"boss": "1 no"}, "denied_policy"),
    "params too": ("n <= actor.cap and team == 7", {"cap": 9}, "go"),
}


@pytest.mark.parametrize(("where", "attributes", "expected"), WHERE.values(), ids=WHERE)
def test_policy(things, where, attributes, expected):
    assert outcome(things, action(*PARAMS, where=where), attributes, n=5) == expected


def test_a_declared_minimum_allows_a_negative_number(things):
    assert outcome(things, action(param("n integer", minimum=-9)), n=-5) == "go"


def test_a_word_that_is_both_is_the_param_in_when_and_the_field_in_requires(things):
    assert outcome(things, action("total decimal", when="total > 5"), total=1) == "go"
    assert outcome(things, action("total decimal", requires="total > 5"), total=1) == "go"
    both = action("total decimal", requires="params.total > record.total")
    assert outcome(things, both, total=1) == "precondition_failed"


def test_a_key_that_could_never_be_sent_is_refused(things):
    assert outcome(things, action(), id="..") == "invalid_arguments"


def test_all_three_rules_are_judged_in_the_one_query_that_fetches_the_record(things):
    act = action(
        *PARAMS, where="team == actor.team", requires="amount <= owed", when="amount > team"
    )
    with variant(things, thing(*FIELDS, actions=[act])) as ontology:
        call(ontology, "get_thing", id="a")
        sent = spy(ontology)
        found = call(
            ontology, "propose_thing_act", Caller(("clerk",), {"team": 7}), id="a", amount=8
        )
    assert len(sent) == 1
    assert found.needs_person == ("Approval is needed when amount > team. Here, amount is 8.",)
    assert (found.identity, found.redacted_properties) == ({"id": "a"}, ("pin",))


def test_the_stored_key_is_what_goes_to_the_endpoint(claims):
    finance = Caller(("finance",))
    assert refusal(claims, "propose_payment_recall", finance, payment_ref=7).code == "not_found"
    found = call(claims, "propose_payment_recall", finance, payment_ref="0007")
    assert found.identity == {"payment_ref": "0007"}
    assert (
        refusal(claims, "propose_payment_recall", CLERK, payment_ref="0007").code == "denied_role"
    )
