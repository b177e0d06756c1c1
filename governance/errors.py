"""The one exception that services raise on purpose, and the HTTP status of each code."""

from typing import Any

STATUS = {
    "invalid_arguments": 400,
    "malformed_json": 400,
    "enforced_tool": 400,
    "unauthenticated": 401,
    "denied_role": 403,
    "denied_policy": 403,
    "policy_unverifiable": 403,
    "limit_exceeded": 403,
    "not_permitted": 403,
    "unknown_tool": 404,
    "not_found": 404,
    "method_not_allowed": 405,
    "ambiguous_identity": 409,
    "precondition_failed": 409,
    "rejected": 409,
    "outcome_unknown": 409,
    "not_approved": 409,
    "not_open": 409,
    "arguments_differ": 409,
    "tool_held": 409,
    "tampered": 409,
    "already_reported": 409,
    "in_progress": 409,
    "conflict": 409,
    "too_large": 413,
    "idempotency_key_reused": 422,
    "effect_misconfigured": 422,
    "rate_limited": 429,
    "too_many_open_proposals": 429,
    "internal_error": 500,
    "unavailable": 503,
}


class Refusal(Exception):
    """`message` is a sentence for whoever asked; `extra` joins it in the reply."""

    def __init__(self, code: str, message: str, **extra: Any) -> None:
        super().__init__(message)
        self.code, self.message, self.extra = code, message, extra
        self.audited = False

    @property
    def status(self) -> int:
        return STATUS.get(self.code, 400)

    def as_dict(self) -> dict[str, Any]:
        return {"error": self.code, "message": self.message, **self.extra}
