from base64 import b32decode
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.core.management import CommandError, call_command
from django.db.models import F
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice
from playwright.sync_api import expect

from governance.models import Approval, AuditEvent, Proposal, Queue
from governance.services import rights
from governance.signin import throttle
from tests.support import world

LOGIN, ENROL = "/admin/login/", "/admin/authenticator/"


def code(key, later=0):
    return f"{totp(key, drift=later):06}"


def wrong(key):
    near = {code(key, later) for later in range(-2, 4)}
    return next(guess for n in range(9) if (guess := str(n) * 6) not in near)


def inside(desk):
    return desk.open("/admin/").status_code == 200


@pytest.fixture
def ada(store):
    return world.add_reviewer("ada")


@pytest.fixture
def key(ada):
    return TOTPDevice.objects.create(user=ada).bin_key


@pytest.fixture
def sign_in(console, ada):
    def sign_in(password=world.PASSWORD, desk=None):
        desk = desk or console()
        desk.reply = desk.send(LOGIN, username="ada", password=password)
        return desk

    return sign_in


def test_enrolling_and_then_approving_on_a_queue_that_needs_a_code(visit, ada):
    Queue.objects.update(requires_totp=True)
    proposal = world.add_agent().decide("delete_it")["proposal_id"]
    page = visit(ada)
    page.get_by_role("link", name="My authenticator").click()
    key = b32decode(page.locator("#key").inner_text().replace(" ", ""))
    page.get_by_label("Code that the new app shows").fill(code(key))
    page.get_by_label("Your password").fill(world.PASSWORD)
    page.get_by_role("button", name="Use this app").click()
    expect(page.get_by_text("Your authenticator is set up")).to_be_visible()

    page = visit(ada)
    page.goto(f"/admin/governance/proposal/{proposal}/change/")
    expect(page.get_by_text("One more step")).to_be_visible()
    page.get_by_label("Code from your authenticator app").fill(code(key, 1))
    page.keyboard.press("Enter")
    with page.expect_response(f"**/{proposal}/approve/"):
        page.get_by_role("button", name="Approve").first.click()
    assert Approval.objects.get().with_totp


def test_wrong_passwords_lock_the_name_for_a_while(visit, sign_in, ada):
    assert [sign_in("guess").reply.status_code for _ in range(5)] == [200] * 4 + [429]
    expect(visit(ada).get_by_text("too many wrong passwords")).to_be_visible()
    assert not inside(sign_in())
    assert world.events().count("signin.locked") == 1
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert inside(sign_in())


def spray(desk, **headers):
    for number in range(throttle.MOST_NAMES):
        desk.post(LOGIN, {"username": f"name-{number}", "password": "guess"}, headers=headers)


def test_guesses_over_many_names_lock_the_address_but_not_a_known_browser(console, sign_in):
    hers = sign_in()
    hers.send("/admin/logout/")
    spray(console())
    assert sign_in().reply.status_code == 429
    other = world.add_reviewer()
    assert hers.send(LOGIN, username=other, password=world.PASSWORD).status_code == 429
    assert inside(sign_in(desk=hers))
    assert world.events().count("signin.address_locked") == 1
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=16))
    assert inside(sign_in())


@pytest.mark.parametrize(
    ("proxied", "guesser", "visitor", "status"),
    [
        (True, "192.0.2.1", "192.0.2.2", 302),
        (True, "192.0.2.1", "192.0.2.2, 192.0.2.1", 429),
        (True, "2001:db8::1", "2001:db8::2", 429),
        (True, "::ffff:192.0.2.1", "::ffff:192.0.2.2", 302),
        (True, "nonsense", "", 429),
        (False, "192.0.2.1", "192.0.2.2", 429),
    ],
)
def test_only_the_proxy_names_the_address(
    console, ada, configure, proxied, guesser, visitor, status
):
    configure(SECURE_PROXY_SSL_HEADER=("HTTP_X_FORWARDED_PROTO", "https") if proxied else None)
    spray(console(), x_forwarded_for=guesser)
    said = {"username": "ada", "password": world.PASSWORD}
    assert console().post(LOGIN, said, headers={"X-Forwarded-For": visitor}).status_code == status


