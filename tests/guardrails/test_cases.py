"""Calls with known verdicts, under the worked example's policies."""

from itertools import islice

import pytest

from guardrails import Engine, Protected
from guardrails.engine import read_files
from tests.guardrails.examples import FILES, VERDICTS, all_cases, decide, example_engine
from tests.guardrails.fuzz import fuzz, is_fault
from tests.guardrails.hostile import PAST_A_LIMIT

CASES = all_cases()


@pytest.mark.parametrize("case", CASES, ids=[case["id"] for case in CASES])
def test_verdict(case):
    decision = decide(example_engine(), case)
    assert decision.verdict in VERDICTS[case["expect"]], decision
    assert not {"Engine fault", "Limits"} & {reason.policy for reason in decision.reasons}


def test_neither_order_nor_self_protection_changes_a_verdict():
    document, class_files = read_files(FILES)
    document["policies"].reverse()
    protected = Protected("/home/dev/.local/share/secondkey", (("127.0.0.1", 8001),))
    other = Engine.from_document(document, class_files, protect=protected)
    for case in CASES:
        assert decide(other, case).verdict == decide(example_engine(), case).verdict, case


def test_spans_lie_within_their_argument():
    spans = [
        (reason.span, case["arguments"].get(reason.argument), case["id"])
        for case in CASES
        for reason in decide(example_engine(), case).reasons
        if reason.span
    ]
    assert len(spans) > 300
    for (start, end), text, name in spans:
        assert text is None or 0 <= start < end <= len(text), name


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_call_past_a_limit_is_denied(name):
    decision = example_engine().decide("search_files", PAST_A_LIMIT[name])
    assert (decision.verdict, decision.reasons[0].policy) == ("deny", "Limits")


@pytest.mark.parametrize(
    "arguments",
    [
        {"command": "cat > big.py <<'END'\n" + "x = f(1)  # é\n" * 15_000 + "END"},
        {"command": " && ".join(f"touch f{number}" for number in range(1000))},
        {"sql": "SELECT 1 FROM t WHERE " + " OR ".join(f"a = {number}" for number in range(3000))},
        {"sql": " UNION ALL ".join(["SELECT a FROM t"] * 1500)},
        {"sql": "INSERT INTO t VALUES " + ", ".join(["(1, 'a')"] * 5000)},
        {"path": "a.txt", "content": "x" * 5_000_000},
    ],
    ids=["here-document", "list", "ors", "unions", "rows", "content"],
)
def test_large_honest_calls_pass(arguments):
    assert example_engine().decide("write", arguments).reasons == ()


def test_mutated_calls_cause_no_fault():
    assert [call for call, decision, _ in islice(fuzz(1), 3000) if is_fault(decision)] == []


@pytest.mark.parametrize("stages", [40, 1000])
@pytest.mark.parametrize(("start", "verdict"), [("a | ", "allow"), ("a | | | ", "ask")])
def test_an_error_ahead_of_a_long_pipeline_does_not_hang_the_grammar(start, stages, verdict):
    command = start + "cat | " * stages + "x=1 | cat"
    assert example_engine().decide("Bash", {"command": command}).verdict == verdict
