"""The gateway's replies, checked as they are read. Fields added later are ignored."""

from datetime import datetime
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, get_args, get_origin

from secondkey_client.errors import Unavailable

Status = Literal[
    "pending_approval",
    "approved",
    "executing",
    "executed",
    "effect_failed",
    "unknown",
    "redeemed",
    "stale",
    "rejected",
    "cancelled",
    "expired",
]


class Tool(NamedTuple):
    name: str
    description: str
    input_schema: dict[str, Any]
    annotations: dict[str, Any]


class Proposed(NamedTuple):
    """An enforced call that became a proposal. `note` says what to do next.

    `result` is that of a proxied tool which has run.
    """

    proposal_id: str
    outcome: Status
    expires_at: datetime
    reasons: list[str]
    note: str
    detail: str = ""
    would: dict[str, Any] | None = None
    result: dict[str, Any] | None = None


class Decision(NamedTuple):
    """`allow` comes with `call_id`; `ask`, and the `deny` of a rejection, with `proposal_id`."""

    verdict: Literal["allow", "ask", "deny"]
    reasons: list[dict[str, Any]]
    targets: list[dict[str, Any]]
    call_id: str | None = None
    proposal_id: str | None = None
    status: Status | None = None
    expires_at: datetime | None = None
    note: str = ""
    message: str = ""


class Proposal(NamedTuple):
    """`note` is the reviewer's; `message` says what to do next."""

    id: str
    kind: str
    tool: str
    status: Status
    created_at: datetime
    expires_at: datetime
    reasons: list[str]
    note: str
    outcome: Status | None
    detail: str
    result: Any
    message: str

    @property
    def unsettled(self) -> bool:
        """Whether the next step is a reviewer's or the worker's."""
        if self.status == "approved":
            return self.kind not in ("guarded", "read")
        return self.status in ("pending_approval", "executing")


class Redeemed(NamedTuple):
    verdict: Literal["allow"]
    call_id: str


class ToolList(NamedTuple):
    tools: list[Tool]


class ProposalList(NamedTuple):
    proposals: list[Proposal]
    next: str | None = None


T = TypeVar("T")


def read(shape: type[T], body: Any) -> T:
    try:
        reply: T = _read(shape, body)
    except (TypeError, ValueError):
        raise Unavailable(f"The gateway's reply is not a valid {shape.__name__}.") from None
    return reply


def _read(shape: Any, value: Any) -> Any:
    origin, inner = get_origin(shape), get_args(shape)
    if shape is Any:
        return value
    if origin in (Union, UnionType):
        return None if value is None and NoneType in inner else _read(inner[0], value)
    if origin is Literal and value in inner:
        return value
    if origin is list and isinstance(value, list):
        return [_read(inner[0], item) for item in value]
    if shape is datetime:
        return datetime.fromisoformat(value)
    if hasattr(shape, "_fields") and isinstance(value, dict):
        fields = shape.__annotations__.items()
        return shape(**{name: _read(kind, value[name]) for name, kind in fields if name in value})
    if type(value) is (origin or shape):
        return value
    raise TypeError