def test_changing_ones_password_is_audited_and_ends_other_sessions(visit, sign_in, ada):
    elsewhere, page = sign_in(), visit(ada)
    page.locator(".sk-account summary").click()
    page.get_by_role("link", name="Change password").click()
    for repeated, said in [("a-slip", "passwords differ"), ("a-new-password", "is changed")]:
        page.get_by_label("Your password").fill(world.PASSWORD)
        page.get_by_label("New password", exact=True).fill("a-new-password")
        page.get_by_label("once more").fill(repeated)
        page.keyboard.press("Enter")
        expect(page.get_by_text(said)).to_be_visible()
    assert AuditEvent.objects.get(event="reviewer.password_set").actor == "user:ada"
    assert not inside(elsewhere) and inside(sign_in("a-new-password"))


def test_an_open_session_cannot_guess_the_password(sign_in):
    desk, new = sign_in(), dict.fromkeys(("new_password", "repeated_password"), "a-new-password")
    for password in ["guess"] * 5 + [world.PASSWORD]:
        reply = desk.send("/admin/password_change/", password=password, **new)
    assert reply.status_code == 429 and "reviewer.password_set" not in world.events()
    assert "a-new-password" not in AccessAttempt.objects.get().post_data


def test_without_the_code_nothing_opens(sign_in, key):
    proposal = Proposal.objects.get(pk=world.add_agent().decide("delete_it")["proposal_id"])
    desk = sign_in()
    approve = f"proposal/{proposal.pk}/approve/"
    for path in (approve, ENROL, f"{ENROL}remove/", "/admin/password_change/"):
        reply = desk.send(path, digest=proposal.digest, code=code(key))
        assert reply.request["PATH_INFO"] == "/admin/code/"
    assert not Approval.objects.exists()
    reply = desk.post("/admin/code/?next=//elsewhere.test/", {"code": code(key)})
    assert (reply["Location"], inside(desk)) == ("/admin/", True)


def test_each_sign_in_needs_a_fresh_code(sign_in, key):
    desk, used = sign_in(), code(key)
    desk.send("/admin/code/", code=f"{used[:3]} {used[3:]}")
    assert inside(desk)
    assert not inside(sign_in(desk=desk))
    assert "has been used" in desk.send("/admin/code/", code=used).text


def test_guesses_at_the_code_are_throttled_across_sessions(sign_in, key, configure):
    configure(OTP_TOTP_THROTTLE_FACTOR=600)
    sign_in().send("/admin/code/", code=wrong(key))
    desk = sign_in()
    assert "Too many wrong codes" in desk.send("/admin/code/", code=code(key)).text
    call_command("reviewer", "unlock", "ada")
    desk.send("/admin/code/", code=code(key))
    assert inside(desk)


def test_replacing_or_removing_the_app_needs_its_code(sign_in, key, configure):
    configure(OTP_TOTP_THROTTLE_FACTOR=0)
    desk = sign_in()
    desk.send("/admin/code/", code=code(key))
    new = b32decode(desk.open(ENROL).context_data["key"].replace(" ", ""))
    desk.send(ENROL, code=code(new))
    desk.send(ENROL, code=code(new), old_code=wrong(key))
    desk.send(ENROL, code=wrong(new), old_code=code(key, 1))
    desk.send(f"{ENROL}remove/", code=wrong(key))
    assert TOTPDevice.objects.values_list("throttling_failure_count", flat=True).get() == 2
    desk.send(ENROL, code=code(new), old_code=code(key, 1))
    assert (TOTPDevice.objects.get().bin_key, inside(desk)) == (new, True)
    desk.send(f"{ENROL}remove/", code=code(new, 1))
    assert world.events()[-2:] == ["authenticator.replaced", "authenticator.removed"]


def test_a_first_app_needs_the_password(sign_in):
    desk = sign_in()
    new = b32decode(desk.open(ENROL).context_data["key"].replace(" ", ""))
    assert "not your password" in desk.send(ENROL, code=code(new), password="guess").text
    assert not TOTPDevice.objects.exists()


def test_the_operator_lets_someone_back_in(sign_in, ada, key, monkeypatch):
    monkeypatch.setenv("SECONDKEY_PASSWORD", "another-long-password")
    for _ in range(5):
        sign_in("guess")
    call_command("reviewer", "password", "ada")
    call_command("reviewer", "remove-authenticator", "ada")
    call_command("reviewer", "grant", "ada", "--queue", "payouts", "--auditor")
    assert inside(sign_in("another-long-password"))
    assert rights.granted_queues(ada, rights.APPROVE).count() == 2
    for arguments, said in [(("unlock", "nobody"), "nobody called"), (("grant", "ada"), "--queue")]:
        with pytest.raises(CommandError, match=said):
            call_command("reviewer", *arguments)
