"""The `secondkey ontology` commands."""

import json
from contextlib import closing
from html.parser import HTMLParser

import pytest
from rdflib import OWL, RDF, RDFS, Graph, Literal, URIRef
from sqlglot import exp

from ontologiq import Caller, Ontology, check_folder, warehouses
from ontologiq.cli import main
from tests.ontologiq.projects import action, call, prop, serving, sources, thing, write
from tests.ontologiq.warehouses import ADAPTERS, CLAIMS, claims_project


@pytest.fixture
def run(capsys):
    def run(folder, *argv):
        code = main([*map(str, argv), "--project-dir", str(folder)])
        return code, "".join(capsys.readouterr())

    return run


def select_all(folder, view):
    with closing(warehouses.of(check_folder(folder))) as warehouse:
        query = exp.select("*").from_(exp.to_table(view, quoted=True)).order_by("1")
        return warehouse.fetch(warehouse.statement(query), {})


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_build_runs_twice_and_its_views_hold_no_sensitive_column(tmp_path, run, adapter):
    with claims_project(tmp_path, adapter) as folder:
        for _ in range(2):
            code, output = run(folder, "build")
            assert (code, "18 of 18 data tests passed" in output) == (0, True), output
        assert "example.test" not in str(select_all(folder, "policyholder"))
        states = [row[-1] for row in select_all(folder, "claim")]
        assert states == ["accepted", "settled", "open", "referred", "overdue", "declined"]
        assert run(folder, "validate", "--live")[0] == 0
        assert "Connected" in run(folder, "debug")[1]
    assert len(json.loads((folder / "target/mcp/manifest.json").read_text())["tools"]) == 31
    assert len(json.loads((folder / "target/catalog.json").read_text())["objects"]) == 6


BROKEN_DATA = """
CREATE TABLE things (id INTEGER, parent INTEGER, secret VARCHAR(9));
INSERT INTO things VALUES (1, 9, 'hush'), (1, NULL, NULL), (NULL, 1, NULL), (2, 8, NULL);
"""
JOIN = {"left": "parent", "right": "id"}


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_data_tests_count_faults_and_a_view_never_takes_its_tables_name(tmp_path, run, adapter):
    relations = {"up": {"type": "belongs_to", "target": "things", "join": JOIN}}
    obj = thing(name="things", state={"child": "parent > 0"}, relations=relations)
    with serving(tmp_path, adapter, BROKEN_DATA, obj):
        assert run(tmp_path, "run") == (0, "Created the view things_view\n")
        assert len(select_all(tmp_path, "things_view")) == 4
        code, output = run(tmp_path, "test")
    assert code == 1
    assert output.splitlines()[:4] == [
        "FAIL  things.identity_unique (1 found)",
        "FAIL  things.identity_complete (1 found)",
        "FAIL  things.state_coverage (1 found)",
        "FAIL  things.parent_references_things (2 found)",
    ]


def test_views_can_have_their_own_schema_and_sensitive_columns(tmp_path, run):
    obj = thing(prop("secret string", sensitive=True))
    with serving(tmp_path, "duckdb", BROKEN_DATA, obj, views={"schema": "bi", "sensitive": True}):
        assert run(tmp_path, "run")[0] == 0
    assert "hush" in str(select_all(tmp_path, "bi.thing"))


@pytest.mark.parametrize("adapter", ADAPTERS)
def test_validate_live_finds_unknown_columns_functions_and_tables(tmp_path, run, adapter):
    objects = (
        thing("nope string", "parent integer", state={"odd": "nonesuch(parent)", "else": "even"}),
        thing(name="ghost", table="ghosts"),
        thing(name="ruled", actions=[action("n integer", requires="nothing(id) > n")]),
    )
    with serving(tmp_path, adapter, BROKEN_DATA, *objects):
        assert run(tmp_path, "validate")[0] == 0
        code, output = run(tmp_path, "validate", "--live")
    faults = ['property "nope"', 'state "odd"', 'table "ghosts"', 'rule "nothing(id) > n"']
    assert (code, output.count("Fix:")) == (1, 4)
    assert all(fault in output for fault in faults)


