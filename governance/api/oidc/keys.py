"""The issuer's public keys. However many bad tokens arrive, the issuer is asked only rarely.

PyJWT's own client knows no discovery, and asks again on every request while the issuer is down.
"""

import logging
import threading
from contextlib import suppress
from dataclasses import dataclass
from math import inf
from time import monotonic
from typing import Any

import jwt
import requests
from django.conf import settings

from governance.conf.addresses import is_private
from governance.errors import Refusal
from secondkey_common import jsontext

logger = logging.getLogger(__name__)

PAUSE_BETWEEN_FETCHES = 10
FRESH_FOR = 300
USABLE_FOR = 3600  # While the issuer cannot be reached.
TIMEOUT = 5
MAX_DOCUMENT = 2**20


@dataclass(frozen=True, eq=False)
class KeySet:
    """Compared by identity: a token checked against one fetch is checked again after the next."""

    keys: tuple[tuple[jwt.PyJWK, str | None], ...] = ()  # Each with the algorithm it is kept to.
    fetched_at: float = -inf

    def matching(self, key_id: object, algorithm: str) -> list[Any]:
        return [
            jwk.key
            for jwk, only in self.keys
            if key_id in (None, jwk.key_id) and only in (None, algorithm)
        ]


class Keyring:
    def __init__(self, issuer: str, jwks_url: str) -> None:
        self._issuer, self._jwks_url = issuer, jwks_url
        self._set = KeySet()
        self._tried_at = -inf
        self._fetching = threading.Lock()

    def current(self) -> KeySet:
        age = monotonic() - self._set.fetched_at
        return self._set if age < FRESH_FOR else self.refreshed(wait=age >= USABLE_FOR)

    def refreshed(self, *, wait: bool = True) -> KeySet:
        """Without `wait`, a fetch that another request has begun does not hold this one up."""
        if self._fetching.acquire(timeout=2 * TIMEOUT if wait else 0):
            try:
                if monotonic() - self._tried_at >= PAUSE_BETWEEN_FETCHES:
                    self._fetch()
            finally:
                self._fetching.release()
        if monotonic() - self._set.fetched_at >= USABLE_FOR:
            raise Refusal(
                "unavailable", "The issuer's keys cannot be read. Treat this as a denial."
            )
        return self._set

    def _fetch(self) -> None:
        try:
            listed = _document(self._jwks_url or self._discover())["keys"]
            self._set = KeySet(_signing_keys(listed), monotonic())
        except Exception as error:
            logger.error("The keys of %s cannot be read: %r", self._issuer, error)
        self._tried_at = monotonic()

    def _discover(self) -> str:
        found = _document(f"{self._issuer.rstrip('/')}/.well-known/openid-configuration")
        if found["issuer"] != self._issuer:
            raise ValueError(f"it calls itself {found['issuer']}")
        if not is_private(found["jwks_uri"]):
            raise ValueError("its jwks_uri is not https")
        return found["jwks_uri"]


def _document(url: str) -> Any:
    with requests.Session() as session:
        session.trust_env = False
        session.verify = settings.CA_BUNDLE or True
        with session.get(url, timeout=TIMEOUT, allow_redirects=False, stream=True) as response:
            if response.status_code != 200:
                raise ValueError(f"HTTP {response.status_code}")
            return jsontext.loads(response.raw.read(MAX_DOCUMENT, decode_content=True))


def _signing_keys(listed: list[dict[str, Any]]) -> tuple[tuple[jwt.PyJWK, str | None], ...]:
    keys = []
    for key in listed:
        if key.get("kty") in ("RSA", "EC", "OKP") and key.get("use", "sig") == "sig":
            with suppress(jwt.PyJWTError):  # One key of a kind we do not know spoils no other.
                keys.append((jwt.PyJWK(key), key.get("alg")))
    return tuple(keys)
