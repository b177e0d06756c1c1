"""The effects table, row by row, against a loopback receiver."""

import logging

import pytest
from django.conf import settings
from standardwebhooks import Webhook, WebhookVerificationError

from governance.operations import roles
from governance.services import executing
from tests.governance.effects.certificates import self_signed
from tests.support import world
from tests.support.processes import free_port
from tests.support.receiver import Receiver


@pytest.fixture(autouse=True)
def short_timeout(configure):
    configure(EFFECT_TIMEOUT=2)


def pay(agent):
    return world.run(world.approve(agent.propose()).pk)


@pytest.mark.parametrize(
    ("script", "status"),
    [
        ([200], "executed"),
        ([204], "executed"),
        ([(200, {"Content-Length": "99999999999"})], "executed"),
        ([(307, {"Location": "/elsewhere"})], "effect_failed"),
        ([(302, {"Location": "http://[bad"})], "effect_failed"),
        ([400], "effect_failed"),
        ([429], "effect_failed"),
        ([503, 200], "executed"),
        ([500, 503, 200], "executed"),
        ([503, 503, 503], "unknown"),
        ([503, 409], "unknown"),
        ([(503, {"Retry-After": "3600"})], "unknown"),
        ([(503, {"Retry-After": "soon"}), 200], "executed"),
        ([502], "unknown"),
        ([504], "unknown"),
        (["reset"], "unknown"),
        (["stall"], "unknown"),
        (["drip"], "unknown"),
    ],
    ids=str,
)
def test_the_table(adjuster, receiver, script, status):
    receiver.script = list(script)
    proposal = pay(adjuster)
    assert (proposal.status, len(receiver.requests)) == (status, len(script))
    assert proposal.attempts.count() == len(script)
    for request in receiver.requests:
        assert request.headers["Idempotency-Key"] == str(proposal.pk)
        assert request.body == receiver.requests[0].body
        Webhook(settings.WEBHOOK_SECRETS[0]).verify(request.body, dict(request.headers))


@pytest.mark.parametrize(
    ("script", "status"), [(["reset", 504, 200], "executed"), ([502] * 3, "unknown")], ids=str
)
def test_an_idempotent_action_is_retried_after_no_answer(
    adjuster, claims, receiver, script, status
):
    world.edit(claims / "objects/claim.yml", '/payments"', '/payments"\n      idempotent: true')
    receiver.script = list(script)
    assert (pay(adjuster).status, len(receiver.requests)) == (status, 3)


def test_during_a_rotation_either_secret_verifies(adjuster, receiver, configure):
    new, old, other = (f"whsec_{letter * 64}" for letter in "ABC")
    configure(WEBHOOK_SECRETS=[new, old])
    pay(adjuster)
    [sent] = receiver.requests
    for secret in (new, old):
        Webhook(secret).verify(sent.body, dict(sent.headers))
    with pytest.raises(WebhookVerificationError):
        Webhook(other).verify(sent.body, dict(sent.headers))


def test_retry_after_is_heeded(adjuster, receiver, monkeypatch):
    monkeypatch.setattr(executing, "sleep", (pauses := []).append)
    receiver.script = [(503, {"Retry-After": "5"})]
    assert (pay(adjuster).status, pauses) == ("executed", [5])


def test_three_refused_connections_are_a_failure(adjuster, monkeypatch):
    monkeypatch.setenv("WEBHOOK_BASE", f"http://127.0.0.1:{free_port()}")
    proposal = pay(adjuster)
    assert (proposal.status, proposal.attempts.count()) == ("effect_failed", 3)


def test_a_certificate_must_be_trusted(adjuster, monkeypatch, configure, tmp_path):
    pem = tmp_path / "server.pem"
    with Receiver(tls=self_signed(pem)) as secure:
        monkeypatch.setenv("WEBHOOK_BASE", secure.url)
        assert (pay(adjuster).status, secure.requests) == ("effect_failed", [])
        configure(CA_BUNDLE=str(pem))
        secure.script = [200, "drip"]
        assert [pay(adjuster).status for _ in "12"] == ["executed", "unknown"]


def test_the_environments_proxy_and_netrc_are_ignored(adjuster, receiver, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password pw")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with Receiver() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert (pay(adjuster).status, proxy.requests) == ("executed", [])
    assert "Authorization" not in receiver.requests[0].headers


@pytest.mark.parametrize("fate", [200, 404, 503, "reset", "refused", "bad scheme"])
def test_secrets_reach_no_row_log_or_reply(adjuster, claims, receiver, monkeypatch, caplog, fate):
    caplog.set_level(logging.DEBUG)
    header = '/payments"\n      headers: {X-Key: "{{ env.KEY }}"}'
    world.edit(claims / "objects/claim.yml", '/payments"', header)
    bases = {"refused": f"http://127.0.0.1:{free_port()}", "bad scheme": "ftp://127.0.0.1"}
    monkeypatch.setenv("WEBHOOK_BASE", bases.get(fate, receiver.url) + "/s3cret-path")
    monkeypatch.setenv("KEY", "s3cret-header")
    receiver.otherwise = fate

    proposal = pay(adjuster)

    assert all(request.headers["X-Key"] == "s3cret-header" for request in receiver.requests)
    assert bool(receiver.requests) == (fate not in bases)
    rows = [list(model._default_manager.values()) for model in roles.tables()]
    assert "s3cret" not in f"{rows} {caplog.text} {adjuster.proposal(proposal.pk)}"


@pytest.mark.parametrize(
    ("ending", "status"),
    [("return 7", "executed"), ("raise OSError('s3cret')", "unknown"), ("exit(1)", "unknown")],
)
def test_a_handler_runs_once_in_the_worker(adjuster, claims, caplog, ending, status):
    log = claims / "handled"
    (claims / "effects/surveys.py").write_text(
        "def request_second_opinion(payload):\n"
        f"    with open({str(log)!r}, 'a') as log:\n"
        "        log.write(payload['identity']['assessment_id'])\n"
        f"    {ending}\n"
    )
    proposal_id = adjuster.propose("propose_assessment_request_second_opinion", assessment_id=72)
    world.approve(proposal_id)
    assert not log.exists()
    proposal = world.run(proposal_id)
    assert (proposal.status, log.read_text()) == (status, "72")
    assert "s3cret" not in proposal.detail + caplog.text
