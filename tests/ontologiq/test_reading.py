"""Filters, sorting, cursors, counts and traversal."""

import operator
import random
from decimal import Decimal

import pytest

from ontologiq import Caller
from tests.ontologiq.projects import call, column, refusal, serving, spy, thing, variant
from tests.ontologiq.warehouses import ADAPTERS

FIELDS = {
    "n": ("integer", [None, -1, 0, 2, 10]),
    "price": ("decimal", [None, Decimal("0.10"), Decimal("9.99"), Decimal("10.00")]),
    "word": ("string", [None, "", "a", "A", "a b", "B", "é", "50%", "a_b", "o'k"]),
    "day": ("date", [None, "2020-01-02", "2020-11-01"]),
    "began": ("timestamp", [None, "2020-01-02T09:00:00", "2020-01-02T10:30:00"]),
    "ok": ("boolean", [None, True, False]),
}
TESTS = {
    "eq": operator.eq,
    "lt": operator.lt,
    "lte": operator.le,
    "gt": operator.gt,
    "gte": operator.ge,
    "in": lambda value, options: value in options,
    "contains": lambda value, part: part.lower() in value.lower(),
    "starts_with": lambda value, part: value.lower().startswith(part.lower()),
}
_random = random.Random(0)
ROWS = [
    {"id": index} | {name: _random.choice(options) for name, (_, options) in FIELDS.items()}
    for index in range(60)
]
THING = thing(*(f"{name} {kind}" for name, (kind, _) in FIELDS.items()))


def literal(value):
    if isinstance(value, str):
        return "'{}'".format(value.replace("'", "''"))
    return "NULL" if value is None else str(value)


@pytest.fixture(scope="module", params=ADAPTERS)
def things(request, tmp_path_factory):
    rows = ", ".join(f"({', '.join(map(literal, row.values()))})" for row in ROWS[::-1])
    sql = f"""
    CREATE TABLE things (id INTEGER, n INTEGER, price DECIMAL(8,2), word VARCHAR(9), day DATE,
                         began TIMESTAMP, ok BOOLEAN);
    INSERT INTO things VALUES {rows};
    CREATE TABLE texts (id INTEGER, body TEXT);
    INSERT INTO texts VALUES (1, 'a\x1b[31mred\x07\u202e\U000e0041\tb'), (2, '{"x" * 2001}');
    CREATE TABLE tags (id VARCHAR(9), thing_ref VARCHAR(9));
    INSERT INTO tags VALUES ('a', '7'), ('b', 'seven'), ('c', NULL), ('d', '7');
    """
    with serving(tmp_path_factory.mktemp("things"), request.param, sql, THING) as ontology:
        yield ontology


def pages(ontology, tool, **arguments):
    page = call(ontology, tool, **arguments)
    yield page
    while page.get("truncated"):
        page = call(ontology, tool, **arguments, cursor=page["next_cursor"])
        yield page


def random_test(rng):
    name = rng.choice(list(FIELDS))
    kind, options = FIELDS[name]
    names = ["eq", "ne", "in", "not_in", "is_null"] + ["lt", "lte", "gt", "gte"] * (
        kind != "boolean"
    )
    test = rng.choice(names + ["contains", "starts_with"] * (kind == "string"))
    if test == "is_null":
        return name, test, rng.random() < 0.5
    return (
        name,
        test,
        rng.sample(options[1:], 2) if test.endswith("in") else rng.choice(options[1:]),
    )


def holds(value, test, operand):
    if test == "is_null":
        return (value is None) == operand
    if test in ("ne", "not_in"):
        return not holds(value, {"ne": "eq", "not_in": "in"}[test], operand)
    return value is not None and TESTS[test](value, operand)


@pytest.mark.parametrize("seed", range(40))
def test_filter_sort_and_cursor_agree_with_a_plain_reference(things, seed):
    rng = random.Random(seed)
    tests = {n: {t: v} for n, t, v in (random_test(rng) for _ in range(rng.randrange(3)))}
    sort = [rng.choice(["", "-"]) + n for n in rng.sample([*FIELDS, "id"], rng.randrange(4))]
    rows = [r for r in ROWS if all(holds(r[n], *t) for n in tests for t in tests[n].items())]
    for term in reversed(sort):
        name = term.lstrip("-")
        present = [row for row in rows if row[name] is not None]
        present.sort(key=operator.itemgetter(name), reverse=term[0] == "-")
        rows = present + [row for row in rows if row[name] is None]

    arguments = {"filter": tests, "sort": sort, "limit": rng.randint(3, 20), "count": True}
    found = list(pages(things, "list_thing", **arguments))
    assert [key for page in found for key in column(page)] == [row["id"] for row in rows]
    assert {page["total"] for page in found} == {len(rows)}