def test_show_masks_sensitive_values_and_lists_actions(claims, run):
    folder = claims.project.folder
    code, output = run(folder, "show", "policyholder", "--key", "1")
    assert (code, output.count("(sensitive)"), "XX00" in output) == (0, 3, False)
    assert "change_bank_account: available" in output
    assert "pay: not available" in run(folder, "show", "claim", "--key", "504")[1]
    keys = ["--key", "policy_no=BIZ/3001", "--key", "cover_code=STOCK"]
    assert "50000.00" in run(folder, "show", "coverage", *keys)[1]
    assert run(folder, "show", "claim", "--key", "9")[0] == 1


def test_init_writes_a_project_that_builds_and_serves_and_is_never_overwritten(tmp_path, run):
    assert run(tmp_path, "init")[0] == 0
    code, output = run(tmp_path, "build")
    assert (code, "0 warnings" in output) == (0, True)
    with Ontology(check_folder(tmp_path)) as ontology:
        refund = {"ride_id": 2, "amount": 9, "reason": "full_dock"}
        assert call(ontology, "propose_ride_refund", Caller(("support",)), **refund).needs_person
    assert run(tmp_path, "new", "object", "dock")[0] == 0
    assert "dock" in check_folder(tmp_path).objects
    again = [["init"], ["new", "object", "dock"], ["new", "object", "../up"]]
    assert [run(tmp_path, *command)[0] for command in again] == [1, 1, 1]


def test_a_database_in_memory_builds_with_a_warning(tmp_path, run):
    files = sources(thing(), seeds=["s.sql"]) | {"s.sql": "CREATE TABLE things AS SELECT 1 AS id"}
    code, output = run(write(tmp_path, files), "build")
    assert (code, "in memory" in output, "2 of 2" in output) == (0, True, True)


def test_seeds_split_outside_quotes_and_comments_and_name_the_line_that_fails(tmp_path, run):
    sql = (
        "\ufeffCREATE TABLE t (a TEXT); -- it's; fine\r\n/* ; */ INSERT INTO t VALUES ('a;b');;\r\n"
    )
    files = sources(connection={"path": "db"}, seeds=["s.sql"])
    assert run(write(tmp_path, files | {"s.sql": sql + "\r\nINSERT INTO u VALUES (1)"}), "seed")[
        1
    ].startswith("s.sql:4:1: the warehouse refused")
    assert select_all(tmp_path, "t") == [("a;b",)]


def test_a_project_compiles_though_its_adapter_is_not_installed(tmp_path, run):
    obj = thing("region string", read_policy={"where": "is_member(region)"})
    assert run(write(tmp_path, sources(obj, adapter="databricks")), "compile")[0] == 0
    assert "IS_MEMBER(_row.`region`)" in (tmp_path / "target/views/thing.sql").read_text()
    assert run(tmp_path, "debug") == (1, 'No adapter called "databricks" is installed.\n')


def test_debug_shows_no_password(tmp_path, run):
    connection = {"dsn": "postgresql://me:hunter2%zz@127.0.0.1/x"}
    code, output = run(write(tmp_path, sources(adapter="postgres", connection=connection)), "debug")
    assert (code, "hunter2" in output) == (1, False)


