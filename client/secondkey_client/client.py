"""One method for each route of the gateway."""

import math
import re
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self
from urllib.parse import quote, urlencode

from secondkey_client import jsontext, replies
from secondkey_client.errors import BadArguments, Unavailable
from secondkey_client.replies import Decision, Proposal, Proposed, Status, Tool
from secondkey_client.transport import Transport, body_of, failure

MAX_WAIT = 60
MAX_TEXT = 4000
_REPORT_TIMEOUT = 5
_SHORTEST_POLL = 1

Arguments = Mapping[str, Any]


class Client:
    """Safe to share between threads and across a fork. Fractions travel as exact decimals.

    `url`, `token` and `ca_file` default to SECONDKEY_URL, SECONDKEY_TOKEN and SECONDKEY_CA_FILE.
    `token` may be a function, for tokens that expire.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | Callable[[], str] | None = None,
        *,
        timeout: float = 30,
        ca_file: str | None = None,
    ) -> None:
        self._http = Transport(url, token, timeout=timeout, ca_file=ca_file)

    def health(self) -> dict[str, Any]:
        return self._exchange("GET", "/healthz")[1]

    def tools(self) -> list[Tool]:
        """The enforced tools that this agent may call."""
        return replies.read(replies.ToolList, self._get("tools")).tools

    def call(
        self,
        tool: str,
        arguments: Arguments | None = None,
        *,
        reason: str = "",
        idempotency_key: str | None = None,
    ) -> dict[str, Any] | Proposed:
        """Call an enforced tool: its result, or the proposal that the call became."""
        headers = {"Secondkey-Reason": quote(_text(reason))} if reason else {}
        if idempotency_key is not None:
            if not re.fullmatch("[ -~]{1,255}", idempotency_key):
                raise BadArguments("An idempotency key is 1 to 255 ASCII characters.")
            headers["Idempotency-Key"] = f'"{idempotency_key}"'
        path, body = f"/api/v1/tools/{_segment(tool)}", dict(arguments or {})
        # Some tools hold their reply: an unattended action, or `proposal_status` with a wait.
        timeout = self._http.timeout + MAX_WAIT
        status, reply = self._exchange("POST", path, body, headers=headers, timeout=timeout)
        return replies.read(Proposed, reply) if status == 202 else reply

    def decide(
        self,
        tool: str,
        arguments: Arguments | None = None,
        *,
        cwd: str | None = None,
        dialect: str | None = None,
        reason: str = "",
    ) -> Decision:
        """Ask whether this process may run one of its own tools."""
        call = _guarded_call(tool, arguments, cwd, dialect) | {"reason": _text(reason)}
        decision = replies.read(Decision, self._post("decisions", call))
        needed = {"allow": decision.call_id, "ask": decision.proposal_id, "deny": True}
        if not needed[decision.verdict]:
            raise Unavailable("The gateway's decision lacks its id.")
        return decision

    def redeem(
        self,
        proposal_id: str,
        tool: str,
        arguments: Arguments | None = None,
        *,
        cwd: str | None = None,
        dialect: str | None = None,
    ) -> str:
        """Use up an approval, and return the call's id. Run the tool only if this returns."""
        call = _guarded_call(tool, arguments, cwd, dialect)
        reply = self._post(f"proposals/{_segment(proposal_id)}/redeem", call)
        return replies.read(replies.Redeemed, reply).call_id

    def report(self, call_id: str, succeeded: bool, detail: str = "") -> None:
        """Say, once, how an allowed or redeemed call ended."""
        report = {"call_id": call_id, "succeeded": succeeded, "detail": _text(detail)}
        self._post("outcomes", report, timeout=min(self._http.timeout, _REPORT_TIMEOUT))

    def proposal(self, proposal_id: str, *, wait: float = 0) -> Proposal:
        """With `wait`, the gateway holds its reply until there is news, for up to 60 seconds."""
        wait = min(max(wait, 0), MAX_WAIT)
        path = f"proposals/{_segment(proposal_id)}?wait={wait:.3f}"
        return replies.read(Proposal, self._get(path, timeout=self._http.timeout + wait))

    def watch(self, proposal_id: str, seconds: float = math.inf) -> Iterator[Proposal]:
        """The proposal after each long poll, until it is settled or the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            asked = time.monotonic()
            yield (proposal := self.proposal(proposal_id, wait=deadline - asked))
            if not proposal.unsettled or time.monotonic() >= deadline:
                return
            # A gateway with too many waiting answers at once.
            time.sleep(max(0, min(asked + _SHORTEST_POLL, deadline) - time.monotonic()))

    def wait(self, proposal_id: str, seconds: float = math.inf) -> Proposal:
        """The proposal once it is settled, or as it stands when the time is up."""
        *_, proposal = self.watch(proposal_id, seconds)
        return proposal

    def proposals(self, status: Status | None = None) -> Iterator[Proposal]:
        """All of this agent's proposals, newest first."""
        query: dict[str, str] = {"status": status} if status else {}
        while True:
            page = replies.read(replies.ProposalList, self._get(f"proposals?{urlencode(query)}"))
            yield from page.proposals
            if not page.next:
                return
            query["before"] = page.next

    def cancel(self, proposal_id: str) -> Proposal:
        return replies.read(Proposal, self._post(f"proposals/{_segment(proposal_id)}/cancel", {}))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _get(self, path: str, **options: Any) -> dict[str, Any]:
        return self._exchange("GET", f"/api/v1/{path}", **options)[1]

    def _post(self, path: str, body: dict[str, Any], **options: Any) -> dict[str, Any]:
        return self._exchange("POST", f"/api/v1/{path}", body, **options)[1]

    def _exchange(
        self, method: str, path: str, body: dict[str, Any] | None = None, **options: Any
    ) -> tuple[int, dict[str, Any]]:
        data = None if body is None else jsontext.dumps(body)
        response = self._http.send(method, path, data, **options)
        reply = body_of(response)
        if response.status_code in (200, 202) and (reply or response.content.strip() == b"{}"):
            return response.status_code, reply
        raise failure(response)


def _guarded_call(
    tool: str, arguments: Arguments | None, cwd: str | None, dialect: str | None
) -> dict[str, Any]:
    return {"tool": tool, "arguments": dict(arguments or {}), "cwd": cwd, "dialect": dialect}


def _segment(name: str) -> str:
    return quote(str(name), safe="")


def _text(commentary: str) -> str:
    """Cut to what the gateway takes. Never for an argument, which goes whole or not at all."""
    return commentary[:MAX_TEXT].replace("\0", " ").encode(errors="replace").decode()
