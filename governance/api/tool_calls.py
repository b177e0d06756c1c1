"""A tool call with its reason and idempotency key, whichever transport brought it."""

import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from governance.api import shapes
from governance.errors import Refusal
from governance.services import idempotency, tools
from governance.services.agents import Principal

_KEY = re.compile(r"[ -~]{1,255}")


def reason_in(environ: Mapping[str, str]) -> str:
    # WSGI hands over a header's bytes as Latin-1.
    return unquote(environ.get("HTTP_SECONDKEY_REASON", "").encode("latin-1"))


def key_in(environ: Mapping[str, str]) -> str | None:
    key = environ.get("HTTP_IDEMPOTENCY_KEY")
    return key and key.removeprefix('"').removesuffix('"')


def call(
    principal: Principal, tool: str, arguments: dict[str, Any], reason: object, key: object
) -> tools.Reply:
    if not isinstance(reason, str) or len(reason) > shapes.MAX_REASON or "\0" in reason:
        message = f"The reason must be text of at most {shapes.MAX_REASON} characters."
        raise Refusal("invalid_arguments", message)
    if key is None:
        return tools.call(principal, tool, arguments, reason=reason)
    if not (isinstance(key, str) and _KEY.fullmatch(key)):
        raise Refusal("invalid_arguments", "An idempotency key is 1 to 255 ASCII characters.")
    return idempotency.call_once(principal, tool, arguments, reason=reason, key=key)
