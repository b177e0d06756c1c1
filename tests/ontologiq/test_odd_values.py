"""Keys, numbers and joins of the kinds that real tables and careless callers bring."""

from decimal import Decimal

import pytest

from ontologiq import Caller, Ontology
from tests.ontologiq.projects import (
    CLERK,
    action,
    call,
    column,
    load,
    prop,
    refusal,
    serving,
    thing,
    variant,
)
from tests.ontologiq.warehouses import ADAPTERS

TABLE = """
CREATE TABLE things (id INTEGER, credit DECIMAL(10, 2), team VARCHAR(9));
INSERT INTO things VALUES (1, 100, 'open'), (2, 100, 'red')
"""


@pytest.fixture(scope="module", params=ADAPTERS)
def things(request, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("odd"), request.param, TABLE, thing()) as ontology:
        yield ontology


def every_page(ontology, **arguments):
    rows = []
    for _ in range(9):
        page = call(ontology, "list_thing", limit=1, **arguments)
        rows += column(page)
        if "next_cursor" not in page:
            return rows
        arguments["cursor"] = page["next_cursor"]
    pytest.fail(f"the pages do not end: {rows}")


@pytest.mark.parametrize(
    ("kind", "when", "value", "needed"),
    [
        ("decimal", "coalesce(v, 0) > credit", Decimal("9000." + "0" * 30), True),
        ("decimal", "coalesce(v, 0) > credit", Decimal("10." + "0" * 30), False),
        ("decimal", "v > credit", Decimal("0." + "0" * 30), False),
        ("decimal", "coalesce(v, 0) > credit", None, False),
        ("string", "coalesce(v, 0) > credit", "9,000", True),
        ("string", "coalesce(v, 0) > credit", "90", False),
        ("string", "case when v > credit then 1 else 0 end == 1", "lots", True),
    ],
)
def test_a_value_that_was_given_never_passes_for_one_left_out(things, kind, when, value, needed):
    obj = thing("credit decimal", actions=[action(f"v {kind}", when=when)])
    with variant(things, obj) as ontology:
        given = {} if value is None else {"v": value}
        assert bool(call(ontology, "propose_thing_act", id=1, **given).needs_person) is needed


def test_a_read_entry_that_needs_attributes_spoils_no_other(things):
    mine, public = {"where": "team == actor.team"}, {"where": "team == 'open'"}
    with variant(things, thing("team string", read=[mine, public])) as ontology:
        assert column(call(ontology, "list_thing")) == [1]
        assert column(call(ontology, "list_thing", Caller((), {"team": "red"}))) == [1, 2]
    with variant(things, thing("team string", read=[mine])) as ontology:
        assert refusal(ontology, "list_thing").code == "policy_unverifiable"


@pytest.mark.parametrize("restriction", [{"sensitive": True}, {"read": {"roles": ["boss"]}}])
@pytest.mark.parametrize("place", ["derived", "other object", "target"])
def test_a_join_does_not_show_data_that_is_withheld_elsewhere(restriction, place):
    relations = {"person": {"type": "belongs_to", "target": "person", "join": "ssn"}}
    own = [prop("hidden string = trim(ssn)", **restriction)] if place == "derived" else []
    objects = [thing(*own, relations=relations), thing(name="person", table="people")]
    if not own:
        table = "people" if place == "target" else "things"
        objects.append(thing(prop("ssn string", **restriction), name="secret", table=table))
    ontology = Ontology(load(*objects))
    assert refusal(ontology, "traverse_thing_person", id=1).code == "denied_role"
    offered = {tool.name for tool in ontology.tools_for(Caller(("boss",)))}
    assert ("traverse_thing_person" in offered) is ("read" in restriction)


@pytest.mark.parametrize(
    ("adapter", "kind", "literal"),
    [
        ("duckdb", "BLOB", "unhex('{}')"),
        ("sqlite", "BLOB", "x'{}'"),
        ("postgres", "BYTEA", r"'\x{}'"),
        ("mysql", "BINARY(2)", "x'{}'"),
    ],
)
def test_a_binary_key_is_found_as_it_is_listed(tmp_path, adapter, kind, literal):
    keys = ["00ff", "6162", "ff00"]
    rows = ", ".join(f"({literal.format(key)})" for key in keys)
    sql = f"CREATE TABLE things (id {kind}); INSERT INTO things VALUES {rows}"
    with serving(tmp_path, adapter, sql, thing(actions=[action()])) as ontology:
        assert every_page(ontology) == keys
        for key in keys:
            assert call(ontology, "propose_thing_act", CLERK, id=key.upper()).identity == {
                "id": key
            }
        assert refusal(ontology, "get_thing", id="xyz").code == "invalid_arguments"


@pytest.mark.parametrize("adapter", ["duckdb", "mysql"])
def test_pages_hold_every_row_of_an_enum_key_once(tmp_path, adapter):
    sql = """CREATE TABLE things (id ENUM('low', 'mid', 'high'));
        INSERT INTO things VALUES ('low'), ('mid'), ('high')"""
    with serving(tmp_path, adapter, sql, thing()) as ontology:
        assert every_page(ontology) == ["high", "low", "mid"]
        assert every_page(ontology, sort="-id") == ["mid", "low", "high"]


def test_pages_end_though_the_collation_ties_two_keys(tmp_path):
    sql = "CREATE TABLE things (id VARCHAR(1)); INSERT INTO things VALUES ('a'), ('A'), ('b')"
    with serving(tmp_path, "mysql", sql, thing()) as ontology:
        assert every_page(ontology)[-1] == "b"


def test_the_end_of_time_is_a_moment_on_sqlite_in_any_zone(tmp_path):
    sql = "CREATE TABLE things (id INT, ends TIMESTAMP); "
    sql += "INSERT INTO things VALUES (1, '9999-12-31T23:59:59Z'), (2, '2000-01-01')"
    obj = thing("ends timestamp", state={"current": "ends > now()", "else": "past"})
    with serving(tmp_path, "sqlite", sql, obj, timezone="Asia/Tokyo") as ontology:
        assert column(call(ontology, "list_thing"), "state") == ["current", "past"]


def test_sunday_is_the_first_day_of_the_week(things):
    days = [f"d{day} integer = dayofweek(cast('2020-02-0{day}' as date))" for day in (1, 2)]
    with variant(things, thing(*days)) as ontology:
        assert call(ontology, "get_thing", id=1)["rows"] == [{"id": 1, "d1": 7, "d2": 1}]
