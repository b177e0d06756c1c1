"""Single sign-on. django-allauth speaks the protocol; `identities` decides who it lets in.

Imported only when SECONDKEY_OIDC_ISSUER is set. None of allauth's own pages is served.
"""

import logging
from typing import Any

import requests
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialLogin
from allauth.socialaccount.providers.openid_connect import views
from django.conf import settings
from django.contrib import auth, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import re_path

from governance.errors import Refusal
from governance.services import identities

logger = logging.getLogger(__name__)

FAILED = "Single sign-on did not succeed. Try again."


def _back(request: HttpRequest, message: str) -> HttpResponse:
    messages.error(request, message)
    return redirect("admin:login")


class Adapter(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        """Always ends allauth's flow here, before it could link or sign up an account."""
        raise ImmediateHttpResponse(self._sign_in(request, sociallogin))

    def _sign_in(self, request: HttpRequest, sociallogin: SocialLogin) -> HttpResponse:
        data = sociallogin.account.extra_data
        token, profile = data.get("id_token", {}), data["userinfo"]
        issuer, subject = str(token.get("iss")).rstrip("/"), token.get("sub")
        named = isinstance(subject, str) and 0 < len(subject) <= 255 and subject.isprintable()
        if not named or issuer != settings.OIDC_ISSUER or profile.get("sub") != subject:
            logger.warning("Single sign-on: the ID token names another issuer or subject.")
            return _back(request, FAILED)
        try:
            user = identities.admit(issuer, subject, profile | token)
        except Refusal as refusal:
            return _back(request, refusal.message)
        auth.login(request, user, "django.contrib.auth.backends.ModelBackend")
        return redirect(sociallogin.get_redirect_url(request) or "admin:index")

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, **details: Any
    ) -> None:
        # The exception's text may quote the provider's reply, with its tokens.
        logger.warning("Single sign-on failed: %s", type(details.get("exception")).__name__)
        raise ImmediateHttpResponse(_back(request, FAILED))


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = views.login(request, provider_id)
    except requests.RequestException as error:
        logger.warning("Single sign-on: the provider cannot be reached: %s", error)
        return _back(request, "The single sign-on provider cannot be reached.")
    return response


urlpatterns = [
    re_path(r"^admin/(?P<provider_id>sso)/$", start, name="openid_connect_login"),
    re_path(
        r"^admin/(?P<provider_id>sso)/callback/$", views.callback, name="openid_connect_callback"
    ),
]
