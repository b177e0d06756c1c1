import json

import pytest

from guardrails import Engine, check_policy, lint, read_policy_file, read_policy_text
from guardrails.checking import Checker
from guardrails.engine import read_files
from guardrails.starter import packs
from guardrails.targets.programs import Programs, built_in, check_programs
from secondkey_common.problems import InvalidFile
from tests.guardrails.examples import FILES


def test_every_default_is_filled():
    assert check_policy({"name": " A ", "target": 2026, "effect": "DENY"}) == {
        "name": "A",
        "target": ["2026"],
        "policy_type": "keyword",
        "effect": "deny",
        "severity": "medium",
        "access": "read",
        "except": [],
        "tools": [],
        "roles": [],
        "when": "",
        "description": "",
        "queue": "",
        "observe": False,
    }


def test_a_document_reads_back_the_same_from_json_and_from_windows(tmp_path):
    document = read_policy_file(FILES[0])
    assert read_policy_text(json.dumps(document, indent="\t"), "a.json") == document
    saved = tmp_path / "policy.yaml"
    saved.write_text(FILES[0].read_text() + "\n\n", encoding="utf-8-sig", newline="\r\n")
    assert read_policy_file(saved) == document


@pytest.mark.parametrize(
    "text", ["{name: A, target: x, policy_type: legacy}", "- {name: A, target: x}"]
)
def test_a_bare_node_or_list_is_a_file(text):
    assert Engine.from_document(read_policy_text(text, "a")).decide("get", {"db": "xy"}).reasons


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("efect: deny", 'write "effect"'),
        ("effect: allow", 'cannot be "allow"'),
        ("policy_type: filesystem_restrictions", 'write "filesystem_restriction"'),
        ("policy_type: column_restriction", "table.column"),
        ("policy_type: network_restriction\n  except: 10.0.*", "not a host pattern"),
        ("policy_type: filesystem_restriction\n  except: ../a", "cannot climb"),
        ("policy_type: command_restriction\n  except: a | b", "one command"),
        ("when: amount >", "does not parse"),
        ("except: [~]", "none of them empty"),
        ("observe: maybe", 'cannot be "maybe"'),
        ("\n- {name: A, target: y}", "two policies are named"),
    ],
)
def test_a_fault_names_its_file_line_and_cause(line, cause):
    with pytest.raises(InvalidFile) as raised:
        read_policy_text(f"- name: A\n  target: x\n  {line}\n", "p.yaml")
    [problem] = raised.value.problems
    assert (problem.file, problem.line > 1) == ("p.yaml", True)
    assert cause in str(problem)


def test_all_faults_are_reported_at_once():
    text = "polices: []\nroles: {a: {alow: x}}\n"
    text += "tools: {t: {dialect: postgre}}\nprograms: {p: {operands: red}}"
    with pytest.raises(InvalidFile) as raised:
        read_policy_text(text, "p.yaml")
    assert [problem.fix for problem in raised.value.problems] == [
        f'write "{word}".' for word in ("policies", "allow", "postgres", "read")
    ]


def test_two_files_cannot_define_one_name(tmp_path):
    (tmp_path / "other.yaml").write_text("roles: {analyst: {allow: '*'}}")
    with pytest.raises(InvalidFile, match="also in the roles of"):
        Engine.from_files(*FILES, tmp_path / "other.yaml")


def test_the_built_in_program_table_is_valid_and_names_each_program_once():
    checker = Checker("programs")
    check_programs(built_in(), checker)
    assert checker.problems == []
    names = [name for key in built_in() for name in key.split()]
    assert [name for name in names if names.count(name) > 1] == []
    assert all(Programs({}).find(name)[1].known for name in names)


def findings(*lines):
    policies = "".join(
        f"- {{name: {name}, {line}}}\n" for name, line in zip("ABC", lines, strict=False)
    )
    return [(each.policy, each.kind) for each in lint(read_policy_text(policies, "p"))]


@pytest.mark.parametrize(
    ("kind", "wide", "narrow"),
    [
        ("filesystem_restriction", "/srv", "/srv/*/a"),
        ("filesystem_restriction", "'**/*.pem'", "/a/b.pem"),
        ("filesystem_restriction", "~/.ssh", "~/.ssh/id"),
        ("filesystem_restriction", "'*'", "conf"),
        ("network_restriction", "10.0.0.0/8", "10.0.0.0/16"),
        ("network_restriction", "a.test", "'https://b.a.test/v1'"),
        ("table_restriction", "pay*", "hr.payroll"),
        ("column_restriction", "a.*", "a.b"),
        ("command_restriction", "git push", "git push -f"),
        ("tool_restriction", "delete_*", "delete_user*"),
        ("keyword", "pay", "payroll"),
    ],
)
def test_lint_finds_the_narrower_of_two_policies(kind, wide, narrow):
    wider, narrower = (f"policy_type: {kind}, target: {each}" for each in (wide, narrow))
    assert findings(wider, narrower) == [("B", "shadowed")]
    assert findings(wider, narrower + ", effect: deny") == []
    assert findings(wider + ", tools: a", narrower) == []
    assert findings(f"{narrower}, except: {wide}") == [("A", "unmatchable")]


def test_lint_finds_duplicates_and_policies_that_cannot_match():
    assert findings("target: [a, b]", "target: [B, a], severity: low") == [("B", "duplicate")]
    assert findings("target: '*.pem'", "target: b, when: 1 > 2") == [
        ("A", "unmatchable"),
        ("B", "unmatchable"),
    ]
    document, class_files = read_files(FILES)
    assert lint(document, class_files) == []
    document["policies"][0]["roles"] = ["nobody"]
    emptied = {name: text.replace('sk:host "*" ;', "") for name, text in class_files.items()}
    assert {each.policy for each in lint(document, emptied)} == {
        document["policies"][0]["name"],
        "Personal data stays inside",
    }


@pytest.mark.parametrize(
    ("pack", "harmless", "stopped"),
    [
        (
            "coding-agent",
            ("Bash", {"command": "cat .env.example && git push"}),
            ("Bash", {"command": "git clean -fd"}),
        ),
        (
            "read-only-analyst",
            ("run", {"sql": "SELECT * FROM a.b"}),
            ("run", {"sql": "CREATE SCHEMA a"}),
        ),
        ("support-agent", ("issue_refund", {"amount": 20}), ("issue_refund", {"amount": 200})),
    ],
)
def test_starter_packs(pack, harmless, stopped):
    document = read_policy_text(packs()[pack], pack)
    engine = Engine.from_document(document)
    assert lint(document) == []
    assert engine.decide(*harmless, cwd="/srv/app").reasons == ()
    assert engine.decide(*stopped, cwd="/srv/app").verdict != "allow"
