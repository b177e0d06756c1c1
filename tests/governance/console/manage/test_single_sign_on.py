"""A real console process, since the setting decides which apps it loads."""

import pytest
import requests
from django.contrib.auth.models import User
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice
from playwright.sync_api import expect

from governance.services import setup
from tests.governance.console.manage.issuer import CLIENT, SECRET, Issuer
from tests.support import world
from tests.support.processes import Server, secondkey


@pytest.fixture
def sso(store):
    with Issuer() as issuer:
        settings = {"ISSUER": issuer.url, "CLIENT_ID": CLIENT, "CLIENT_SECRET": SECRET}
        env = {f"SECONDKEY_OIDC_{name}": value for name, value in settings.items()}
        assert secondkey("migrate", env=env).returncode == 0
        with Server("--only", "console", env=env) as server:
            yield issuer, server.console


def test_an_identity_gets_its_own_account_and_follows_its_claim(visit, sso):
    issuer, url = sso
    local = world.add_reviewer("ada")
    issuer.claims = {"sub": "7", "preferred_username": "ada", "email": local.email}

    def sign_in(*groups):
        issuer.claims |= {"groups": groups, "email_verified": True}
        page = visit(url=url)
        page.get_by_role("link", name="Use single sign-on").click()
        return page

    expect(sign_in("strangers").get_by_text("in no group")).to_be_visible()
    assert User.objects.count() == 1

    expect(sign_in(setup.AGENT_MANAGERS, "x").get_by_role("link", name="Agents")).to_be_visible()
    user = User.objects.exclude(pk=local.pk).get()
    assert (user.username, user.has_usable_password()) == ("ada-2", False)
    assert not local.groups.exists()

    key = TOTPDevice.objects.create(user=user).bin_key
    page = sign_in(setup.POLICY_DRAFTERS)
    page.get_by_label("Code from your authenticator app").fill(f"{totp(key):06}")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Policies")).to_be_visible()
    assert [group.name for group in user.groups.all()] == [setup.POLICY_DRAFTERS]

    expect(sign_in().get_by_text("in no group")).to_be_visible()
    assert not user.groups.exists()
    User.objects.filter(pk=user.pk).update(is_active=False)
    expect(sign_in(setup.AUDITORS).get_by_text("turned off")).to_be_visible()


def test_a_reply_that_is_not_for_us_signs_nobody_in(sso):
    issuer, url = sso
    issuer.claims = {"sub": "7", "groups": [setup.AUDITORS]}
    faults = [{"aud": "other"}, {"iss": "https://other.test"}, {"exp": 1}, {"sub": "8"}]
    for issuer.in_token in faults:
        assert "did not succeed" in requests.get(f"{url}/admin/sso/", timeout=60).text
    issuer.in_token = {}
    forged = requests.get(f"{url}/admin/sso/callback/?code=a&state=b", timeout=60)
    assert "did not succeed" in forged.text
    assert not User.objects.exists()
    reply = requests.get(f"{url}/admin/sso/?next=//elsewhere.test/", allow_redirects=False)
    with requests.Session() as browser:
        browser.cookies.update(reply.cookies)
        back = browser.get(reply.headers["Location"], allow_redirects=False).headers["Location"]
        assert browser.get(back, allow_redirects=False).headers["Location"] == "/admin/"
    assert User.objects.count() == 1


def test_an_issuer_without_tls_is_refused():
    result = secondkey("check", env={"SECONDKEY_OIDC_ISSUER": "http://issuer.test"})
    assert "must be an https:// address" in result.stderr
