"""What the client raises. No message holds the token."""

from typing import Any


class SecondkeyError(Exception):
    def __str__(self) -> str:
        return str(self.args[0])


class Misconfigured(SecondkeyError):
    """The gateway's address or the token is missing or unusable."""


class BadArguments(SecondkeyError, ValueError):
    """A value cannot be shown to the gateway as what it is. Nothing was sent."""


class Unavailable(SecondkeyError):
    """No usable answer: no connection, a redirect, a 5xx, a lasting 429 or a malformed reply."""


class Refused(SecondkeyError):
    """The gateway answered with a 4xx. `code` is stable; `problem` is the whole reply."""

    def __init__(self, message: str, code: str, status: int, problem: dict[str, Any]) -> None:
        super().__init__(message, code, status, problem)
        self.code, self.status, self.problem = code, status, problem


class NotRun(SecondkeyError):
    """A guarded call may not run. The text is written for the model, and says what to do next."""

    def __init__(self, message: str, code: str, proposal_id: str | None = None) -> None:
        super().__init__(message, code, proposal_id)
        self.code, self.proposal_id = code, proposal_id


class Denied(NotRun):
    """Waiting will not help."""


class Pending(NotRun):
    """A person has yet to decide."""

    proposal_id: str

    def as_dict(self) -> dict[str, str]:
        return {"proposal_id": self.proposal_id, "message": str(self)}
