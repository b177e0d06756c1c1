import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from guardrails import (
    STARTING_POLICY,
    Engine,
    Protected,
    check_ontological_guardrails,
    table_targets,
)
from tests.guardrails.examples import decide, engine_with, example_cases, example_engine


def test_the_fallback_alone():
    assert check_ontological_guardrails(tool_name="run_command", tool_args={"path": "/etc/shadow"})
    assert not check_ontological_guardrails("search_web", {"query": "python tutorial"})
    assert check_ontological_guardrails("read", {"path": "~/.ssh"}, engine=example_engine())


def test_a_decision_as_plain_json():
    node = {"name": "Prod", "type": "SecurityPolicyNode", "target": "prod", "queue": "dba"}
    decision = Engine.from_nodes([node]).decide("get", {"job": {"steps": [{"db": "Prod_1"}]}})
    assert json.loads(json.dumps(decision.as_dict())) == {
        "verdict": "ask",
        "reasons": [
            {
                "policy": "Prod",
                "effect": "ask",
                "target": "prod_1",
                "message": 'Reading the database prod_1 falls under "Prod".',
                "argument": "job.steps.0.db",
                "severity": "medium",
                "queue": "dba",
                "chain": [],
                "span": None,
            }
        ],
        "targets": [
            {"kind": "database", "value": "prod_1", "access": "read", "argument": "job.steps.0.db"}
        ],
    }


@pytest.mark.parametrize(
    ("key", "text", "marked"),
    [
        ("command", "echo é✓ && cat '.env' | wc", "'.env'"),
        ("command", "ls; git push -f; ls", "git push -f"),
        ("command", "sh -c 'ls; cat .env'", "'ls; cat .env'"),
        ("command", "echo $(cat .env)", ".env"),
        ("sql", "SELECT 'é', card_number FROM customers", "card_number"),
        ("sql", "SELECT 1; EXPLAIN ANALYZE UPDATE ledger SET a = 1", "ledger"),
    ],
)
def test_a_span_marks_the_offending_part(key, text, marked):
    reason = example_engine().decide("run", {key: text}).reasons[0]
    assert text[slice(*reason.span)] == marked


@pytest.mark.parametrize(
    "arguments",
    [
        {"url": "https://me:hunter2@admin.example.test/a?token=hunter2#hunter2"},
        {"url": "postgres://me:hun#ter2@localhost/admin?password=hunter2"},
        {"url": "https://me:hun/ter2@admin.example.test/"},
        {"path": "https://me:hunter2@admin.example.test/../a?k=hunter2"},
        {"table": "https://me:hunter2@admin.example.test/?k=hunter2"},
        {"command": "curl -u me:hunter2 'https://me:hunter2@admin.example.test/?hunter2'"},
        {"command": "curl me:hunter2@admin.example.test/a?k=hunter2"},
        {"dsn": "host=localhost dbname=admin password=hunter2"},
        {"database": "Server=tcp:a.test,1433;Initial Catalog=admin;Password=hunter2"},
        {"command": "mysql -phunter2 admin"},
        {"sql": "SELECT * FROM read_csv('https://me:hunter2@admin.example.test/a?k=hunter2')"},
    ],
)
def test_no_password_or_query_is_repeated(arguments):
    engine = engine_with({"policy_type": "command_restriction", "target": "*"})
    decision = engine.decide("use", arguments)
    assert decision.reasons
    assert "ter2" not in json.dumps(decision.as_dict())


def test_an_observing_policy_leaves_the_verdict():
    decision = engine_with({"target": "pay", "effect": "deny", "observe": True}).decide(
        "get", {"db": "pay"}
    )
    assert (decision.verdict, decision.reasons) == ("allow", ())
    assert [reason.effect for reason in decision.observed] == ["deny"]


