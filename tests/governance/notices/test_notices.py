import email
import email.policy
import socketserver
import threading
from datetime import timedelta

import pytest
from django.db.models import F
from django.utils import timezone

from governance.models import AuditEvent, Proposal
from governance.models.notices import Message
from governance.notices import composing, sending
from governance.services import reviewing
from tests.support import world
from tests.support.processes import Server, eventually, secondkey
from tests.support.receiver import Receiver


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 test\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                data = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(email.message_from_bytes(data, policy=email.policy.SMTP))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@pytest.fixture
def smtp(configure):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Smtp) as server:
        server.mails, server.port = [], server.server_address[1]
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        configure(SEND_MAIL=True, EMAIL_HOST="127.0.0.1", EMAIL_PORT=server.port)
        yield server
        server.shutdown()


@pytest.fixture
def chat():
    with Receiver() as server:
        server.hook = f"json://127.0.0.1:{server.server_port}"
        yield server


def mailed(smtp):
    """Run the chores once. Returns (recipient, subject) for each new mail."""
    before = len(smtp.mails)
    composing.compose()
    sending.send_mails()
    return sorted((m["To"].split("@")[0], m["Subject"][11:]) for m in smtp.mails[before:])


def let_pass(**time):
    span = timedelta(**time)
    Proposal.objects.update(created_at=F("created_at") - span, expires_at=F("expires_at") - span)


def test_those_who_can_approve_hear_once_and_are_reminded_once(claims, smtp):
    world.add_reviewer("rita"), world.add_reviewer("hana", queues=["hr"])
    world.add_agent("adjuster", owner=world.add_reviewer("owner")).propose()
    assert mailed(smtp) == [("rita", "A proposal waits for approval")]
    let_pass(hours=12)
    assert mailed(smtp) == []
    let_pass(hours=11)
    assert mailed(smtp) == [("rita", "A proposal expires soon")]
    let_pass(minutes=30)
    assert mailed(smtp) == []


def test_a_short_life_is_not_all_reminder(adjuster, smtp, configure):
    configure(PROPOSAL_TTL=timedelta(minutes=20))
    world.add_reviewer("rita")
    adjuster.propose()
    assert len(mailed(smtp)) == 1
    let_pass(minutes=16)
    assert mailed(smtp) == [("rita", "A proposal expires soon")]


def test_each_unknown_outcome_is_told(adjuster, receiver, smtp):
    receiver.otherwise, rita = 502, world.add_reviewer("rita")
    proposal = world.approve(adjuster.propose(), rita)
    for _ in range(2):
        world.run(proposal.pk)
        assert mailed(smtp) + mailed(smtp) == [("rita", "An outcome is unknown")]
        reviewing.settle(proposal.pk, "resend", reviewer=rita, digest=proposal.digest)


def test_a_burst_is_one_mail_with_links_and_none_of_the_agents_text(smtp):
    world.add_reviewer("rita")
    agent = world.add_agent()
    for number in range(12):
        call = {"tool": "delete <!channel> evil.example", "reason": "marmalade"}
        agent.post("decisions", call | {"arguments": {"path": f"/etc/marmalade\nBcc: {number}"}})
    assert world.together(composing.compose, composing.compose) == [None, None]
    assert world.together(sending.send_mails, sending.send_mails) == [None, None]
    [mail] = smtp.mails
    body = mail.get_content()
    assert mail["Subject"] == "Secondkey: 12 proposals wait for approval"
    assert (body.count("/change/"), "And 2 more" in body) == (10, True)
    assert not [word for word in ("marmalade", "channel", "evil", "/approve") if word in body]


def test_a_chat_hears_only_of_its_queue(adjuster, chat, configure):
    entries = [f"{chat.hook}/all?a=b", f"default={chat.hook}/ours", f"hr={chat.hook}/theirs"]
    configure(NOTICE_SECRET_URLS=entries)
    proposal_id = adjuster.propose()
    composing.compose()
    sending.send_chats()
    assert sorted(request.path.split("?")[0] for request in chat.requests) == ["/all", "/ours"]
    assert f"/proposal/{proposal_id}/change/" in chat.requests[0].json["message"]


def test_a_failure_is_retried_then_recorded_without_its_url(adjuster, chat, configure, caplog):
    caplog.set_level("WARNING")
    chat.otherwise = 500
    configure(NOTICE_SECRET_URLS=[f"{chat.hook}/Tr0ub4dor", "nonsense://Tr0ub4dor"])
    adjuster.propose()
    composing.compose()
    rows = str(list(Message.objects.values()))
    for _ in range(7):
        sending.send_chats()
        sending.send_chats()
        Message.objects.update(due_at=timezone.now())
    assert len(chat.requests) == len(sending.PAUSES)
    failures = str(list(AuditEvent.objects.filter(event="notice.failed").values()))
    assert "entry 1 of" in failures
    assert "entry 2 of SECONDKEY_NOTICE_URLS is not a URL" in caplog.text
    assert "Tr0ub4dor" not in rows + failures + caplog.text


def test_a_stalled_chat_delays_neither_mail_nor_effects(claims, chat, smtp):
    chat.otherwise, rita = "stall", world.add_reviewer()
    settings = {
        "SECONDKEY_NOTICE_URLS": f"{chat.hook}/?rto=600",
        "SECONDKEY_EMAIL_URL": f"smtp://127.0.0.1:{smtp.port}",
    }
    with Server(env=settings) as server:
        agent = world.add_agent("adjuster", url=server.gateway)
        proposal_id = agent.propose()
        eventually(lambda: chat.requests and smtp.mails)
        assert f"{server.console}/admin/" in smtp.mails[0].get_content()
        world.approve(proposal_id, rita)
        assert agent.status(proposal_id, wait=60) == "executed"


def test_a_bad_mail_setting_is_named_without_its_password():
    result = secondkey("check", env={"SECONDKEY_EMAIL_URL": "smtp://a:Tr0ub4dor@127.0.0.1:port"})
    assert "SECONDKEY_EMAIL_URL must look like" in result.stderr
    assert "Tr0ub4dor" not in result.stderr