@pytest.mark.parametrize("identity", [["n"], ["n", "day"], ["ok", "price"]], ids=str)
@pytest.mark.parametrize("limit", [2, 7])
def test_paging_loses_no_row_to_null_or_repeated_keys(things, identity, limit):
    with variant(things, thing(identity=identity)) as ontology:
        paged = [row for page in pages(ontology, "list_thing", limit=limit) for row in page["rows"]]
        assert paged == call(ontology, "list_thing")["rows"]
    assert len(paged) == len(ROWS)


def test_limit_is_clamped(things):
    sent = spy(things)
    assert call(things, "list_thing", limit=-5)["count"] == 1
    assert call(things, "list_thing", limit=10**30)["count"] == len(ROWS)
    assert sent[-1][1] == [1001]


@pytest.mark.parametrize(
    "change", [{"sort": ["n"]}, {"filter": {"n": 2}}, {"cursor": "a.b"}], ids=str
)
def test_a_cursor_from_another_listing_is_refused(things, change):
    arguments = {"cursor": call(things, "list_thing", limit=1)["next_cursor"]} | change
    assert refusal(things, "list_thing", **arguments).code == "invalid_arguments"


def test_warehouse_text_is_cleaned_and_cut(things):
    with variant(things, thing("body string", table="texts")) as ontology:
        bodies = column(call(ontology, "list_thing"), "body")
    assert bodies == ["ared\tb", "x" * 2000 + "…[truncated]"]


def test_a_repeated_key_is_refused_not_guessed(things):
    with variant(things, thing(identity=["n"])) as ontology:
        assert refusal(ontology, "get_thing", n="2").code == "ambiguous_identity"


@pytest.mark.parametrize(
    ("name", "key"), [("day", "2020-01-02"), ("began", "2020-01-02T09:00:00"), ("price", "9.99")]
)
def test_keys_of_other_types_are_bound_by_their_real_type(things, name, key):
    row = next(row for row in ROWS if str(row[name]) == key)
    with variant(things, thing(identity=["id", name])) as ontology:
        found = call(ontology, "get_thing", id=row["id"], **{name: key})
        assert found["rows"] == [{"id": row["id"], name: key}]
        assert refusal(ontology, "get_thing", id=1, **{name: "soon"}).code == "invalid_arguments"


def test_traversal_joins_columns_of_different_types(things):
    join = {"left": "thing_ref", "right": "id"}
    relations = {"thing": {"type": "belongs_to", "target": "thing", "join": join}}
    back = {"type": "has_many", "target": "tag", "join": {"left": "id", "right": "thing_ref"}}
    objects = thing(relations={"tags": back}), thing(name="tag", table="tags", relations=relations)
    with variant(things, *objects) as ontology:
        found = [column(call(ontology, "traverse_tag_thing", id=key)) for key in "abc"]
        assert found == [[7], [], []]
        both = pages(ontology, "traverse_thing_tags", id=7, limit=1, sort=["-id"])
        assert [column(page) for page in both] == [["d"], ["a"]]


def test_traversal_says_that_the_starting_record_is_missing(claims):
    assert refusal(claims, "traverse_claim_payments", claim_id="999").code == "not_found"


def test_traversal_takes_filters_and_states(claims):
    options = {"claim_id": 501, "filter": {"amount": "900.00"}, "state": "queued"}
    assert column(call(claims, "traverse_claim_payments", **options), "payment_ref") == ["0010"]


@pytest.mark.parametrize("key", ["home-1001", "HOME-1001 "])
def test_a_text_key_matches_exactly(claims, key):
    assert call(claims, "get_policy", policy_no=key)["rows"] == []


@pytest.mark.parametrize("key", ["501.0", "0501", "+501", " 501", "5e2", "\u0665"])
def test_an_integer_key_has_one_spelling(claims, key):
    caller = Caller(("adjuster",))
    error = refusal(claims, "propose_claim_add_note", caller, claim_id=key, text="x")
    assert error.code == "invalid_arguments"


def test_the_console_pages_through_records_without_sensitive_values(claims):
    first = claims.records("policyholder", limit=3)
    assert column(claims.records("policyholder", first["next_cursor"]), "holder_id") == [4]
    assert claims.record("policyholder", {"holder_id": "1"}) == first["rows"][0]
    assert "iban" not in first["rows"][0]
    assert claims.record("policyholder", {"holder_id": "9"}) is None


def test_a_remembered_page_follows_changes_to_the_data(tmp_path):
    sql = "CREATE TABLE things AS SELECT range * 10 AS id FROM range(9)"
    with serving(tmp_path, "duckdb", sql, thing()) as ontology:
        assert column(call(ontology, "list_thing", limit=2)) == [0, 10]
        for change, expected in [
            ("INSERT INTO things VALUES (5)", [0, 5]),
            ("DELETE FROM things WHERE id < 15", [20, 30]),
        ]:
            with ontology.warehouse.writing() as execute:
                execute(change)
            page = call(ontology, "list_thing", limit=2)
            assert (column(page), page["truncated"]) == (expected, True)
