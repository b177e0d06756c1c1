import subprocess
import sys

import pytest

from tests.client.setting import once_held, reported
from tests.support import world
from tests.support.processes import ROOT


def run(name):
    return subprocess.check_output(
        [sys.executable, ROOT / "examples" / name], text=True, timeout=180
    )


@pytest.mark.parametrize(
    "name",
    [
        "guarded_function.py",
        "pydantic_ai_agent.py",
        "langchain_agent.py",
        "openai_agent.py",
        "claude_code_hook.py",
    ],
)
def test_a_guarded_example_waits_and_then_runs_once(connect, name):
    world.load(ROOT / "governance/demo/policies.yaml")
    connect("developer")
    printed = once_held(world.approve, lambda: run(name))
    assert str(printed).count("Would run: git push --force") == 1, printed
    assert reported() == [True]


def test_the_rest_example_pays_a_claim(claims, connect, receiver, worker):
    connect("adjuster")
    assert "executed" in once_held(world.approve, lambda: run("rest_client.py"))
    assert len(receiver.requests) == 1


def test_the_bridge_example_lists_and_reads(claims, connect):
    connect("adjuster")
    printed = run("stdio_bridge.py")
    assert "propose_claim_pay" in printed and '"count":1' in printed
