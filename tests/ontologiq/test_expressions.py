"""Expressions and values mean the same on every warehouse."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from ontologiq import WarehouseUnavailable
from tests.ontologiq.projects import action, call, column, prop, refusal, serving, thing, variant
from tests.ontologiq.warehouses import ADAPTERS

AN_HOUR_AGO = f"{datetime.now(UTC) - timedelta(hours=1):%Y-%m-%d %H:%M:%S}"
TABLES = f"""
CREATE TABLE things (
  id INTEGER, a INTEGER, b INTEGER, x DECIMAL(12,2), y DECIMAL(12,2), word VARCHAR(40),
  flag INTEGER, born DATE, died DATE, began TIMESTAMP, seen TIMESTAMP, doc JSON, missing INTEGER,
  ratio DOUBLE PRECISION
);
INSERT INTO things (id, a, b, x, y, word, flag, born, died, began, seen, doc, ratio) VALUES
  (1, 10, 4, 0.30, 0.10, 'Süd; 100%', 1, '2020-01-31', '2020-03-01', '2021-05-18T19:20:00',
   '{AN_HOUR_AGO}', '{{"n": [1, 2.5], "s": "a"}}', 0.25);
INSERT INTO things (id, a, flag) VALUES (2, 5, 0);
CREATE TABLE parts (thing_id INTEGER, a INTEGER);
INSERT INTO parts VALUES (1, 7), (1, 8), (2, 100);
"""
BASE = ("born date", "died date", "began timestamp", "net integer = a - b")


@pytest.fixture(scope="module", params=ADAPTERS)
def things(request, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("things"), request.param, TABLES) as ontology:
        yield ontology


def first_row(things, obj, **settings):
    with variant(things, obj, **settings) as ontology:
        return call(ontology, "get_thing", id=1)["rows"][0]


VALUES = {
    "an inlined property is bracketed": ("integer", "net * 2", 12),
    "and on the right of a minus": ("integer", "a - net", 4),
    "money is exact": ("decimal", "x - y - y - y", "0.00"),
    "and compares exactly": ("boolean", "y + y + y == x", True),
    "division keeps its fraction": ("decimal", "a / b", "2.5"),
    "division by zero is null": ("decimal", "a / (b - 4)", None),
    "remainder": ("integer", "a % b", 2),
    "a long sum": ("integer", " + ".join(["a"] * 120), 1200),
    "rounding": ("decimal", "round(a / 3, 2)", "3.33"),
    "a float declared decimal is a string": ("decimal", "ratio", "0.25"),
    "a boolean on an integer column is a boolean": ("boolean", "flag", True),
    "a number declared string is a string": ("string", "a", "10"),
    "json is an object": ("json", "doc", {"n": [1, 2.5], "s": "a"}),
    "a timestamp declared date is a date": ("date", "began", "2021-05-18"),
    "a date declared timestamp is midnight": ("timestamp", "born", "2020-01-31T00:00:00"),
    "joining text": ("string", "word || '!'", "Süd; 100%!"),
    "letter case beyond ASCII": ("string", "upper(word)", "SÜD; 100%"),
    "length counts characters": ("integer", "length(word)", 9),
    "left and right": ("string", "left(word, 2) || right(word, 2)", "Sü0%"),
    "equality minds case": ("boolean", "word == 'süd; 100%'", False),
    "equality minds trailing blanks": ("boolean", "word in ('Süd; 100% ')", False),
    "like minds case": ("boolean", "word like 's%'", False),
    "ilike does not": ("boolean", "word ilike 'SÜ%'", True),
    "not like": ("boolean", "word not like 'S%'", False),
    "quotes hide durations and placeholders": (
        "string",
        "'2d %s ? $1 \\ it''s'",
        "2d %s ? $1 \\ it's",
    ),
    "a T in a stored timestamp": ("boolean", "began < '2021-05-18 20:00:00'", True),
    "durations": ("timestamp", "began + 1w - 2d + 3h + 4m + 5s", "2021-05-23T22:24:05"),
    "a month ends where it must": ("date", "born + interval '1' month", "2020-02-29"),
    "days between dates": ("integer", "died - born", 30),
    "an alias pasted from a query": ("integer", "a * 2 AS twice", 20),
    "a cast": ("decimal", "cast(a / 3 as decimal(9, 2))", "3.33"),
    "a simple case minds case": ("integer", "case word when 'SÜD; 100%' then 1 else 2 end", 2),
    "deep nesting": ("integer", "abs(" * 25 + "a" + ")" * 25, 10),
    "days after a date": ("date", "born + 1", "2020-02-01"),
    "an age against a duration": ("boolean", "now() - began > 30d and 2h > now() - seen", True),
    "a date against now": ("boolean", "born < now() and died <= current_date", True),
    "parts of a date": ("integer", "year(born) + extract(month from died)", 2023),
    "the start of a month": ("date", "date_trunc('month', began)", "2021-05-01"),
    "null in a sum": ("integer", "a + missing", None),
    "a subquery": ("integer", "1 + (select sum(p.a) from parts p where p.thing_id = t.id)", 16),
    "a subquery's own column": ("integer", "0 + (select max(a) from parts)", 100),
    "the table by name": (
        "boolean",
        "exists (select 1 from parts where thing_id = things.id and a > net)",
        True,
    ),
    "datediff counts midnights": ("integer", "datediff(began, cast('2021-05-17' as date))", 1),
    "a cast to a whole number rounds": ("integer", "cast(x * 9 as integer)", 3),
    "greatest passes over null": ("integer", "greatest(missing, a, b)", 10),
    "nullif minds case": ("string", "nullif(word, 'süd; 100%')", "Süd; 100%"),
    "position minds case": ("integer", "position('s' in word)", 0),
    "a member of json": ("string", "doc ->> 's'", "a"),
    "an offset in a quoted moment": ("boolean", "began > '2021-05-18T20:00:00+02:00'", True),
    "a window sees every row": ("integer", "sum(a) over ()", 15),
}


@pytest.mark.parametrize(("kind", "sql", "expected"), VALUES.values(), ids=VALUES)
def test_value(things, kind, sql, expected):
    value = first_row(things, thing(*BASE, f"value {kind} = {sql}"))["value"]
    assert (value, type(value)) == (expected, type(expected))


def test_dates_that_are_not_properties_are_still_dates(things):
    assert first_row(things, thing("days integer = died - born"))["days"] == 30


def test_a_table_called_actor_in_a_property_is_not_the_actor(things):
    most = "most integer = 0 + (select max(actor.a) from parts actor where 7 in (actor.a))"
    with variant(things, thing(most, actions=[action(requires="most == 7")])) as ontology:
        assert call(ontology, "propose_thing_act", id=1).record == {"id": 1, "most": 7}


@pytest.mark.parametrize("adapter", ["duckdb", "postgres"])
def test_lists_uuids_and_zones(tmp_path, adapter):
    key = "0a0b0c0d-0000-4000-8000-000000000001"
    sql = f"""CREATE SCHEMA mart; CREATE TABLE mart."Things" AS SELECT UUID '{key}' AS "ID",
        ARRAY[7, 8] AS items, TIMESTAMPTZ '2021-01-01 10:00+02' AS began,
        INTERVAL '3 days' AS span"""
    fields = ("items json", "first integer = items[1]", "began timestamp", "span string")
    with serving(
        tmp_path, adapter, sql, thing(*fields, table="mart.Things", identity=["ID"])
    ) as found:
        assert call(found, "get_thing", ID=key.upper())["rows"] == [
            {"ID": key, "items": [7, 8], "first": 7, "began": "2021-01-01T08:00:00Z", "span": "P3D"}
        ]
        assert refusal(found, "get_thing", ID="1").code == "invalid_arguments"


def test_a_self_reference_is_the_source_column(things):
    row = first_row(things, thing("a integer = a + 1", "twice integer = a * 2"))
    assert (row["a"], row["twice"]) == (11, 22)


def test_an_identity_column_declared_as_a_property_is_one_field_of_that_type(things):
    assert first_row(things, thing("id string", "a integer")) == {"id": "1", "a": 10}


def test_states_take_the_first_that_is_true_and_null_is_not_true(things):
    states = {"unknown": "missing > 0", "big": "net * 2 > 10", "also_big": "a > 6"}
    with variant(things, thing(*BASE, state=states)) as ontology:
        assert column(call(ontology, "list_thing"), "state") == ["big", None]


def test_now_is_in_utc_whatever_the_zone_of_the_machine(things, monkeypatch):
    with monkeypatch.context() as patch:
        for name in ("TZ", "PGTZ"):
            patch.setenv(name, "Asia/Tokyo")
        time.tzset()
        row = first_row(things, thing("fresh boolean = seen >= now() - 2h"))
    time.tzset()
    assert row["fresh"] is True


def test_now_is_in_the_declared_zone(things):
    obj = thing("fresh boolean = seen >= now() - 2h")
    try:
        assert first_row(things, obj, timezone="Asia/Tokyo")["fresh"] is False
    except WarehouseUnavailable as error:
        assert (things.project.adapter, "time zone tables" in str(error)) == ("mysql", True)


def test_filters_see_a_field_as_its_declared_type(things):
    with variant(things, thing("flag boolean", "a string", "began date")) as ontology:
        for test in ({"flag": True}, {"a": {"starts_with": "1"}}, {"began": "2021-05-18"}):
            assert column(call(ontology, "list_thing", filter=test)) == [1]


def test_a_broken_expression_gives_no_driver_text(things):
    with variant(things, thing(prop("v string = no_such_function(word)"))) as ontology:
        error = refusal(ontology, "get_thing", id=1)
    assert error.code == "internal_error"
    assert "no_such_function" not in str(error)
    assert error.__cause__ is None
    assert error.__context__ is None or error.__suppress_context__
