"""Reading settings from the environment, and the home folder with its keys."""

import base64
import hmac
import os
import re
import secrets
import ssl
import stat
import tempfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from django.core.exceptions import ImproperlyConfigured

MIN_KEY_LENGTH = 32
_BASE64 = r"([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2,3}={0,2})?"


def text(name: str, default: str = "") -> str:
    return os.environ.get(f"SECONDKEY_{name}", "").strip() or default


def words(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def number(name: str, default: int, *, least: int = 0, most: int = 999_999_999) -> int:
    value = text(name, str(default))
    if not (value.isdecimal() and least <= int(value) <= most):
        raise ImproperlyConfigured(
            f"SECONDKEY_{name} is {value!r}; it must be a whole number from {least} to {most}."
        )
    return int(value)


def days(name: str, default: int) -> timedelta:
    """Bounded, since it is taken from today's date, and dates begin at the year 1."""
    return timedelta(days=number(name, default, least=1, most=36_500))


def switch(name: str) -> bool:
    value = text(name, "false").lower()
    if value not in ("true", "1", "yes", "on", "false", "0", "no", "off"):
        raise ImproperlyConfigured(f"SECONDKEY_{name} is {value!r}; it must be true or false.")
    return value in ("true", "1", "yes", "on")


def url(name: str, *schemes: str) -> str:
    """Empty if unset. The error never quotes the value, which may hold a password."""
    value, starts = text(name), tuple(f"{scheme}://" for scheme in schemes)
    with suppress(ValueError):
        parts = urlsplit(value)
        if not value or (value.startswith(starts) and parts.hostname and parts.port != 0):
            return value
    raise ImproperlyConfigured(
        f"SECONDKEY_{name} must start with {' or '.join(starts)} and name a host. "
        "A port is a number, and a password is percent-encoded."
    )


def time_zone(name: str) -> str:
    if value := text(name):
        try:
            ZoneInfo(value)
        except (KeyError, ValueError, OSError):
            raise ImproperlyConfigured(
                f"SECONDKEY_{name} is {value!r}; it must be a zone such as Europe/Berlin."
            ) from None
    return value or "UTC"


def certificates(name: str) -> str:
    """Checked now, since a fault met while sending would count as an unknown outcome."""
    if path := text(name):
        try:
            ssl.create_default_context(cafile=path)
        except OSError:
            raise ImproperlyConfigured(
                f"SECONDKEY_{name} is {path!r}; it must be a readable PEM file of certificates."
            ) from None
    return path


def address(value: str) -> tuple[str, int]:
    """`HOST:PORT`, with an IPv6 host in brackets. A bare port means loopback."""
    host, _, port = value.rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 65536):
        raise ValueError(f"{value!r} is not HOST:PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def bind(name: str, default: str = "") -> tuple[str, int]:
    try:
        return address(text(name, default))
    except ValueError as error:
        raise ImproperlyConfigured(f"SECONDKEY_{name}: {error}.") from None


def url_of(bind: tuple[str, int]) -> str:
    host, port = bind
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def home() -> Path:
    folder = Path(text("HOME", "~/.secondkey")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = folder.stat().st_mode
        if mode & stat.S_ISVTX:
            # Such as /tmp: making it private would lock every other user out.
            raise ImproperlyConfigured(
                f"SECONDKEY_HOME ({folder}) is a shared folder. Name one of its own."
            )
        if mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise ImproperlyConfigured(
            f"SECONDKEY_HOME ({folder}) cannot be made private: {error.strerror}."
        ) from None
    return folder


def keys(name: str, folder: Path | None, prefix: str = "") -> list[str]:
    """The current key, then retired ones. `folder` keeps a generated key for the embedded store.

    Machines that share a database must agree on their keys, so there none is generated.
    """
    if given := words(name):
        # A webhook secret is decoded before it signs.
        shape = prefix + _BASE64 if prefix else ".*"
        if not all(len(key) >= MIN_KEY_LENGTH and re.fullmatch(shape, key) for key in given):
            raise ImproperlyConfigured(
                f"SECONDKEY_{name} is too weak or malformed. Make one with: "
                f'echo "{prefix}$(openssl rand -base64 48)"'
            )
        return given
    if folder:
        return [_generated(folder / f"{name.lower()}.key", prefix)]
    if name == "SECRET_KEY":
        raise ImproperlyConfigured(
            "SECONDKEY_DATABASE_URL needs SECONDKEY_SECRET_KEY. "
            "Make one with: openssl rand -base64 48"
        )
    return [
        prefix + base64.b64encode(hmac.digest(key.encode(), name.encode(), "sha256")).decode()
        for key in keys("SECRET_KEY", None)
    ]


def _generated(path: Path, prefix: str) -> str:
    if not path.exists():
        # Linking a finished file means that racing processes all read one whole key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(prefix + base64.b64encode(secrets.token_bytes(48)).decode())
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
