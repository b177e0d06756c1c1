"""What `validate` accepts, refuses and warns of."""

import copy
import random
from datetime import timedelta
from pathlib import Path

import jsonschema
import pytest
import yaml

from ontologiq import Ontology, check_folder, format, load_project, read_sources, redact_sources
from secondkey_common.problems import InvalidFile
from tests.ontologiq.projects import (
    EFFECT,
    action,
    load,
    param,
    problems,
    prop,
    sources,
    thing,
    write,
)
from tests.ontologiq.warehouses import CLAIMS


def acting(*params, **keys):
    return thing(
        "a integer", state={"on": "a > 0", "else": "off"}, actions=[action(*params, **keys)]
    )


def relating(**keys):
    return thing(relations={"r": {"type": "has_many", "target": "thing", **keys}})


ERRORS = {
    "an empty file": ("# nothing\n", "the file is empty"),
    "a list at the top": ("- a\n", "not a mapping"),
    "an unknown key": (thing(propertis=[]), 'write "properties"'),
    "a bad name": (thing(name="Thing"), "not a valid name"),
    "no identity": (thing(identity=[]), '"identity" is empty'),
    "an identity that is no list": (thing(identity="id"), "must be a list"),
    "another adapter": (thing(source={"table": "t", "adapter": "mysql"}), "one warehouse"),
    "a table with four parts": (thing(table="a.b.c.d"), "not a table name"),
    "an unknown type": (thing("a int"), "not a valid type"),
    "column and sql": (thing(prop("a integer", sql="1")), "exactly one"),
    "a property twice": (thing("a integer", "a string"), "declared twice"),
    "sensitive: maybe": (thing(prop("a string", sensitive="maybe")), "true or false"),
    "sensitive left blank": (thing(prop("a string", sensitive=None)), "has no value"),
    "a circle": (thing("a integer = b", "b integer = a"), "in a circle"),
    "a statement": (thing("a integer = select 1"), "expression"),
    "two expressions": (thing("a integer = 1; 2"), "expression"),
    "a bare subquery": (thing("a integer = (select 1)"), "bare subquery"),
    "a placeholder": (thing("a integer = b + :x"), "placeholder"),
    "a fractional duration": (thing("a date = now() - 1.5d"), "does not parse"),
    "deep brackets": (thing(f"a integer = {'(' * 5000}1{')' * 5000}"), "brackets more than"),
    "calls that parse twice": (thing(f"a date = {'date(' * 28}b{')' * 28}"), "nests calls"),
    "endless negation": (thing(f"a boolean = {'not ' * 4000}b"), "nested"),
    "a huge expression": (thing(f"a integer = {'1+' * 20000}1"), "longer than"),
    "else first": (thing(state={"else": "x", "y": "a"}), "must come last"),
    "only else": (thing(state={"else": "x"}), "no condition"),
    "a field called state": (thing("state string", state={"y": "a"}), 'called "state"'),
    "an unknown target": (relating(target="thng"), 'write "thing"'),
    "half a join": (relating(join={"left": "a"}), '"right" is missing'),
    "no default join": (relating() | {"identity": ["a", "b"]}, "composite identity"),
    "read_policy": (thing(read_policy={"where": "id = 1"}), 'use "read"'),
    "read left empty": (thing(read={}), '"read" is empty'),
    "a record in a property's rule": (thing(prop("a integer", read={"where": "a > 1"})), "actor.*"),
    "a source column in a rule": (acting(requires="hidden > 1"), "not a property"),
    "text in double quotes": (acting(requires='state == "on"'), "single quotes"),
    "an undeclared state": (acting(requires="state in ('on', 'of')"), 'write "off"'),
    "an unknown prefix": (acting(where="user.x == a"), 'unknown prefix "user."'),
    "when without required": (acting(approval={"when": "a > 1"}), "needs `required: true`"),
    "approvers without required": (acting(approval={"approvers": 2}), '"required" is missing'),
    "approval left blank": (acting(approval=None), "has no value"),
    "approval: true": (acting(approval=True), "not a valid approval"),
    "no approvers": (acting(approval={"required": True, "approvers": 0}), "from 1 to"),
    "a bad expiry": (acting(approval={"required": True, "expires_in": 5}), "not a duration"),
    "no roles": (acting(policy={"roles": []}), '"roles" is empty'),
    "no audit": (acting(audit=False), "cannot be turned off"),
    "a reserved param": (acting("approved_by string"), "reserved"),
    "a param named as the key": (acting("id string"), "identity column"),
    "a minimum on text": (acting(param("p string", minimum=1)), "does not apply"),
    "crossed bounds": (acting(param("p integer", minimum=2, maximum=1)), "above the maximum"),
    "a mistyped enum": (acting(param("p integer", enum=["x"])), "whole number"),
    "a broken pattern": (acting(param("p string", pattern="(")), "pattern is not valid"),
    "a sum of text": (acting("p string", limits=[{"sum": "p", "maximum": 1}]), "not a numeric"),
    "a limit per week": (acting(limits=[{"per": "week", "maximum": 1}]), "cannot be per"),
    "a param in the URL": (acting(effect=EFFECT | {"url": "https://x/{a}"}), "not an identity"),
    "a filter on a variable": (acting(effect=EFFECT | {"url": "{{ env.A | b }}"}), "env.NAME"),
    "a reserved header": (acting(effect=EFFECT | {"headers": {"HOST": "x"}}), "cannot be set"),
    "a typed secret": (acting(effect=EFFECT | {"headers": {"X-Api-Key": "k"}}), "holds a secret"),
    "a bad handler": (acting(effect={"type": "handler", "module": "a.b"}), "not a handler"),
    "an effect with no type": (acting(effect={"url": "https://x"}), '"type" is missing'),
}