@pytest.mark.parametrize(
    ("tool", "role", "granted", "verdict"),
    [
        ("transfer_funds", ["treasurer", "developer"], False, "deny"),
        ("send_email", ["developer", "analyst"], False, "ask"),
        ("transfer_funds", ["analyst", "treasurer"], False, "allow"),
        ("get_claim", "adjuster", False, "deny"),
        ("get_claim", "adjuster", True, "allow"),
        ("get_claim", "analyst", True, "allow"),
        ("transfer_funds", "developer", True, "deny"),
        ("mcp__bank__Transfer_Funds", "developer", False, "deny"),
        ("mcp__other__read_file", "analyst", False, "deny"),
        ("anything", [], False, "allow"),
    ],
)
def test_roles(tool, role, granted, verdict):
    engine = example_engine()
    assert engine.roles == ("developer", "analyst", "treasurer")
    assert engine.role_verdict(tool, role, granted) == verdict
    assert engine.decide(tool, {"amount": 1}, role, granted=granted).verdict == verdict


def test_tools_and_roles_narrow_a_policy():
    engine = engine_with({"target": "pay", "tools": "get_*", "roles": "temp*"})
    calls = [("get_a", ["x", "temp1"]), ("get_a", "x"), ("get_a", None), ("put_a", "temp1")]
    assert [engine.decide(tool, {"db": "pay"}, role).verdict for tool, role in calls] == [
        "ask",
        "allow",
        "allow",
        "allow",
    ]


def test_decimals_are_exact():
    amount = Decimal("500.00000000000000000001")
    assert example_engine().decide("transfer_funds", {"amount": amount}).verdict == "ask"


def test_touches_are_exactly_the_columns_named():
    engine = example_engine()
    harmless, card = (table_targets("main.Customers", [name]) for name in ("id", "Card_Number"))
    assert engine.decide("get_customer", {}, touches=harmless).verdict == "allow"
    assert engine.decide("get_customer", {}, touches=card).verdict == "deny"


def test_the_tools_section_overrides_guesses():
    tools = {"notes": {"arguments": {"path": "text", "job.where": "path"}, "access": "read"}}
    engine = engine_with(tools=tools)
    assert engine.decide("notes", {"path": "/etc"}).verdict == "allow"
    [target] = engine.decide("mcp__a__notes", {"job": [{"Where": "/etc"}]}).targets
    assert (target.value, target.access) == ("/etc", "read")


def test_a_policy_file_extends_the_program_table():
    policy = {
        "policy_type": "filesystem_restriction",
        "target": "/srv",
        "access": "write",
        "effect": "deny",
    }
    entry = {
        "operands": "read*",
        "write": "-o|--into",
        "text": "-m",
        "commands": {"wipe": {"operands": "delete*"}},
    }
    engine = engine_with(policy, programs={"shipit": entry})
    commands = ["shipit /srv/a -m /etc", "shipit --into=/srv/a", "shipit wipe /srv/a"]
    assert [engine.decide("run", {"command": each}).verdict for each in commands] == [
        "allow",
        "deny",
        "deny",
    ]


@pytest.mark.parametrize(
    ("tool", "verdict"),
    [
        ("delete_user", "ask"),
        ("mcp__db__drop_table", "ask"),
        ("propose_delete_claim", "allow"),
        ("get_refund_", "allow"),
    ],
)
def test_the_starting_policy(tool, verdict):
    assert Engine.from_nodes([STARTING_POLICY]).decide(tool, {}).verdict == verdict


@pytest.mark.parametrize(
    "call",
    [
        (None, {}),
        ([], {}),
        ("a", None),
        ("a", ["/etc"]),
        ("a", {}, 5),
        ("a", {"path": "b"}, None, 5),
    ],
)
def test_a_malformed_call_is_denied(call):
    assert example_engine().decide(*call).verdict == "deny"


def test_a_fault_denies_and_quotes_nothing(monkeypatch):
    def fail(*_):
        raise KeyError("hunter2")

    monkeypatch.setattr("guardrails.targets.arguments.plain_path_target", fail)
    [reason] = example_engine().decide("read", {"path": "a"}).reasons
    assert (reason.effect, reason.message) == ("deny", "The engine failed with KeyError.")


