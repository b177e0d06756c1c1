"""The console's pages and notices."""

from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

from governance.conf import environment as env

_package = Path(__file__).resolve().parents[2]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # A wheel carries the checkout's templates inside the package.
        "DIRS": [] if (_package / "templates").is_dir() else [_package.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
STATIC_URL = "/static/"

UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "Secondkey",
    "SITE_HEADER": "Secondkey",
    "SITE_SYMBOL": "key",
    "SITE_URL": None,
    "SITE_FAVICONS": [{"rel": "icon", "href": f"{STATIC_URL}governance/icon.svg"}],
    "SHOW_HISTORY": False,  # The audit log is the history.
    "STYLES": [f"{STATIC_URL}governance/{name}.css" for name in ("console", "review")],
    "SCRIPTS": [f"{STATIC_URL}governance/console.js"],
    "DASHBOARD_CALLBACK": "governance.admin.review.dashboard.context",
    "SIDEBAR": {"navigation": "governance.admin.review.navigation.sections"},
    "COLORS": {
        "primary": {
            **{"50": "#eff6ff", "100": "#dbeafe", "200": "#bfdbfe", "300": "#93c5fd"},
            **{"400": "#7db4fc", "500": "#60a5fa", "600": "#1d4ed8", "700": "#1e40af"},
            **{"800": "#1e3a8a", "900": "#172f6e", "950": "#172554"},
        }
    },
}

CONSOLE_MIDDLEWARE = ["csp.middleware.CSPMiddleware"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        # unfold's Alpine.js evaluates its attributes, and its theme is an inline style.
        "script-src": ["'self'", "'unsafe-eval'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

# Notices

SEND_MAIL = bool(env.text("EMAIL_URL"))
_mail: dict[str, Any] = {}
if SEND_MAIL:
    try:
        if not env.text("EMAIL_URL").startswith(("smtp://", "smtp+tls://", "smtp+ssl://")):
            raise ValueError
        _mail = environ.Env.email_url_config(env.text("EMAIL_URL"))
    except ValueError:
        raise ImproperlyConfigured(
            "SECONDKEY_EMAIL_URL must look like smtp+tls://USER:PASSWORD@HOST:PORT "
            "(or smtp+ssl://, or smtp://)."
        ) from None
EMAIL_HOST = _mail.get("EMAIL_HOST") or "localhost"
EMAIL_USE_TLS, EMAIL_USE_SSL = (bool(_mail.get(f"EMAIL_USE_{name}")) for name in ("TLS", "SSL"))
EMAIL_PORT = _mail.get("EMAIL_PORT") or (465 if EMAIL_USE_SSL else 587 if EMAIL_USE_TLS else 25)
EMAIL_HOST_USER = _mail.get("EMAIL_HOST_USER") or ""
EMAIL_HOST_PASSWORD = _mail.get("EMAIL_HOST_PASSWORD") or ""
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("EMAIL_FROM", "secondkey@localhost")
# Each is an apprise URL, or QUEUE=URL. The name keeps them out of Django's debug pages.
NOTICE_SECRET_URLS = env.text("NOTICE_URLS").split()
