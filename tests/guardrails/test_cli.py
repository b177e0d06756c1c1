import io
import json

import pytest

from guardrails.cli import main
from tests.guardrails.examples import EXAMPLES, FILES, VERDICTS, example_cases

POLICIES = [word for file in FILES for word in ("--policy", str(file))]


@pytest.fixture
def decide(monkeypatch, capsys):
    def run(data, *options):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert main(["decide", *options]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def test_decide_answers_every_example_in_order(decide):
    lines = decide((EXAMPLES / "cases.jsonl").read_bytes(), *POLICIES)
    for case, line in zip(example_cases(), lines, strict=True):
        assert line["id"] == case["id"]
        assert line["verdict"] in VERDICTS[case["expect"]]


def test_a_bad_line_is_denied_in_its_place(decide):
    good = b'{"tool": "a", "arguments": {}}'
    bad = [b"{", b"[]", b"\xff", b'{"id": 7, "tool": "a"}', b'{"tool": "a", "tool": "b"}']
    lines = decide(b"\xef\xbb\xbf" + b"\r\n".join([good, b"", *bad, good]))
    assert [line["verdict"] for line in lines] == ["allow", *["deny"] * 5, "allow"]
    assert lines[4]["id"] == 7
    assert (
        lines[4]["reasons"][0]["message"]
        == 'Line 6 is refused because "arguments" must be an object.'
    )


def test_a_policy_file_that_does_not_load_decides_nothing(capsys):
    assert main(["decide", "--policy", str(FILES[0]), "--policy", "missing.yaml"]) == 2
    assert capsys.readouterr() == ("", "missing.yaml: cannot be read: No such file or directory\n")


def test_policy_test(tmp_path, capsys):
    assert main(["policy", "test", str(EXAMPLES / "cases.jsonl"), *POLICIES]) == 0
    assert capsys.readouterr().out == "269 of 269 cases passed.\n"
    cases = tmp_path / "cases.jsonl"
    cases.write_text(
        '\n{"id": "a", "tool": "get", "arguments": {"path": "/etc"}, "expect": "Allow"}'
    )
    assert main(["policy", "test", str(cases)]) == 1
    assert (
        f"{cases}:2: a: expected allow, got ask\n  Reading the path /etc" in capsys.readouterr().out
    )
    cases.write_text('{"tool": "get", "arguments": {}}')
    assert main(["policy", "test", str(cases)]) == 2
    assert '"expect" must be one of' in capsys.readouterr().err


def test_policy_lint_and_pack(tmp_path, capsys):
    assert main(["policy", "pack"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == [
        "coding-agent",
        "read-only-analyst",
        "support-agent",
    ]
    assert main(["policy", "pack", "support-agent"]) == 0
    file = tmp_path / "policy.yaml"
    file.write_text(capsys.readouterr().out)
    assert main(["policy", "lint", str(file)]) == 0
    file.write_text(
        file.read_text() + "  - {name: Again, policy_type: command_restriction, target: ls}"
    )
    assert main(["policy", "lint", str(file)]) == 1
    assert 'shadowed: "Again"' in capsys.readouterr().out