@pytest.mark.parametrize(("obj", "message"), ERRORS.values(), ids=ERRORS)
def test_error(obj, message):
    report = problems(obj)
    assert message in report
    assert report.startswith("objects/0.yml:")


WARNINGS = {
    "states without else": (thing(state={"on": "a"}), "has no state"),
    "no approval": (acting(), "needs no approval"),
    "a rule with only an upper bound": (acting("n integer", when="n > 5"), "has no minimum"),
    "a policy without the actor": (acting(where="a > 1"), "never uses actor"),
    "a handler": (acting(effect={"type": "handler", "module": "a:b"}), "runs in the worker"),
    "plain http": (acting(effect=EFFECT | {"url": "http://x.test/"}), "never be sent"),
    "a param named as a field": (acting("a integer", requires="a > 1"), "params.a or record.a"),
}


@pytest.mark.parametrize(("obj", "message"), WARNINGS.values(), ids=WARNINGS)
def test_warning(obj, message):
    assert message in "\n".join(map(str, load(obj).warnings))


def test_every_problem_is_reported_in_one_pass_with_its_place_and_a_fix():
    first = """\
    object: thing
    source: {table: things}
    identity: [id]
    properties:
      - {name: total, type: money, column: total}
    relations:
      owner: {type: belongs_to, target: nobody}
    """
    with pytest.raises(InvalidFile) as caught:
        load(first, "object: other", format=3)
    found = [(problem.file, problem.line, bool(problem.fix)) for problem in caught.value.problems]
    assert found == [
        ("objects/0.yml", 5, True),
        ("objects/0.yml", 7, True),
        ("objects/1.yml", 1, True),
        ("objects/1.yml", 1, True),
        ("ontologiq.yml", 1, True),
    ]


def test_a_file_that_cannot_be_read_is_not_also_reported_as_a_missing_target():
    assert problems(relating(target="other"), "object: [").count("objects/") == 1


@pytest.mark.parametrize("written", ["yes", "On", 1, "true"])
def test_sensitive_in_any_usual_spelling(written):
    assert (
        load(thing(prop("a string", sensitive=written))).objects["thing"].properties["a"].sensitive
    )


def test_two_actions_cannot_be_one_tool():
    one, other = (
        thing(name="a_b", actions=[action(name="c")]),
        thing(name="a", actions=[action(name="b_c")]),
    )
    assert "both be the tool propose_a_b_c" in problems(one, other)


def test_properties_that_double_each_other_are_refused_without_being_written_out():
    chain = [f"p{n + 1} integer = p{n} + p{n}" for n in range(200)]
    assert "over 10,000 parts" in problems(thing("p0 integer", *chain))


def test_any_value_in_any_place_gives_a_project_or_a_located_problem():
    files = {name: yaml.safe_load(text) for name, text in read_sources(CLAIMS).items()}
    junk = [None, "", "x", 0, -1.5, True, [], {}, [[]], [{}], {"x": None}, "a b", "{{", "state"]
    for seed in range(250):
        rng = random.Random(seed)
        name = rng.choice(list(files))
        parent = document = copy.deepcopy(files[name])
        while True:
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not isinstance(parent[key], dict | list) or rng.random() < 0.25:
                break
            parent = parent[key]
        parent[key] = rng.choice(junk)
        changed = read_sources(CLAIMS) | {name: yaml.safe_dump(document, sort_keys=False)}
        try:
            assert Ontology(load_project(changed, CLAIMS)).tools
        except InvalidFile as error:
            assert all(problem.line for problem in error.problems), error


def test_limits_queue_approvers_and_expiry():
    limits = [
        {"sum": "n", "maximum": "1000", "per": "agent", "period": "1d"},
        {"maximum": 1, "per": ["agent", "record"], "exceeded": "deny"},
    ]
    approval = {"required": True, "queue": "money", "approvers": 2, "expires_in": "2h"}
    obj = load(acting("n decimal", limits=limits, approval=approval)).objects["thing"]
    act = obj.actions["act"]
    assert (act.queue, act.approvers, act.expires_in) == ("money", 2, timedelta(hours=2))
    assert [(str(limit), limit.exceeded) for limit in act.limits] == [
        ("at most 1000 in total n per agent in 1 day", "ask"),
        ("at most 1 proposal per record and agent", "deny"),
    ]


