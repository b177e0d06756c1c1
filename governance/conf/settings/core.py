"""The store, the keys, limits and addresses."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

from governance.conf import environment as env


def _postgresql(url: str) -> dict[str, Any]:
    # The parser's own error would quote a piece of the password.
    with suppress(ValueError):
        if url.startswith(("postgres://", "postgresql://")):
            database: dict[str, Any] = environ.Env.db_url_config(url)
            if "pool" in database.get("OPTIONS", {}):
                raise ImproperlyConfigured(
                    "SECONDKEY_DATABASE_URL takes no pool; set SECONDKEY_DATABASE_POOL."
                )
            if database["NAME"] or "service" in database.get("OPTIONS", {}):
                return database
    raise ImproperlyConfigured(
        "SECONDKEY_DATABASE_URL must look like postgresql://USER:PASSWORD@HOST:PORT/NAME, "
        "with the password percent-encoded."
    )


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
            # Each commit is synced. A longer log only lets a busy page be copied back less often.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            "PRAGMA wal_autocheckpoint=4000",
        },
    }
else:
    _database = DATABASES["default"] = _postgresql(env.text("DATABASE_URL"))
    _database["CONN_HEALTH_CHECKS"] = True
    _database["OPTIONS"] = {
        "connect_timeout": 5,
        # A server that vanishes and closes nothing is otherwise waited for, for many minutes.
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "tcp_user_timeout": 30_000,
        "pool": {
            "min_size": 1,
            "max_size": env.number("DATABASE_POOL", 12, least=2),
            "timeout": 5,
            # Its pauses double until it gives up; the next request then starts afresh.
            "reconnect_timeout": 5,
        },
        **_database.get("OPTIONS", {}),
    }

BROKER_URL = env.url("BROKER_URL", "redis", "rediss", "amqp", "amqps")

_key_folder = HOME if EMBEDDED else None
SECRET_KEY, *SECRET_KEY_FALLBACKS = env.keys("SECRET_KEY", _key_folder)
WEBHOOK_SECRETS = env.keys("WEBHOOK_SECRET", _key_folder, "whsec_")
AUDIT_KEYS = env.keys("AUDIT_KEY", _key_folder)

# Proposals and effects

PROPOSAL_TTL = timedelta(seconds=env.number("PROPOSAL_TTL", 24 * 3600, least=1))
EFFECT_TIMEOUT = env.number("EFFECT_TIMEOUT", 10, least=1)
# Long enough for one attempt and the pause after it, so a live worker never loses its claim.
LEASE = timedelta(seconds=env.number("LEASE", EFFECT_TIMEOUT + 20, least=1))
CA_BUNDLE = env.certificates("CA_BUNDLE")
WORKER_THREADS = env.number("WORKER_THREADS", 64, least=1)
CALL_RETENTION = env.days("CALL_RETENTION_DAYS", 90)
PUBLISH_NEEDS_SECOND_PERSON = env.switch("PUBLISH_NEEDS_SECOND_PERSON")

# Limits on agents

RATE_LIMIT = env.number("RATE_LIMIT", 500)
MAX_OPEN_PROPOSALS = env.number("MAX_OPEN_PROPOSALS", 10_000)
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20

# Addresses

GATEWAY_BIND = env.bind("GATEWAY", "127.0.0.1:8000")
CONSOLE_BIND = env.bind("CONSOLE", "127.0.0.1:8001")
GATEWAY_URL = env.url("GATEWAY_URL", "https", "http").rstrip("/") or env.url_of(GATEWAY_BIND)
CONSOLE_URL = env.url("CONSOLE_URL", "https", "http").rstrip("/") or env.url_of(CONSOLE_BIND)
GATEWAY_PROCESSES = env.number("GATEWAY_PROCESSES", 2, least=1)

_console_host = urlsplit(CONSOLE_URL).hostname or ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", _console_host, *env.words("ALLOWED_HOSTS")]
CSRF_TRUSTED_ORIGINS = [CONSOLE_URL]
if CONSOLE_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
TIME_ZONE = env.time_zone("TIME_ZONE")
USE_I18N = False
