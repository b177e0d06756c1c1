"""Decide, wait, redeem, report: the one routine behind every adapter."""

import logging
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple, Self

from secondkey_client.client import Arguments, Client
from secondkey_client.errors import (
    BadArguments,
    Denied,
    Misconfigured,
    Pending,
    Refused,
    Unavailable,
)

logger = logging.getLogger("secondkey_client")

_MAX_REASONS = 5
_MAX_REASON_LENGTH = 600
_CHANGE = "Change the call, or give up."
_STOP = "Do not work around this. Stop, and tell the user."
_AFTER_REFUSAL = {
    "arguments_differ": "Make exactly the call that was approved, or make this one afresh.",
    "enforced_tool": _STOP,
    "invalid_arguments": _CHANGE,
    "malformed_json": _CHANGE,
    "too_large": _CHANGE,
    "not_approved": "",  # The gateway's own sentence says what to do.
    "too_many_open_proposals": "",
}


class Permit(NamedTuple):
    """Leave to run one call, once. As a context manager it reports how the block ended."""

    client: Client
    call_id: str

    def report(self, succeeded: bool, detail: str = "") -> None:
        """Never raises: the tool has run, and its result matters more than the record."""
        try:
            self.client.report(self.call_id, succeeded, detail)
        except Exception as error:
            logger.warning("The outcome of call %s was not recorded: %s", self.call_id, error)

    async def areport(self, succeeded: bool, detail: str = "") -> None:
        from secondkey_client.threads import in_thread

        await in_thread(lambda: self.report(succeeded, detail))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self.report(*_outcome(kind))

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *_: object) -> None:
        await self.areport(*_outcome(kind))


def _outcome(kind: type[BaseException] | None) -> tuple[bool, str]:
    # Only the exception's type: its text may hold the tool's data.
    return (True, "") if kind in (None, GeneratorExit) else (False, getattr(kind, "__name__", ""))


class Gate:
    """How calls are put to the gateway. Each method returns leave to run, or raises `NotRun`.

    `wait` is how many seconds a held call waits for a person. `cwd` is the folder that relative
    paths start from, by default this process's. `dialect` is that of any SQL in the arguments.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        wait: float = 0,
        cwd: str | os.PathLike[str] | None = None,
        dialect: str | None = None,
    ) -> None:
        if not wait >= 0:
            raise ValueError("wait must be 0 or more seconds")
        self._client, self.wait, self.cwd, self.dialect = client, wait, cwd, dialect

    @cached_property
    def client(self) -> Client:
        """Made on first use, so that a module can be imported without the settings."""
        return self._client or Client()

    def check(
        self,
        tool: str,
        arguments: Arguments,
        *,
        reason: str = "",
        proposal_id: str | None = None,
        abandoned: threading.Event | None = None,
    ) -> Permit:
        """With `proposal_id`, this resumes a held call, which that proposal alone can let run."""
        answer = self.ask(
            tool, arguments, reason=reason, proposal_id=proposal_id, abandoned=abandoned
        )
        if isinstance(answer, Permit):
            return answer
        with denying(answer):
            return Permit(self.client, self.client.redeem(answer, tool, arguments, **self._place()))

    async def acheck(
        self, tool: str, arguments: Arguments, *, reason: str = "", proposal_id: str | None = None
    ) -> Permit:
        """Cancelled while it waits, it leaves the approval unspent."""
        from secondkey_client.threads import in_thread

        abandoned = threading.Event()
        try:
            return await in_thread(
                lambda: self.check(
                    tool, arguments, reason=reason, proposal_id=proposal_id, abandoned=abandoned
                )
            )
        finally:
            abandoned.set()

    def ask(
        self,
        tool: str,
        arguments: Arguments,
        *,
        reason: str = "",
        proposal_id: str | None = None,
        abandoned: threading.Event | None = None,
    ) -> Permit | str:
        """`check`, short of spending an approval: that gives the approved proposal's id."""
        if proposal_id is None:
            with denying():
                decision = self.client.decide(tool, arguments, reason=reason, **self._place())
            if decision.verdict == "allow":
                return Permit(self.client, str(decision.call_id))
            if decision.proposal_id is None:
                denials = [r.get("message") for r in decision.reasons if r.get("effect") == "deny"]
                text = f"Secondkey denied this call. {_listed(denials)} {decision.message}"
                raise Denied(text, "denied_policy")
            proposal_id = decision.proposal_id
        with denying(proposal_id):
            for proposal in self.client.watch(proposal_id, self.wait):  # noqa: B007 - the last
                if abandoned and abandoned.is_set():
                    raise Denied("The caller stopped waiting.", "abandoned", proposal_id)
        if proposal.status == "approved":
            return proposal_id
        if proposal.status == "pending_approval":
            raise Pending(
                f"Not run yet: Secondkey holds this call for a person, as proposal {proposal_id}. "
                f"{_listed(proposal.reasons)} You cannot approve it, and must not work around it. "
                "Tell the user the proposal id, then wait or go on with other work. Once it is "
                "approved, make the very same call again.",
                proposal.status,
                proposal_id,
            )
        text = f"Not run: proposal {proposal_id} is {proposal.status}. {proposal.message}"
        raise Denied(text, proposal.status, proposal_id)

    def _place(self) -> dict[str, Any]:
        # Read anew for the redeem: after a chdir, the same relative path is another call.
        cwd = os.getcwd() if self.cwd is None else os.fspath(self.cwd)  # noqa: PTH109 - as text
        return {"cwd": cwd, "dialect": self.dialect}


@contextmanager
def denying(proposal_id: str | None = None) -> Iterator[None]:
    """Turns each way of failing to get an answer into a denial that the model can act on."""
    try:
        yield
    except BadArguments as error:
        text = f"Not run: Secondkey cannot review this call. {error} {_CHANGE}"
        raise Denied(text, "invalid_arguments", proposal_id) from None
    except Refused as error:
        text = f"Not run: {error} {_AFTER_REFUSAL.get(error.code, _STOP)}".strip()
        raise Denied(text, error.code, proposal_id) from None
    except Misconfigured as error:
        text = f"Not run: Secondkey is not set up. {error} {_STOP}"
        raise Denied(text, "misconfigured", proposal_id) from None
    except Unavailable as error:
        text = (
            f"Not run: Secondkey could not be asked, which counts as a denial. {error} "
            "Do not work around this. Wait and try again later, or tell the user."
        )
        raise Denied(text, "unavailable", proposal_id) from None


def _listed(reasons: list[Any]) -> str:
    distinct = list(dict.fromkeys(str(reason)[:_MAX_REASON_LENGTH] for reason in reasons))
    return " ".join(distinct[:_MAX_REASONS])
