"""Arguments are checked against the tool's schema before anything else happens."""

from decimal import Decimal
from pathlib import Path

import jsonschema
import pytest

from ontologiq import Caller, Ontology, ToolError, load_project, read_sources
from tests.ontologiq.projects import CLERK, action, load, param, thing
from tests.ontologiq.warehouses import CLAIMS

ADJUSTER = Caller(("adjuster",))
# With no database behind them, these also show that preparing a call touches none.
OFFLINE = Ontology(load_project(read_sources(CLAIMS), Path("nowhere")))
BOUNDED = Ontology(
    load(
        thing(
            actions=[
                action(
                    param("amount decimal", minimum=0.5, maximum=100),
                    param("size integer", enum=[1, 2]),
                    param("code string", pattern=r"[A-Z]{2}\d"),
                    "day date",
                    "at timestamp",
                    "extra json",
                    dry_run=False,
                )
            ]
        )
    )
)


def refused(ontology, tool, arguments, caller):
    with pytest.raises(ToolError) as caught:
        ontology.prepare(tool, arguments, caller)
    return caught.value


PAY = {
    "an amount as text": ({"amount": "10000"}, "amount must be a number, not the string '10000'"),
    "an amount as a boolean": ({"amount": True}, "amount must be a number, not true"),
    "a null amount": ({"amount": None}, "not null"),
    "a list for an amount": ({"amount": [9000]}, "not a list"),
    "not a number": ({"amount": Decimal("NaN")}, "must be a number"),
    "a required param left out": ({}, "Missing required argument: amount"),
    "a misspelt dry_run": ({"amount": 1, "dryrun": True}, "Did you mean 'dry_run'?"),
    "dry_run as text": ({"amount": 1, "dry_run": "false"}, "dry_run must be true or false"),
    "a claim to be approved": ({"amount": 1, "approved_by": "boss"}, "Unknown argument"),
    "an empty key": ({"amount": 1, "claim_id": ""}, "must not be empty"),
    "a boolean key": ({"amount": 1, "claim_id": True}, "must be a string"),
    "a fractional key": ({"amount": 1, "claim_id": Decimal("501.0")}, "must be a string"),
    "an endless key": ({"amount": 1, "claim_id": "1" * 1001}, "longer than"),
    "a NUL in text": ({"amount": 1, "memo": "a\0"}, "NUL"),
    "endless text": ({"amount": 1, "memo": "a" * 100_001}, "longer than 100,000"),
}


@pytest.mark.parametrize(("arguments", "message"), PAY.values(), ids=PAY)
def test_payment_is_refused(arguments, message):
    error = refused(OFFLINE, "propose_claim_pay", {"claim_id": "501"} | arguments, ADJUSTER)
    assert error.code == "invalid_arguments"
    assert message in error.message


LIST = {
    "an offset": ({"offset": 3}, "Unknown argument 'offset'"),
    "a limit as text": ({"limit": "5"}, "whole number"),
    "an unknown field": ({"filter": {"regoin": "x"}}, "Did you mean 'region'?"),
    "an unknown test": ({"filter": {"claimed": {"like": 1}}}, "takes eq, ne"),
    "a value of the wrong type": ({"filter": {"claimed": "lots"}}, "must be a number"),
    "a date that is none": ({"filter": {"reported_at": "2021-02-30"}}, "a timestamp"),
    "null as a value": ({"filter": {"region": None}}, "is_null"),
    "no test": ({"filter": {"region": {}}}, "has no test"),
    "too many choices": ({"filter": {"region": ["x"] * 101}}, "1 to 100"),
    "too many digits": ({"filter": {"claimed": 10**25}}, "at most 20 digits"),
    "an unknown state in a filter": ({"filter": {"state": "shut"}}, "not a state"),
    "a filter on a sensitive value": ({"filter": {"medical_notes": {"is_null": True}}}, "withheld"),
    "a sort on a sensitive value": ({"sort": ["-medical_notes"]}, "withheld"),
    "SQL in a sort": ({"sort": ["claimed; --"]}, "has no field"),
}


