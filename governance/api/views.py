"""The REST routes: parse, call one service, render."""

from typing import Any
from uuid import UUID

from drf_spectacular.utils import OpenApiParameter
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from governance.api import shapes, tool_calls
from governance.errors import Refusal
from governance.models import Kind
from governance.services import guarded, judging, own_proposals, tools
from governance.services.agents import Principal


class AgentView(APIView):
    metadata_class = None

    @property
    def principal(self) -> Principal:
        assert isinstance(self.request.auth, Principal)
        return self.request.auth

    def query(self) -> dict[str, str]:
        """A parameter with no value counts as left out."""
        return {name: str(value) for name, value in self.request.query_params.items() if value}

    def guarded_call(self) -> tuple[judging.Request, str]:
        call = shapes.read(shapes.GuardedCall, self.request.data)
        request = judging.Request(
            Kind.GUARDED,
            self.principal.agent,
            call.tool,
            call.arguments,
            call.cwd or "",
            call.dialect or "",
        )
        return request, call.reason or ""


class Tools(AgentView):
    @shapes.documented("list_tools", {200: shapes.ToolList})
    def get(self, request: Request) -> Response:
        """The tools that this agent may call."""
        return Response({"tools": tools.offered(self.principal)})


class ToolCall(AgentView):
    @shapes.documented(
        "call_tool",
        {200: dict, 202: shapes.Proposed},
        dict,
        parameters=[
            OpenApiParameter(
                "Secondkey-Reason",
                location=OpenApiParameter.HEADER,
                description="Why the agent makes this call, in UTF-8; may be percent-encoded.",
            ),
            OpenApiParameter(
                "Idempotency-Key",
                location=OpenApiParameter.HEADER,
                description="The same key and call get the first reply again, for 24 hours.",
            ),
        ],
    )
    def post(self, request: Request, name: str) -> Response:
        """Call a tool; the body is its arguments. A call that becomes a proposal gets 202."""
        if request.META.get("QUERY_STRING"):
            # Passed over, `?dry_run=true` would make a real proposal.
            raise Refusal("invalid_arguments", "Send the arguments as the body, not in the URL.")
        arguments: Any = request.data or {}
        reason, key = tool_calls.reason_in(request.META), tool_calls.key_in(request.META)
        reply = tool_calls.call(self.principal, name, arguments, reason, key)
        return Response(reply.body, reply.status)


class Decisions(AgentView):
    @shapes.documented("decide", {200: shapes.Decision}, shapes.GuardedCall)
    def post(self, request: Request) -> Response:
        """Ask whether the agent's host may run one of its own tools."""
        call, reason = self.guarded_call()
        return Response(guarded.decide(self.principal, call, reason=reason))


class Outcomes(AgentView):
    @shapes.documented("report_outcome", {200: dict}, shapes.OutcomeReport)
    def post(self, request: Request) -> Response:
        """Report, once, how an allowed or redeemed call ended."""
        report = shapes.read(shapes.OutcomeReport, request.data)
        guarded.report_outcome(self.principal, report.call_id, report.succeeded, report.detail)
        return Response({"recorded": True})


class Proposals(AgentView):
    @shapes.documented(
        "list_proposals",
        {200: shapes.ProposalList},
        parameters=[OpenApiParameter("status"), OpenApiParameter("before", UUID)],
    )
    def get(self, request: Request) -> Response:
        """This agent's proposals, newest first. Pass a reply's `next` as `before` for more."""
        page = shapes.read(shapes.Page, self.query())
        agent = self.principal.agent
        return Response(own_proposals.page(agent, status=page.status or "", before=page.before))


class OneProposal(AgentView):
    @shapes.documented(
        "get_proposal", {200: shapes.Proposal}, parameters=[OpenApiParameter("wait", float)]
    )
    def get(self, request: Request, id: UUID) -> Response:
        """A proposal's status. With `wait`, the reply is held until there is news, up to 60 s."""
        wait = shapes.read(shapes.Wait, self.query()).wait
        proposal = own_proposals.get(self.principal.agent, id, wait=wait)
        return Response(own_proposals.describe(proposal))


class Redeem(AgentView):
    @shapes.documented("redeem", {200: shapes.Redeemed}, shapes.GuardedCall)
    def post(self, request: Request, id: UUID) -> Response:
        """Use up an approval. Succeeds once, and only for the very call that was reviewed."""
        return Response(guarded.redeem(self.principal, id, self.guarded_call()[0]))


class Cancel(AgentView):
    @shapes.documented("cancel", {200: shapes.Proposal})
    def post(self, request: Request, id: UUID) -> Response:
        """Withdraw a proposal that has not started to run."""
        return Response(own_proposals.describe(own_proposals.cancel(self.principal.agent, id)))
