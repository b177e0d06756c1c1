"""Sensitive values and read rules: what each caller can never learn."""

import random
from decimal import Decimal

import pytest
import sqlglot
from sqlglot import exp

from ontologiq import Caller, Ontology, ToolError
from tests.ontologiq.projects import (
    action,
    call,
    column,
    load,
    problems,
    prop,
    refusal,
    serving,
    spy,
    thing,
)
from tests.ontologiq.warehouses import ADAPTERS

SECRET = prop("secret string", sensitive=True)
EVERY_ROLE = Caller(("adjuster", "finance", "supervisor"), {"region": "x", "authority_limit": 1})
PIECES = [
    "'",
    '"',
    "`",
    "\\",
    ";",
    "--",
    "/*",
    "%s",
    "%",
    "?",
    "$1",
    ":a",
    ")",
    " OR 1=1",
    "é",
    "\n",
]


@pytest.mark.parametrize(
    "leak",
    [
        pytest.param(prop("leak string = upper(secret)"), id="a derived property"),
        pytest.param(prop("leak string", column="SECRET"), id="a second property on the column"),
        pytest.param(prop("leak string = t.secret"), id="the column by its table"),
        pytest.param(prop("leak string = secret.field"), id="a field of the column"),
        pytest.param(prop("leak string = to_json(things)"), id="the whole row"),
        pytest.param(prop("leak string = '' || (select max(secret) from things)"), id="a subquery"),
    ],
)
def test_sensitivity_follows_the_data(leak):
    project = load(thing("further string = lower(leak)", leak, SECRET, "plain string"))
    properties = project.objects["thing"].properties
    assert [name for name in properties if not properties[name].sensitive] == ["plain"]
    assert '"leak" is withheld' in str(project.warnings)


def test_sensitivity_follows_the_data_into_other_objects():
    lookup = "leak string = '' || (select secret from main.things limit 1)"
    project = load(
        thing(SECRET),
        thing("secret string", name="twin", table="main.THINGS"),
        thing(lookup, "secret string", name="other", table="others"),
    )
    assert project.objects["twin"].properties["secret"].sensitive
    assert [p.sensitive for p in project.objects["other"].properties.values()] == [True, False]


def test_a_key_that_another_object_withholds_is_warned_of():
    project = load(thing(SECRET), thing(name="twin", identity=["secret"]))
    assert 'every reader gets the key "secret"' in str(project.warnings)


def test_the_author_can_clear_it():
    tail = prop("tail string = right(secret, 4)", sensitive=False)
    properties = load(thing(SECRET, tail, "loud string = upper(tail)")).objects["thing"].properties
    assert [p.sensitive for p in properties.values()] == [True, False, False]


def test_a_secret_made_from_public_columns_leaves_them_public():
    score = prop("score integer = age * hidden", sensitive=True)
    obj = load(thing("age integer", score, "echo integer = hidden + 0")).objects["thing"]
    assert [p.sensitive for p in obj.properties.values()] == [False, True, True]


def test_an_identity_or_join_column_cannot_be_sensitive():
    relations = {"same": {"type": "has_many", "target": "thing", "join": "secret"}}
    assert "would reveal sensitive" in problems(thing(SECRET, relations=relations))
    assert "is an identity column" in problems(
        thing(prop("key string", column="id", sensitive=True))
    )


def random_call(ontology, rng, text):
    """The tool and the form of its arguments come from `rng`; their values come from `text`."""
    tool = rng.choice(list(ontology.tools.values()))
    numbers = {"integer": len(text), "decimal": Decimal(len(text)) / 4}
    obj = ontology.project.objects[tool.object]
    keys = {name: len(text) if name.endswith("_id") else text for name in obj.identity}
    if tool.action:
        params = {n: p.type for n, p in tool.action.params.items() if p.required}
        return tool.name, keys | {name: numbers.get(kind, text) for name, kind in params.items()}
    if tool.kind != "list":
        return tool.name, keys
    shown = [
        p for p in obj.properties.values() if p.type in ("string", *numbers) and not p.sensitive
    ]
    chosen = rng.choice(shown)
    test = rng.choice(["eq", "ne", "gt"] + ["contains"] * (chosen.type == "string"))
    tests = {chosen.name: {test: numbers.get(chosen.type, text)}}
    return tool.name, {"filter": tests, "sort": [rng.choice(shown).name]}


def statements(ontology, sent, seed, text):
    """What reached the server for one call, with its values in place if the driver puts them."""
    sent.clear()
    tool, arguments = random_call(ontology, random.Random(seed), text)
    try:
        call(ontology, tool, EVERY_ROLE, **arguments)
    except ToolError as error:
        assert error.code != "internal_error"
    return list(sent)


def test_no_value_changes_the_structure_of_a_query(claims):
    with Ontology(claims.project) as ontology:
        sent = spy(ontology)
        for seed in range(120):
            rng = random.Random(seed)
            statements(ontology, sent, seed, "warm")
            plain = statements(ontology, sent, seed, "plain")
            hostile = statements(ontology, sent, seed, "".join(rng.choices(PIECES, k=6)))
            assert plain
            assert [sql for sql, _ in hostile] == [sql for sql, _ in plain]


