"""Logs and metrics."""

from django.core.exceptions import ImproperlyConfigured

from governance.conf import environment as env


def _one_of(name: str, *choices: str) -> str:
    if (value := env.text(name, choices[0]).lower()) not in choices:
        raise ImproperlyConfigured(f"SECONDKEY_{name} is {value!r}; use: {', '.join(choices)}.")
    return value


METRICS_BIND = env.bind("METRICS") if env.text("METRICS") else None

_FORMATTERS = {
    "plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
    "json": {
        "()": "pythonjsonlogger.json.JsonFormatter",
        "fmt": "%(levelname)s %(name)s %(process)d %(message)s",
        "rename_fields": {"levelname": "level", "name": "logger", "process": "pid"},
        "timestamp": "time",
    },
}
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"chosen": _FORMATTERS[_one_of("LOG_FORMAT", *_FORMATTERS)]},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "chosen"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        # Only our own lines: at INFO, libraries quote URLs and messages.
        "governance": {"level": _one_of("LOG_LEVEL", "warning", "info", "error").upper()},
        "django": {"handlers": [], "level": "ERROR"},
        # Its warnings quote request URLs, which may hold an effect's secret.
        "urllib3": {"level": "CRITICAL"},
    },
}