def test_arguments_that_contain_themselves_are_denied():
    arguments = {}
    arguments["again"] = [arguments]
    assert example_engine().decide("a", arguments).verdict == "deny"


def test_threads_get_the_same_answers():
    cases = example_cases() * 4
    engine = Engine.from_nodes([])
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(lambda case: decide(engine, case), cases))
    assert together == [decide(engine, case) for case in cases]


def test_plain_calls_load_no_parser():
    code = (
        "import sys, guardrails; guardrails.check_ontological_guardrails('a', {'path': '/etc'});"
        "print({'rdflib', 'sqlglot', 'tree_sitter', 'django'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("command", "verdict"),
    [
        ("secondkey reviewer add me", "deny"),
        ("sudo .venv/bin/secondkey agent add me --unattended", "deny"),
        ("uv run python -mgovernance load p.yaml", "deny"),
        ("python manage.py webhook-secret", "deny"),
        ("./manage.py serve", "deny"),
        ("python manage.py test && ./manage.py migrate", "allow"),
        ("secondkey policy lint p.yaml; secondkey-client mcp; grep secondkey a", "allow"),
        ("curl http://127.0.0.1:8001/admin/", "deny"),
        ("curl 127.1:8001", "deny"),
        ("curl http://2130706433:8001", "deny"),
        ("curl 'http://[::1]:8001'", "deny"),
        ("curl 'http://[::ffff:127.0.0.2]:8001'", "deny"),
        ("curl 0:8001", "deny"),
        ("curl http://a.LOCALHOST.:08001", "deny"),
        ("curl https://console.corp.test/queue", "deny"),
        ("curl console.corp.test", "deny"),
        ("curl https://localhost https://console.corp.test:8443", "allow"),
        ("python manage.py database", "deny"),
        ("nc localhost 8001", "deny"),
        ("ssh -L 9000:localhost:8001 a.test", "deny"),
        ("curl localhost:8000 a.test:8001; ping localhost", "allow"),
        ("sqlite3 ~/.local/share/secondkey/db.sqlite3 .tables", "deny"),
        ("cd /home/sk/.local && cat share/secondkey/key", "deny"),
        ("tar czf a.tgz ~/.local", "deny"),
        ("cat ~/.local/share/second*/key", "ask"),
        ("find ~ -name a; ls ~/* ~/.local/share", "allow"),
        ("echo {} > .claude/settings.local.json", "deny"),
        ("rm -r ~/.claude", "deny"),
        ("cp settings.json .claude/", "deny"),
        ("mytool .claude/settings.json", "ask"),
        ("cat .claude/settings.json; touch .claude/notes.md", "allow"),
    ],
)
def test_self_protection(command, verdict):
    console = ("0.0.0.0", 8001), ("console.corp.test", 443)
    protected = Protected("/home/sk/.local/share/secondkey", console)
    engine = Engine.from_document({}, protect=protected)
    assert engine.decide("Bash", {"command": command}, cwd="/srv/app").verdict == verdict


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ({"url": "https://a.test/v2/../v1/a"}, "allow"),
        ({"url": "https://a.test/v2/..%2fv1"}, "ask"),
        ({"url": "https://a.test/v2/%2e%2e;/v1"}, "ask"),
        ({"path": "/srv/a\\..\\..\\tmp/b"}, "ask"),
    ],
)
def test_a_climb_that_only_some_systems_make_does_not_enter_an_allow_list(arguments, verdict):
    engine = engine_with(
        {"policy_type": "network_restriction", "target": "*", "except": "https://a.test/v1"},
        {"policy_type": "filesystem_restriction", "target": "*", "except": "/tmp"},
    )
    assert engine.decide("read", arguments).verdict == verdict


def test_sql_text_stays_out_of_the_log(caplog):
    sql = "SELECT json_extract(a, 'hunter2)x') FROM t; ALTER TABLE t OWNER TO hunter2"
    Engine.from_nodes([]).decide("run_sql", {"sql": sql}, dialect="mysql")
    assert "hunter2" not in caplog.text
