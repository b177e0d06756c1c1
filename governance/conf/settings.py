"""Every setting comes from a `SECONDKEY_*` variable; docs/settings.md lists them."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from governance.conf import environment as env

HOME = env.home()
DEBUG = env.switch("DEBUG")

# The store, the broker and the keys

EMBEDDED = not env.text("DATABASE_URL")
DATABASES: dict[str, dict[str, Any]] = {}
if EMBEDDED:
    DATABASES["default"] = {
        "ENGINE": "governance.conf.sqlite",
        "NAME": HOME / "secondkey.db",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # Under SQLite's default, a transaction that reads first fails instead of waiting.
            "transaction_mode": "IMMEDIATE",
            "timeout": 10,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
        },
    }
elif env.text("DATABASE_URL").startswith(("postgres://", "postgresql://")):
    _database = DATABASES["default"] = environ.Env.db_url_config(env.text("DATABASE_URL"))
    _database["CONN_HEALTH_CHECKS"] = True
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        "pool": {"min_size": 1, "max_size": env.number("DATABASE_POOL", 12, least=2), "timeout": 5},
        **_database.get("OPTIONS", {}),
    }
else:
    raise ImproperlyConfigured("SECONDKEY_DATABASE_URL must start with postgresql://.")

BROKER_URL = env.text("BROKER_URL")

_key_folder = HOME if EMBEDDED else None
SECRET_KEY, *SECRET_KEY_FALLBACKS = env.keys("SECRET_KEY", _key_folder)
WEBHOOK_SECRETS = env.keys("WEBHOOK_SECRET", _key_folder, "whsec_")
AUDIT_KEYS = env.keys("AUDIT_KEY", _key_folder)

# Proposals and effects

PROPOSAL_TTL = timedelta(seconds=env.number("PROPOSAL_TTL", 24 * 3600, least=1))
EFFECT_TIMEOUT = env.number("EFFECT_TIMEOUT", 10, least=1)
# Long enough for one attempt and the pause after it, so a live worker never loses its claim.
LEASE = timedelta(seconds=env.number("LEASE", EFFECT_TIMEOUT + 20, least=1))
CA_BUNDLE = env.text("CA_BUNDLE")
WORKER_THREADS = env.number("WORKER_THREADS", 64, least=1)
CALL_RETENTION = timedelta(days=env.number("CALL_RETENTION_DAYS", 90, least=1))
PUBLISH_NEEDS_SECOND_PERSON = env.switch("PUBLISH_NEEDS_SECOND_PERSON")

# Limits on agents

RATE_LIMIT = env.number("RATE_LIMIT", 500)
MAX_OPEN_PROPOSALS = env.number("MAX_OPEN_PROPOSALS", 10_000)
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20

# Addresses

try:
    GATEWAY_BIND = env.address(env.text("GATEWAY", "127.0.0.1:8000"))
    CONSOLE_BIND = env.address(env.text("CONSOLE", "127.0.0.1:8001"))
except ValueError as error:
    raise ImproperlyConfigured(f"SECONDKEY_GATEWAY or SECONDKEY_CONSOLE: {error}.") from None
GATEWAY_URL = env.text("GATEWAY_URL", env.url_of(GATEWAY_BIND)).rstrip("/")
CONSOLE_URL = env.text("CONSOLE_URL", env.url_of(CONSOLE_BIND)).rstrip("/")
GATEWAY_PROCESSES = env.number("GATEWAY_PROCESSES", 2, least=1)

_console_host = urlsplit(CONSOLE_URL).hostname or ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _console_host, *env.words("ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = [CONSOLE_URL]
if CONSOLE_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# The console. The gateway has a handler of its own, with none of this middleware.

INSTALLED_APPS = [
    "governance",  # First, so that its templates override those of the next two.
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "guardian",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "governance.conf.urls"
AUTHENTICATION_BACKENDS = [
    "django.contrib.auth.backends.ModelBackend",
    "guardian.backends.ObjectPermissionBackend",
]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword", "NumericPassword")
]
ANONYMOUS_USER_NAME = None  # Or guardian would create an active user row.
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"
# Browsers share cookies between ports, so other Django sites on this host must not clash.
SESSION_COOKIE_NAME = "secondkey_session"
CSRF_COOKIE_NAME = "secondkey_csrf"
SESSION_COOKIE_AGE = 12 * 3600

_package = Path(__file__).resolve().parent.parent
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
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = env.text("TIME_ZONE", "UTC")
USE_I18N = False

# The gateway

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["governance.api.authentication.BearerToken"],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_PARSER_CLASSES": ["governance.api.exact_json.Parser"],
    "DEFAULT_RENDERER_CLASSES": ["governance.api.exact_json.Renderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "governance.api.exact_json.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "governance.api.problems.handle",
    "UNAUTHENTICATED_USER": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Secondkey gateway",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_URLCONF": "governance.api.urls",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None},  # Its default calls swagger.io.
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # Its warnings quote request URLs, which may hold an effect's secret.
        "urllib3": {"level": "CRITICAL"},
    },
}