@pytest.mark.parametrize(("arguments", "message"), LIST.values(), ids=LIST)
def test_listing_is_refused(arguments, message):
    error = refused(OFFLINE, "list_claim", arguments, ADJUSTER)
    assert error.code == "invalid_arguments"
    assert message in error.message


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        pytest.param("amount", Decimal("0.5"), Decimal("0.49"), id="minimum"),
        pytest.param("amount", 100, Decimal("100.000000000000000000001"), id="maximum"),
        pytest.param("size", 2, 3, id="enum"),
        pytest.param("size", Decimal("1.0"), True, id="true is not 1"),
        pytest.param("code", "AB1", "AB12", id="a pattern matches the whole text"),
        pytest.param("code", "AB1", "AB1\n", id="a pattern allows no final line feed"),
        pytest.param("day", "2030-01-31", "31/01/2030", id="date"),
        pytest.param("at", "2030-01-31T09:00:00+01:00", "tomorrow", id="timestamp"),
        pytest.param("extra", {"a": [1]}, "{}", id="json"),
        pytest.param("dry_run", False, True, id="dry_run false in the file is honoured"),
    ],
)
def test_declared_bounds(name, good, bad):
    prepared = BOUNDED.prepare("propose_thing_act", {"id": 1, name: good}, CLERK)
    assert prepared.params.get(name, False) is good
    error = refused(BOUNDED, "propose_thing_act", {"id": 1, name: bad}, CLERK)
    assert error.code == "invalid_arguments"


def test_params_are_delivered_exactly_and_the_canonical_arguments_prepare_again():
    text = "line\r\n\x1b[0m" + "x" * 2500
    given = {"dry_run": False, "text": text, "claim_id": 501}
    prepared = OFFLINE.prepare("propose_claim_add_note", given, ADJUSTER)
    assert list(prepared.arguments.items()) == [("claim_id", "501"), ("text", text)]
    assert OFFLINE.prepare("propose_claim_add_note", prepared.arguments, ADJUSTER) == prepared


def test_the_role_is_checked_before_the_arguments():
    assert refused(OFFLINE, "propose_policy_cancel", {"x": 1}, ADJUSTER).code == "denied_role"


def test_all_of_a_callers_roles_count():
    arguments = {"policy_no": "X", "reason": "r"}
    prepared = OFFLINE.prepare(
        "propose_policy_cancel", arguments, Caller(("adjuster", "supervisor"))
    )
    assert prepared.role == "supervisor"


def test_a_caller_is_offered_only_what_it_may_call():
    offered = [tool.name for tool in OFFLINE.tools_for(Caller(("finance",))) if tool.action]
    assert offered == [
        "propose_claim_pay",
        "propose_claim_add_note",
        "propose_payment_recall",
        "propose_policyholder_change_bank_account",
    ]
    assert not any(tool.action for tool in OFFLINE.tools_for(Caller()))


def test_an_unknown_tool_suggests_the_nearest():
    error = refused(OFFLINE, "get_claims", {}, ADJUSTER)
    assert (error.code, "'get_claim'" in error.message) == ("unknown_tool", True)


def test_input_schemas_are_valid_and_publish_the_bounds():
    for tool in [*OFFLINE.tools.values(), *BOUNDED.tools.values()]:
        jsonschema.Draft202012Validator.check_schema(tool.input_schema)
    inputs = BOUNDED.tools["propose_thing_act"].input_schema["properties"]
    assert inputs["amount"] == {"type": "number", "minimum": 0.5, "maximum": 100}
    assert inputs["code"]["pattern"] == r"^(?:[A-Z]{2}\d)$"


def test_touches_name_the_source_columns_that_reach_the_caller():
    def touches(tool, **arguments):
        return dict(OFFLINE.prepare(tool, arguments, ADJUSTER).touches)

    assert touches("traverse_claim_payments", claim_id=1) == {
        "claims": ("claim_id",),
        "payments": ("amount_eur", "bank_status", "claim_id", "payment_ref", "sent_on"),
    }
    assert "medical_notes" not in touches("list_claim")["claims"]
    assert touches("propose_claim_pay", claim_id=1, amount=1) == {"claims": ("claim_id",)}
    assert "paid_eur" in touches("propose_claim_pay", claim_id=1, amount=1, dry_run=True)["claims"]
