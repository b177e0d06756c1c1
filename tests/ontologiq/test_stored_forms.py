"""Values that are not stored as their declared type, as in a table loaded from a CSV file."""

from decimal import Decimal

import pytest

from ontologiq import Caller
from ontologiq.authoring.views import create_views
from tests.ontologiq.projects import action, call, column, prop, serving, thing, variant
from tests.ontologiq.warehouses import ADAPTERS

TEXTS = """
CREATE TABLE things (
  id INTEGER, owed VARCHAR(9), paid VARCHAR(9), blocked VARCHAR(9), seen VARCHAR(30)
);
INSERT INTO things VALUES
  (1, '950', '1000', 'true', '2021-01-31T23:30:00Z'),
  (2, '9000.00', '007', 'N', '2021-02-01T03:00:00+05:00'),
  (3, '', 'n/a', '', '')
"""
FIELDS = ("owed decimal", "paid integer", "blocked boolean", "seen timestamp")


@pytest.fixture(scope="module", params=ADAPTERS)
def texts(request, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("texts"), request.param, TEXTS) as ontology:
        yield ontology


def verdicts(ontology, **params):
    """What `when` comes to on each record: true, false, or None for undecided."""
    ids = column(call(ontology, "list_thing"))
    holds = [call(ontology, "propose_thing_act", id=n, **params).needs_person for n in ids]
    return [None if "cannot be decided" in "".join(hold) else bool(hold) for hold in holds]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("amount > owed", [True, False, None]),
        ("owed > 1000", [False, True, None]),
        ("paid > owed", [True, False, None]),
        ("owed == 9000", [False, True, None]),
        ("owed - paid > 0", [False, True, None]),
        ("coalesce(owed, 0) > 1000", [False, True, False]),
        ("nullif(owed, '') > 1000", [False, True, None]),
        ("trimmed > 1000", [False, True, None]),
        ("label > 1000", [False, True, None]),
        ("large", [False, True, None]),
        ("blocked", [True, False, None]),
        ("not blocked and amount > 0", [False, True, None]),
        ("blocked == true", [True, False, None]),
        ("case when blocked then 1 else 0 end == 1", [True, False, False]),
        ("seen > '2021-01-31 23:00'", [True, False, None]),
        ("seen > '2021-02-01T00:00:00+01:00'", [True, False, None]),
        ("seen < now() - 2w", [True, True, None]),
        pytest.param("blocked == 'N'", [False, True, False], id="quoted text means the text"),
        pytest.param("paid like '00%'", [False, True, False], id="and so does a text function"),
    ],
)
def test_a_rule_reads_text_as_its_declared_type(texts, when, expected):
    more = ("trimmed decimal = trim(owed)", "large boolean = owed > 1000")
    label = {"name": "label", "type": "string", "column": "owed"}
    obj = thing(*FIELDS, *more, label, actions=[action("amount decimal", when=when)])
    with variant(texts, obj) as ontology:
        assert verdicts(ontology, amount=2000) == expected


def test_an_attribute_does_not_find_padded_text_by_its_number(texts):
    obj = thing(*FIELDS, read={"where": "paid == actor.account"})
    with variant(texts, obj) as ontology:
        for account, found in ((7, []), ("007", [2])):
            assert column(call(ontology, "list_thing", Caller((), {"account": account}))) == found


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"filter": {"owed": {"lt": 1000}}}, [1]),
        ({"filter": {"blocked": False}}, [2]),
        ({"filter": {"seen": "2021-01-31T22:00:00Z"}}, [2]),
        ({"sort": "paid"}, [2, 1, 3]),
        ({"sort": "seen"}, [2, 1, 3]),
        ({"state": "large"}, [2]),
    ],
)
def test_one_blank_spoils_no_listing(texts, arguments, expected):
    obj = thing(*FIELDS, state={"large": "owed > 1000", "else": "small"})
    with variant(texts, obj) as ontology:
        assert column(call(ontology, "list_thing", **arguments)) == expected
        assert list(create_views(ontology.warehouse)) == ["thing"]


@pytest.mark.parametrize("adapter", ["duckdb", "sqlite", "postgres"])
@pytest.mark.parametrize("stored", ["TIMESTAMPTZ", "VARCHAR(30)"])
def test_the_date_of_a_moment_is_that_of_the_projects_zone(tmp_path, adapter, stored):
    sql = f"CREATE TABLE things (id INT, seen {stored}); "
    sql += "INSERT INTO things VALUES (1, '2021-01-31T23:30:00Z')"
    with serving(tmp_path, adapter, sql, thing("seen date"), timezone="Asia/Tokyo") as ontology:
        found = call(ontology, "list_thing", filter={"seen": "2021-02-01"})
        assert column(found, "seen") == ["2021-02-01"]
        if stored == "TIMESTAMPTZ":
            obj = thing("seen timestamp", "day date = date(seen)")
            with variant(ontology, obj, timezone="Asia/Tokyo") as derived:
                assert column(call(derived, "list_thing"), "day") == ["2021-02-01"]


