"""From a JWT to who it speaks for."""

import time
from functools import cache, lru_cache
from typing import Any

import jwt
from django.conf import settings
from jwt.utils import base64url_decode

from governance.api.oidc.keys import Keyring, KeySet
from governance.errors import Refusal
from governance.services.oidc_agents import Identity
from secondkey_common import jsontext

# No HS*: with those, whoever can check a token can also make one.
ALGORITHMS = (
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
)
LEEWAY = 30
MAX_LENGTH = 16_384

# They describe the token, not its bearer, and differ each time one is issued.
_ABOUT_THE_TOKEN = {"exp", "iat", "nbf", "jti", "nonce", "at_hash", "c_hash", "uti", "aio", "rh"}


class _UnknownKey(Refusal):
    pass


@cache
def keyring(issuer: str, jwks_url: str) -> Keyring:
    return Keyring(issuer, jwks_url)


def identify(token: str) -> Identity:
    if len(token) > MAX_LENGTH:
        raise _refusal(f"it is over {MAX_LENGTH} characters")
    keys = keyring(settings.AGENT_OIDC_ISSUER, settings.AGENT_OIDC_JWKS_URL)
    try:
        identity, expires_at = _verified(token, keys.current())
    except _UnknownKey:
        identity, expires_at = _verified(token, keys.refreshed())
    if expires_at + LEEWAY <= time.time():
        raise _refusal("it has expired")
    return identity


@lru_cache(maxsize=1024)
def _verified(token: str, keys: KeySet) -> tuple[Identity, int]:
    """Remembered, since an agent sends one token many times. A refusal is not."""
    try:
        _check(token, keys)
        # Read again, so that a number in a claim keeps its digits.
        claims = jsontext.loads(base64url_decode(token.split(".")[1]))
    except jwt.ExpiredSignatureError:
        raise _refusal("it has expired") from None
    except jwt.InvalidAudienceError:
        raise _refusal("it was issued for another audience") from None
    except jwt.InvalidIssuerError:
        raise _refusal("it comes from another issuer") from None
    except jwt.MissingRequiredClaimError as error:
        raise _refusal(f"it has no {error.claim} claim") from None
    except (jwt.PyJWTError, ValueError):
        raise _refusal("it is malformed, or not valid yet") from None
    subject = claims["sub"]
    if not (subject.isprintable() and 0 < len(subject) <= 255):
        raise _refusal("its subject must be 1 to 255 printable characters")
    attributes = {name: value for name, value in claims.items() if name not in _ABOUT_THE_TOKEN}
    # With no time of its own a token counts as the newest, or a role that it drops would stay.
    issued_at = max(0, int(claims.get("iat", time.time())))
    identity = Identity(claims["iss"], subject, _roles(claims), attributes, issued_at)
    return identity, int(claims["exp"])


def _check(token: str, keys: KeySet) -> None:
    header = jwt.get_unverified_header(token)
    if (algorithm := header.get("alg")) not in ALGORITHMS:
        raise _refusal("it is not signed with a public-key algorithm")
    for key in keys.matching(header.get("kid"), algorithm):
        try:
            jwt.decode(
                token,
                jwt.Key.load(key, algorithm),
                algorithms=[algorithm],
                issuer=settings.AGENT_OIDC_ISSUER,
                audience=settings.AGENT_OIDC_AUDIENCES,
                leeway=LEEWAY,
                options={"require": ["exp", "sub"], "enforce_minimum_key_length": True},
            )
        except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
            continue
        return
    raise _UnknownKey("unauthenticated", "The token is refused: no key of the issuer signed it.")


def _roles(claims: dict[str, Any]) -> frozenset[str]:
    name = settings.AGENT_OIDC_ROLES_CLAIM
    value: Any = claims
    # A claim's own name may hold dots, as those that are URLs do.
    for step in [name] if name in claims else name.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    if isinstance(value, str):
        value = value.split() if name in ("scope", "scp") else [value]
    roles = value if isinstance(value, list) else []
    return frozenset(role for role in roles if isinstance(role, str))


def _refusal(cause: str) -> Refusal:
    return Refusal("unauthenticated", f"The token is refused: {cause}.")
