"""HTTP to the gateway, and to nowhere else."""

import os
import random
import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter

from secondkey_client import jsontext
from secondkey_client.errors import Misconfigured, Refused, SecondkeyError, Unavailable

MAX_CONNECTIONS = 256
TRIES = 4
_LONGEST_PAUSE = 2


class Transport:
    def __init__(
        self,
        url: str | None = None,
        token: str | Callable[[], str] | None = None,
        *,
        timeout: float = 30,
        ca_file: str | None = None,
    ) -> None:
        self.url = _checked_url(os.environ.get("SECONDKEY_URL", "") if url is None else url)
        self.timeout = timeout
        if not callable(token):
            fixed = _checked_token(
                os.environ.get("SECONDKEY_TOKEN", "") if token is None else token
            )
        self._token = token if callable(token) else lambda: fixed
        self._verify = _trusted(ca_file or os.environ.get("SECONDKEY_CA_FILE"))
        self._open()

    def _open(self) -> None:
        session = requests.Session()
        # A proxy or .netrc from the environment would see the token, or replace it.
        session.trust_env = False
        session.verify = self._verify
        session.mount(self.url, HTTPAdapter(pool_maxsize=MAX_CONNECTIONS))
        self._session, self._process = session, os.getpid()

    def send(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: dict[str, str] | None = None,
        *,
        timeout: float | None = None,
    ) -> requests.Response:
        """Only a call that the gateway turned away unread, for its rate, is sent again."""
        if self._process != os.getpid():
            # On a connection inherited by a fork, one process could read another's `allow`.
            self._open()
        headers = {"Content-Type": "application/json", **(headers or {})}
        headers["Authorization"] = f"Bearer {_checked_token(self._token())}"
        for tries_left in reversed(range(TRIES)):
            try:
                response = self._session.request(
                    method,
                    self.url + path,
                    data=body,
                    headers=headers,
                    timeout=(min(self.timeout, timeout or self.timeout), timeout or self.timeout),
                    allow_redirects=False,
                )
            except (OSError, ValueError) as error:
                # Not chained: the exception of requests carries the request, and so the token.
                cause = type(error).__name__
                break
            if not (tries_left and _rate_limited(response)):
                return response
            asked = response.headers.get("Retry-After", "")
            pause = min(int(asked), _LONGEST_PAUSE) if re.fullmatch("[0-9]{1,9}", asked) else 1
            time.sleep(pause * random.uniform(1, 1.25))
        raise Unavailable(f"The gateway at {self.url} gave no answer ({cause}).")

    def close(self) -> None:
        self._session.close()


def body_of(response: requests.Response) -> dict[str, Any]:
    """The reply's JSON object, or an empty one."""
    try:
        body = jsontext.loads(response.content)
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def failure(response: requests.Response) -> SecondkeyError:
    """What a reply that is not the one hoped for amounts to."""
    status, problem = response.status_code, body_of(response)
    code, message = problem.get("error"), problem.get("message")
    if not (isinstance(code, str) and isinstance(message, str)):
        return Unavailable(f"The gateway's reply (HTTP {status}) could not be understood.")
    if 400 <= status < 500 and not _rate_limited(response):
        return Refused(message, code, status, problem)
    return Unavailable(f"The gateway answered HTTP {status}: {message}")


def _rate_limited(response: requests.Response) -> bool:
    if response.status_code != 429:
        return False
    error = body_of(response).get("error")
    if isinstance(error, dict) and isinstance(error.get("data"), dict):  # As `/mcp` wraps it.
        error = error["data"].get("error")
    return bool(error == "rate_limited")


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url := url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or any(mark in url for mark in "@?#"):
        raise Misconfigured(
            "Set SECONDKEY_URL to the gateway's address, such as http://127.0.0.1:8000, "
            "with no user name or query."
        )
    return url.rstrip("/")


def _trusted(ca_file: str | None) -> str | bool:
    if ca_file and not os.path.exists(ca_file):  # noqa: PTH110 - Path.exists can raise
        raise Misconfigured(f"SECONDKEY_CA_FILE names {ca_file}, which does not exist.")
    return ca_file or True


def _checked_token(token: str) -> str:
    if not re.fullmatch("[!-~]+", token := token.strip()):
        raise Misconfigured("Set SECONDKEY_TOKEN to the token that `secondkey agent add` printed.")
    return token
