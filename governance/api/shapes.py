"""The bodies of requests and replies. The same types check input and describe the API."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar
from uuid import UUID

from drf_spectacular.utils import extend_schema
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from governance.errors import Refusal
from governance.models import Kind, Status
from governance.services.waiting import MAX_WAIT

MAX_REASON = 4000
# No database can keep a NUL in a text column.
_TEXT = r"^[^\x00]*$"
TOOL_NAME = r"[^\x00-\x1f\x7f]{1,255}"

Reason = Annotated[str, Field(max_length=MAX_REASON, pattern=_TEXT)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


class GuardedCall(Input):
    tool: Annotated[str, Field(pattern=f"^{TOOL_NAME}$")]
    arguments: dict[str, Any] = {}
    cwd: Annotated[str, Field(max_length=4096, pattern=_TEXT)] | None = None
    dialect: Annotated[str, Field(max_length=50, pattern=_TEXT)] | None = None
    reason: Reason | None = None


class OutcomeReport(Input):
    call_id: UUID
    succeeded: Annotated[bool, Field(strict=True)]
    detail: Reason = ""


class Wait(Input):
    wait: Annotated[
        float,
        Field(
            ge=0, allow_inf_nan=False, description=f"Seconds; more than {MAX_WAIT} is cut to it."
        ),
    ] = 0


class Page(Input):
    status: Status | None = None
    before: UUID | None = None


T = TypeVar("T", bound=Input)


def read(shape: type[T], data: Any) -> T:
    try:
        return shape.model_validate(data)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc']))[:80]}: {fault['msg']}"
            for fault in error.errors(include_input=False)[:5]
        ]
        raise Refusal("invalid_arguments", "; ".join(faults) + ".") from None


class Problem(BaseModel):
    type: str
    title: str
    status: int
    detail: str
    error: str
    message: str


class Tool(BaseModel):
    name: str
    description: str
    input_schema: dict[str, Any]
    annotations: dict[str, Any]


class ToolList(BaseModel):
    tools: list[Tool]


class Proposed(BaseModel):
    outcome: Status
    proposal_id: UUID
    kind: Kind
    expires_at: datetime
    reasons: list[str]
    note: str
    detail: str = ""
    would: dict[str, Any] = {}
    result: dict[str, Any] = {}


class Decision(BaseModel):
    verdict: Literal["allow", "ask", "deny"]
    reasons: list[dict[str, Any]]
    targets: list[dict[str, Any]]
    call_id: UUID | None = None
    proposal_id: UUID | None = None
    status: Status | None = None
    expires_at: datetime | None = None
    note: str = ""
    message: str = ""


class Proposal(BaseModel):
    id: UUID
    proposal_id: UUID
    kind: Kind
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


class ProposalList(BaseModel):
    proposals: list[Proposal]
    next: UUID | None = None


class Redeemed(Proposal):
    verdict: Literal["allow"]
    call_id: UUID


def documented(name: str, replies: dict[int, Any], body: Any = None, **more: Any) -> Any:
    errors = {(code, "application/problem+json"): Problem for code in ("4XX", "5XX")}
    return extend_schema(operation_id=name, request=body, responses=replies | errors, **more)
