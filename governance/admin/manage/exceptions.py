"""Drafting the exception for a proposal that should never have been held."""

import re
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse

from governance.admin.manage import pages
from governance.admin.manage.fields import Form
from governance.admin.manage.pages import Request
from governance.admin.review.access import viewer_of
from governance.masking import mask
from governance.models import Agent, Proposal
from governance.services import drafting, judging, trying
from guardrails import Verdict

MAX_SUGGESTED = 500
_WILD = re.compile(r"[*?\[…]")


def _suggestion(target: str) -> str:
    """The agent chose the target, so nothing is suggested that would match more than it shows."""
    plain = target.isprintable() and not _WILD.search(target) and mask(target) == target
    return target if plain and len(target) <= MAX_SUGGESTED else ""


def _choices(proposal: Proposal) -> tuple[list[dict[str, Any]], list[str]]:
    """The holds that an exception can lift, and the messages of those that it cannot."""
    liftable = drafting.liftable(proposal)
    choices = [
        hold
        | {
            "entry": hold["policy"] if kind else "",
            "suggested": "" if kind == "class_restriction" else _suggestion(hold["target"]),
        }
        for hold, kind in liftable
    ]
    lifted = {hold["message"] for hold, _ in liftable}
    return choices, [h["message"] for h in proposal.held_for if h["message"] not in lifted]


def _still_stopped(proposal: Proposal) -> bool:
    if not (compiled := trying.draft().compiled):
        return False
    agent = Agent(pk=proposal.agent_id, roles=proposal.roles, attributes=proposal.attributes)
    call = (proposal.tool, proposal.arguments, proposal.cwd, proposal.dialect)
    request = judging.Request(proposal.kind, agent, *call)
    decision = trying.decide(compiled, request, trying.proxied_folders())
    return decision.verdict is not Verdict.ALLOW


def draft(request: Request, pk: UUID) -> HttpResponse:
    proposal = viewer_of(request).proposal(pk)
    holds, others = _choices(proposal)
    form = Form(pages.posted(request))
    for position, hold in enumerate(holds):
        subject = f'"{hold["entry"]}"' if hold["entry"] else "The built-in fallback"
        form.fields[f"pattern_{position}"] = forms.CharField(
            label=f"{subject} should leave alone",
            initial=hold["suggested"],
            required=False,
            widget=forms.TextInput({"class": "mg-code"}),
        )
        hold["field"] = form[f"pattern_{position}"]
    if form.is_valid():
        typed = zip(holds, form.cleaned_data.values(), strict=True)
        if not (patterns := [(hold["entry"], text) for hold, text in typed if text]):
            form.add_error(None, "Fill in at least one exception.")
        else:
            with pages.refusals_on(form):
                drafting.add_exceptions(patterns, actor=request.user, proposal=proposal)
                if _still_stopped(proposal):
                    messages.warning(request, "The draft would still stop that call.")
                said = "The exception is in the draft. The proposal itself is unchanged."
                return pages.done(request, said, "draft_changelist")
    context: dict[str, Any] = {"form": form, "holds": holds, "others": others, "proposal": proposal}
    return pages.show(request, "exception", "Draft an exception", **context)
