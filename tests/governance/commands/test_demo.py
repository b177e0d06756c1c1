"""The demo, from an installation outside the checkout, driven as its welcome text says."""

import json
import re
import subprocess
import sys
import sysconfig
from datetime import UTC, datetime

import duckdb
import pytest
from standardwebhooks import Webhook

from governance.demo.receiver import Receiver
from tests.support import world
from tests.support.processes import ROOT, Server, eventually


def install(tmp_path):
    """A wheel made from the sdist, in an environment that borrows only our dependencies."""

    def run(*command):
        subprocess.run([*map(str, command)], check=True, capture_output=True)

    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path / "dist", ROOT)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    python = tmp_path / "env/bin/python"
    [wheel] = (tmp_path / "dist").glob("*.whl")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", wheel)
    [packages] = (tmp_path / "env/lib").glob("*/site-packages")
    # A folder named in a .pth file has its own .pth files ignored, so the checkout stays unseen.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return tmp_path / "env/bin/secondkey"


def test_an_approved_payment_visibly_changes_the_claim(tmp_path):
    with Server(command=[install(tmp_path), "demo"], cwd=tmp_path) as demo:
        eventually(lambda: "For real use" in demo.log)
        password, token = (
            re.search(rf"{w} ([\w-]+)", demo.log)[1] for w in ("password:", "Bearer")
        )
        agent = world.AgentClient(token, demo.gateway)
        assert agent.call("get_claim", claim_id="501").json()["rows"][0]["paid"] == "1200.50"
        waiting = agent.http.get("/api/v1/proposals").json()["proposals"]
        [payment] = [p["id"] for p in waiting if p["tool"] == "propose_claim_pay"]

        browser = world.ConsoleClient(demo.console, "reviewer", password)
        browser.approval(payment)()
        html = browser.http.get(f"/admin/governance/proposal/{payment}/change/").text
        styles = re.findall(r'href="(/static/[^"]+\.css)', html)
        assert any("governance" in style for style in styles)
        assert all(browser.http.get(style).is_success for style in styles)

        assert agent.status(payment, wait=60) == "executed"
        assert agent.call("get_claim", claim_id="501").json()["rows"][0]["paid"] == "2450.50"
    assert demo.process.returncode == 0


@pytest.mark.parametrize(
    ("signer", "status", "paid"), [("right", 200, "1300.50"), ("wrong", 401, "1200.50")]
)
def test_the_receiver_checks_signatures_and_applies_a_key_once(claims, signer, status, paid):
    secrets = {"right": "whsec_" + "QUJD" * 8, "wrong": "whsec_" + "REVG" * 8}
    now = datetime.now(UTC)
    body = json.dumps(
        {
            "ontologiq": {"object": "claim", "action": "pay"},
            "identity": {"claim_id": "501"},
            "params": {"amount": 100},
        }
    )
    headers = {
        "webhook-id": "one",
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secrets[signer]).sign("one", now, body),
    }
    with Receiver(claims / "claims.duckdb", secrets["right"]) as receiver:
        assert [receiver.receive(body.encode(), headers) for _ in "12"] == [status] * 2
    with duckdb.connect(claims / "claims.duckdb") as database:
        row = database.execute("SELECT paid_eur FROM claims WHERE claim_id = 501").fetchone()
    assert str(row[0]) == paid
