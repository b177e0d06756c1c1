"""One check for every way of signing in: whoever has an authenticator must give its code."""

from collections.abc import Callable
from typing import Any

from axes.signals import user_locked_out
from django.contrib import messages
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_logged_in
from django.contrib.auth.views import redirect_to_login
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django_otp import DEVICE_ID_SESSION_KEY

from governance.audit import log
from governance.services import authenticators
from governance.signin import throttle

_OPEN = ("code", "admin:login", "admin:logout")


def owes_code(user: Any) -> bool:
    return bool(user.is_authenticated and not user.is_verified() and authenticators.device_of(user))


def require_code(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[..., HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        gated = request.path not in map(reverse, _OPEN)
        if gated and owes_code(request.user):
            wanted = request.get_full_path() if request.method == "GET" else reverse("admin:index")
            response: HttpResponse = redirect_to_login(wanted, "code")
        else:
            response = respond(request)
        turned_away = response.get("Location", "").startswith(tuple(map(reverse, _OPEN)))
        if gated and turned_away and request.method == "POST":
            messages.error(request, "Nothing was changed. Sign in, then do it again.")
        if name := vars(request).get("signed_in_as"):
            throttle.remember_browser(response, name)
        return response

    return middleware


@receiver(user_logged_in)
def _signed_in(request: HttpRequest, user: User, **_: Any) -> None:
    # Django keeps the session when the same person signs in again, and with it the last code.
    request.session.pop(DEVICE_ID_SESSION_KEY, None)
    vars(request)["signed_in_as"] = user.username
    log.record("signin.succeeded", actor=user, code_owed=bool(authenticators.device_of(user)))


@receiver(user_locked_out)
def _locked_out(request: HttpRequest, username: str | None, **_: Any) -> None:
    # Only the failure that locks carries a count. A name that is nobody's may be a password.
    locking = getattr(request, "axes_failures_since_start", None)
    if locking and User.objects.filter(username=username).exists():
        log.record("signin.locked", actor="console", user=username)