EDITS = {
    "a comment in another object": ("policy", "object: policy", "# hi\nobject: policy", False),
    "a description": ("claim", "Euros to pay.", "Euros.", False),
    "spacing in a rule": ("claim", "amount > 500", "amount>500 /* why */", False),
    "an unused property": ("claim", "claimed >= 10000", "claimed >= 9000", False),
    "another action": ("claim", "/decline", "/refuse", False),
    "the threshold": ("claim", "amount > 500", "amount > 5000", True),
    "a property two steps away": ("claim", "coalesce(paid_eur, 0)", "0", True),
    "a state": ("claim", "referred_at is not null", "false", True),
    "the table": ("claim", "table: claims", "table: claims2", True),
    "the URL": ("claim", "/payments", "/payouts", True),
    "the roles": ("claim", "[adjuster, finance]", "[adjuster]", True),
}


@pytest.mark.parametrize(("file", "old", "new", "changes"), EDITS.values(), ids=EDITS)
def test_the_fingerprint_covers_only_what_the_action_depends_on(file, old, new, changes):
    before = read_sources(CLAIMS)
    name = f"objects/{file}.yml"
    projects = [
        load_project(files, CLAIMS)
        for files in (before, before | {name: before[name].replace(old, new)})
    ]
    first, second = (project.objects["claim"].actions["pay"] for project in projects)
    assert projects[0].digest != projects[1].digest
    assert (first.fingerprint != second.fingerprint) is changes


def test_classes_cover_tables_and_the_columns_behind_derived_properties():
    risk = prop("risk decimal = bmi * smokes", **{"class": "health:Risk"})
    obj = thing(
        "bmi decimal = kg / m", risk, table="db.clinic.patients", **{"class": "corp:Person"}
    )
    assert load(obj, prefixes={"corp": "https://corp.example.test/ns#"}).class_members == (
        ("https://corp.example.test/ns#Person", "table", "clinic.patients"),
        *(("health:Risk", "column", f"patients.{name}") for name in ("kg", "m", "smokes")),
    )


def test_a_port_may_be_a_number():
    assert load(adapter="postgres", connection={"port": 5432}).connection == {"port": "5432"}


def test_surroundings_are_checked_by_validate_but_not_on_loading_a_release(tmp_path):
    files = sources(seeds=["gone.sql"], connection={"path": "{{ env.SURELY_UNSET }}"})
    assert load_project(files, tmp_path).seeds == ("gone.sql",)
    with pytest.raises(InvalidFile, match=r"(?s)gone\.sql.*SURELY_UNSET is not set"):
        check_folder(write(tmp_path, files))


def test_an_object_in_a_subfolder_is_warned_of(tmp_path):
    project = check_folder(write(tmp_path, sources() | {"objects/sub/a.yml": "object: a"}))
    assert any(w.file == "objects/sub/a.yml" and "not read" in w.cause for w in project.warnings)


def test_files_saved_on_windows_load_the_same(tmp_path):
    clean = read_sources(CLAIMS)
    saved = {name: "\ufeff" + text.replace("\n", "\r\n") for name, text in clean.items()}
    assert read_sources(write(tmp_path, saved | {"objects/._claim.yml": "\0"})) == clean


@pytest.mark.parametrize(
    "connection",
    [
        "{host: db, password: hunter2}",
        "\n  host: db\n  password: 'hunter2'  # é\n",
        "\n  password: |\n    hunter2\n  host: db\n",
        "{host: db, <<: {password: &p hunter2}, sslpassword: *p}",
        "{host: db, dsn: 'postgresql://me:hunter2@db/x'}",
        "{host: db, dsn: 'postgresql://me:a/b@hunter2@db/x'}",
        "{host: db, dsn: 'postgresql://db/x?sslmode=require&password=hunter2'}",
        "{host: db, dsn: \"user=me password = 'a hunter2' port=1\"}",
    ],
)
def test_a_typed_password_is_redacted(connection):
    files = {"ontologiq.yml": f"name: x\nadapter: postgres\nconnection: {connection}\n"}
    redacted = redact_sources(files)
    assert "hunter2" not in str(redacted) + repr(load_project(files, Path()))
    assert load_project(redacted, Path()).connection["host"] == "db"


def test_a_password_from_the_environment_is_left_as_written():
    connection = {"password": "{{ env.A }}", "dsn": "postgresql://me:{{ env.B }}@db/x"}
    assert redact_sources(sources(connection=connection)) == sources(connection=connection)


def test_the_editor_schema_accepts_real_projects_and_refuses_a_slip():
    for folder in (CLAIMS, Path(format.__file__).parent / "authoring" / "starter"):
        for name, text in read_sources(folder).items():
            schema = format.document(format.OBJECT if "/" in name else format.PROJECT)
            jsonschema.validate(yaml.safe_load(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(thing(prop("a string", sensitve=True)), format.document(format.OBJECT))


def test_the_example_in_the_format_reference_loads():
    page = (CLAIMS.parents[1] / "docs" / "ontology.md").read_text(encoding="utf-8")
    example = page.split("```yaml\n")[1].partition("```")[0]
    assert load(example).objects["claim"].actions["pay"].queue == "payments"
