"""Limiting password guesses that one address spreads over many names.

An office, or everyone behind a proxy, can share one address. So the limit spares a browser that
has signed in under the same name before, and a guesser cannot shut those people out with it.
"""

from datetime import timedelta
from ipaddress import IPv6Address, ip_address
from typing import Any

from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from governance.audit import log

MOST_NAMES = 10
_COOKIE = "secondkey_browser"
_REMEMBERED = timedelta(days=365)


def address(request: HttpRequest) -> str | None:
    """Behind a proxy, the address that it added last: a client can write all the earlier ones."""
    forwarded = request.headers.get("X-Forwarded-For") if settings.SECURE_PROXY_SSL_HEADER else ""
    for text in ((forwarded or "").rpartition(",")[2], request.META.get("REMOTE_ADDR", "")):
        try:
            found = ip_address(text.strip())
        except ValueError:
            continue
        if isinstance(found, IPv6Address):
            # One subscriber has a whole /64.
            return str(found.ipv4_mapped or IPv6Address(int(found) >> 64 << 64))
        return str(found)
    return None


def remember_browser(response: HttpResponse, name: str) -> None:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_signed_cookie(
        _COOKIE,
        name.encode().hex(),
        max_age=_REMEMBERED,
        secure=secure,
        httponly=True,
        samesite="Lax",
    )


def _is_known(request: HttpRequest, name: str) -> bool:
    return request.get_signed_cookie(_COOKIE, None, max_age=_REMEMBERED) == name.encode().hex()


def _over_limit(request: HttpRequest) -> bool:
    recent = AccessAttempt.objects.filter(
        ip_address=address(request), attempt_time__gt=timezone.now() - settings.AXES_COOLOFF_TIME
    )
    return bool(recent.values("username").distinct().count() >= MOST_NAMES)


class Handler(AxesDatabaseHandler):
    def is_locked(self, request: HttpRequest, credentials: dict[str, Any] | None = None) -> bool:
        name = (credentials or {}).get("username") or ""
        return super().is_locked(request, credentials) or (
            not _is_known(request, name) and _over_limit(request)
        )

    def user_login_failed(
        self, sender: Any, credentials: dict[str, Any], request: Any = None, **details: Any
    ) -> None:
        under_limit = request is not None and not _over_limit(request)
        super().user_login_failed(sender, credentials, request, **details)
        if under_limit and _over_limit(request):
            log.record("signin.address_locked", actor="console", address=address(request))