def test_any_text_arrives_as_the_value_that_it_is(claims):
    # PyMySQL writes values into the SQL itself, so the same text is not proof enough.
    warehouse = claims.warehouse
    echo = warehouse.statement(exp.select(exp.Placeholder(this="text"), "1"))
    for seed in range(200):
        text = "".join(random.Random(seed).choices(PIECES, k=8))
        assert list(map(tuple, warehouse.fetch(echo, {"text": text}))) == [(text, 1)]


def test_no_sensitive_column_is_selected(claims):
    secrets = {"email_address", "iban", "medical_notes"}
    with Ontology(claims.project) as ontology:
        sent = spy(ontology)
        queries = {sql for seed in range(300) for sql, _ in statements(ontology, sent, seed, "1")}
    in_rules = 0
    for sql in queries:
        tree = sqlglot.parse_one(sql.replace("%s", "?"), ontology.warehouse.dialect)
        assert all(isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star))
        for found in tree.find_all(exp.Column):
            if found.name in secrets:
                # Only inside a precondition, of which the answer is yes or no.
                assert any(
                    found.find_ancestor(exp.And) is rule.this.unnest()
                    for rule in tree.selects
                    if isinstance(rule, exp.Not)
                )
                in_rules += 1
    assert (in_rules, len(queries) > 50) == (1, True)


STAFF = """
CREATE TABLE things (id INTEGER, region VARCHAR(9), pay INTEGER, boss_id INTEGER);
INSERT INTO things VALUES (1, 'north', 10, 2), (2, 'south', 20, NULL), (3, 'north', 30, 1);
"""
GUARDED = thing(
    "region string",
    prop("pay integer", read=[{"roles": ["hr"]}, {"where": "'payroll' in actor.groups"}]),
    "yearly integer = pay * 12",
    read=[{"roles": ["hr"]}, {"roles": ["clerk"], "where": "region in actor.regions"}],
    relations={
        "boss": {
            "type": "belongs_to",
            "target": "thing",
            "join": {"left": "boss_id", "right": "id"},
        },
        "peers": {"type": "has_many", "target": "thing", "join": "pay"},
    },
    actions=[action(policy={"roles": ["clerk", "robot"]})],
)
HR = Caller(("hr",))
NORTH = Caller(("clerk",), {"regions": ["north"]})


@pytest.fixture(scope="module", params=ADAPTERS)
def staff(request, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("staff"), request.param, STAFF, GUARDED) as ontology:
        yield ontology


def test_read_rules_hide_an_object_from_other_roles(staff):
    for caller in (Caller(), Caller(("nobody",))):
        assert staff.tools_for(caller) == []
        assert refusal(staff, "list_thing", caller).code == "denied_role"


def test_read_rules_hide_rows_on_every_path(staff):
    page = call(staff, "list_thing", NORTH, limit=1, count=True)
    assert (column(page), page["total"]) == ([1], 2)
    assert column(call(staff, "list_thing", NORTH, cursor=page["next_cursor"])) == [3]
    assert call(staff, "get_thing", NORTH, id=2)["rows"] == []
    assert call(staff, "traverse_thing_boss", NORTH, id=1)["rows"] == []
    assert refusal(staff, "traverse_thing_boss", NORTH, id=2).code == "not_found"
    assert refusal(staff, "propose_thing_act", NORTH, id=2, dry_run=True).code == "not_found"
    assert staff.record("thing", {"id": "2"}, NORTH) is None
    assert column(call(staff, "list_thing", HR)) == [1, 2, 3]


def test_a_row_rule_needs_a_verified_actor(staff):
    assert refusal(staff, "list_thing", Caller(("clerk",))).code == "policy_unverifiable"
    assert call(staff, "list_thing", Caller(("clerk",), {"other": 1}))["rows"] == []


def test_read_rules_hide_a_property_and_what_is_made_from_it(staff):
    found = call(staff, "get_thing", NORTH, id=1)
    assert found["rows"] == [{"id": 1, "region": "north"}]
    assert found["redacted_properties"] == ["pay", "yearly"]
    assert refusal(staff, "list_thing", NORTH, filter={"yearly": 120}).code == "invalid_arguments"
    assert refusal(staff, "list_thing", NORTH, sort=["pay"]).code == "invalid_arguments"
    assert refusal(staff, "traverse_thing_peers", NORTH, id=1).code == "denied_role"
    payroll = Caller(("clerk",), {"regions": "north", "groups": ["payroll"]})
    for caller in (HR, payroll):
        assert column(call(staff, "get_thing", caller, id=1), "yearly") == [120]


def test_a_role_that_may_act_but_not_read_sees_only_the_key(staff):
    assert call(staff, "propose_thing_act", Caller(("robot",)), id=2).record == {"id": 2}


def test_a_project_with_no_read_rules_stays_readable_with_a_warning():
    assert "every agent can read every row of thing" in str(load(thing()).warnings)
    assert "every agent" not in str(load(GUARDED).warnings)
    assert load(GUARDED).roles == {"hr", "clerk", "robot"}