def test_the_docs_page_is_self_contained_and_keeps_text_as_text(tmp_path, run):
    hostile = '<script src="https://x.test"></script>'
    act = action(description=hostile, policy={"roles": [hostile]}, requires=f"id != '{hostile}'")
    obj = thing(prop("a string", description=hostile), description=hostile, actions=[act])
    assert run(write(tmp_path, sources(obj)), "docs", "-o", tmp_path / "page.html")[0] == 0
    tags, texts = [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.handle_data = texts.append
    parser.feed((tmp_path / "page.html").read_text())
    assert {tag for tag, _ in tags}.isdisjoint({"script", "link", "img"})
    anchors = {f"#{attributes['id']}" for _, attributes in tags if "id" in attributes}
    assert {attributes["href"] for _, attributes in tags if "href" in attributes} <= anchors
    assert texts.count(hostile) == 5


def test_export_writes_owl_with_the_members_of_each_class(tmp_path, run):
    obj = thing(prop("notes string", **{"class": "corp:Health"}), **{"class": "corp:Person"})
    code, output = run(write(tmp_path, sources(obj)), "export")
    assert (code, "declare its prefix" in output) == (1, True)
    code, output = run(write(tmp_path, sources(obj, prefixes={"corp": "urn:corp:"})), "export")
    graph = Graph().parse(data=output)
    own = URIRef("urn:secondkey:ontology:trial#thing")
    assert (own, RDFS.subClassOf, URIRef("urn:corp:Person")) in graph
    health = (URIRef("urn:corp:Health"), URIRef("urn:secondkey:column"), Literal("things.notes"))
    assert health in graph
    graph = Graph().parse(data=run(CLAIMS, "export", "--format", "xml")[1], format="xml")
    assert len(set(graph.subjects(RDF.type, OWL.ObjectProperty))) == 10


SCHEMA = """\
version: 2
models:
  - name: Orders
    description: "One order: \\"paid\\" or not.\\nSecond line"
    columns:
      - {name: ORDER_ID, data_type: bigint, data_tests: [unique, not_null]}
      - name: customer_id
        tests:
          - relationships: {arguments: {to: "ref('customers')", field: id}}
      - {name: placed, data_type: DATETIME}
      - {name: wait, data_type: interval}
      - {name: Gross Total, data_type: numeric}
  - name: 2020-archive
"""
MANIFEST = {
    "nodes": {
        "model.x.orders": {
            "resource_type": "model",
            "name": "orders",
            "schema": "mart",
            "alias": "fct_orders",
            "columns": {"id": {"name": "id", "data_type": "NUMBER(38,0)", "description": None}},
        },
        **{
            f"test.x.{name}": {
                "resource_type": "test",
                "test_metadata": {"name": name, "kwargs": {"column_name": "id"}},
                "depends_on": {"nodes": ["model.x.orders"]},
            }
            for name in ("unique", "not_null")
        },
    }
}


def test_import_dbt_from_schema_files(tmp_path, run):
    files = {"dbt_project.yml": "model-paths: [sql]", "sql/a/b.yml": SCHEMA, "sql/empty.yml": ""}
    dbt = write(tmp_path / "dbt", files)
    code, output = run(write(tmp_path, sources()), "import", "dbt", dbt)
    assert (code, output.count("Skipped")) == (0, 2)
    assert '"identity" is empty' in run(tmp_path, "validate")[1]
    file = tmp_path / "objects/orders.yml"
    assert "identity: [ORDER_ID]" in file.read_text()
    assert "join: {left: customer_id, right: id}" in file.read_text()

    file.write_text(file.read_text().replace("identity: []", "identity: [ORDER_ID]"))
    assert "Kept" in run(tmp_path, "import", "dbt", dbt)[1]
    obj = check_folder(tmp_path).objects["orders"]
    assert obj.description == 'One order: "paid" or not.\nSecond line'
    assert [p.type for p in obj.properties.values()] == ["integer", "string", "timestamp", "string"]


def test_import_dbt_prefers_the_manifest(tmp_path, run):
    files = {"target/manifest.json": json.dumps(MANIFEST), "models/schema.yml": SCHEMA}
    assert run(tmp_path, "import", "dbt", write(tmp_path / "dbt", files))[0] == 0
    text = (tmp_path / "objects/orders.yml").read_text()
    assert all(part in text for part in ("mart.fct_orders", "identity: [id]", "type: decimal"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("manifest.json", '{"nodes": ', "manifest.json:1:11: not valid JSON"),
        ("manifest.json", "[]", "no dbt models"),
        ("schema.yml", "models: {a: 1}", 'schema.yml:1:1: "models" must be a list'),
    ],
)
def test_import_dbt_names_what_is_wrong(tmp_path, run, name, text, message):
    code, output = run(tmp_path, "import", "dbt", write(tmp_path, {name: text}) / name)
    assert (code, message in output) == (1, True)


def test_there_is_no_command_that_approves(tmp_path, run):
    code, output = run(tmp_path, "approvals", "approve", "1")
    assert (code, "in the console" in output) == (2, True)