@pytest.mark.parametrize(
    ("adapter", "stored", "values"),
    [
        ("sqlite", "BOOLEAN", ("'t'", "'f'")),
        ("sqlite", "", ("-1", "0")),
        ("mysql", "BIT(1)", ("1", "0")),
        ("mysql", "VARCHAR(5)", ("'true'", "'false'")),
    ],
)
@pytest.mark.parametrize("sensitive", [False, True])
def test_a_flag_in_a_warehouse_that_has_no_booleans(tmp_path, adapter, stored, values, sensitive):
    sql = f"CREATE TABLE things (id INT, flag {stored}); "
    sql += "INSERT INTO things VALUES (1, {}), (2, {})".format(*values)
    obj = thing(prop("flag boolean", sensitive=sensitive), actions=[action(when="flag")])
    with serving(tmp_path, adapter, sql, obj) as ontology:
        assert verdicts(ontology) == [True, False]
        if not sensitive:
            assert column(call(ontology, "list_thing", filter={"flag": True})) == [1]


def test_a_blank_in_a_numeric_column_of_sqlite_is_no_large_number(tmp_path):
    sql = "CREATE TABLE things (id INT, owed REAL); INSERT INTO things VALUES (1, 950), (2, '')"
    obj = thing("owed decimal", actions=[action("amount decimal", when="amount > owed")])
    with serving(tmp_path, "sqlite", sql, obj) as ontology:
        assert verdicts(ontology, amount=2000) == [True, None]
        assert column(call(ontology, "list_thing", filter={"owed": {"gt": 5}})) == [1]


@pytest.mark.parametrize("adapter", ADAPTERS)
@pytest.mark.parametrize(
    ("stored", "declared", "value", "child"),
    [
        ("BOOLEAN", None, "true", "BOOLEAN"),
        ("BOOLEAN", "boolean", "false", "BOOLEAN"),
        ("INTEGER", "boolean", "1", "INTEGER"),
        ("VARCHAR(1)", "boolean", "'Y'", "VARCHAR(1)"),
        ("DATE", "timestamp", "'2021-01-02'", "DATE"),
        ("TIMESTAMP", "date", "'2021-01-02 10:00:00'", "TIMESTAMP"),
        ("VARCHAR(20)", "timestamp", "'2021-01-02 10:00:00'", "VARCHAR(20)"),
        ("TIME", None, "'10:00:00'", "TIME"),
        ("CHAR(5)", None, "'ab'", "VARCHAR(5)"),
        ("DOUBLE PRECISION", None, "1.5", "DECIMAL(5, 2)"),
    ],
)
def test_a_key_as_a_row_shows_it_leads_back_to_it(
    tmp_path, adapter, stored, declared, value, child
):
    sql = f"CREATE TABLE things (id {stored}); INSERT INTO things VALUES ({value}); "
    sql += f"CREATE TABLE parts (n INT, id {child}); INSERT INTO parts VALUES (7, {value})"
    parts = {"parts": {"type": "has_many", "target": "part"}}
    whole = {"whole": {"type": "belongs_to", "target": "thing"}}
    objects = [
        thing(*[f"id {declared}"] * bool(declared), relations=parts),
        thing(name="part", table="parts", identity=["n"], relations=whole),
    ]
    with serving(tmp_path, adapter, sql, *objects) as ontology:
        [row] = call(ontology, "list_thing")["rows"]
        shown = Decimal(str(row["id"])) if type(row["id"]) is float else row["id"]
        key = str(shown).lower() if type(shown) is bool else str(shown)
        assert call(ontology, "get_thing", id=key)["rows"] == [row]
        assert call(ontology, "list_thing", filter={"id": shown})["rows"] == [row]
        assert call(ontology, "traverse_part_whole", n=7)["rows"] == [row]
        assert column(call(ontology, "traverse_thing_parts", id=key), "n") == [7]


def test_a_view_has_one_column_for_a_key_and_its_lower_case_property(texts):
    obj = thing({"name": "id", "type": "integer", "column": "ID"}, table="upper", identity=["ID"])
    quote = "`" if texts.project.adapter == "mysql" else '"'
    with variant(texts, obj) as ontology:
        with ontology.warehouse.writing() as execute:
            execute(f"CREATE TABLE upper ({quote}ID{quote} INT)")
        assert list(create_views(ontology.warehouse)) == ["thing"]
