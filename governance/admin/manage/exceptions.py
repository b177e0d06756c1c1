"""Drafting the exception for a proposal that should never have been held."""

import re
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from governance.admin.manage import pages
from governance.admin.manage.fields import Form
from governance.admin.manage.pages import Request
from governance.masking import mask
from governance.models import Agent, PolicyNode, Proposal
from governance.services import drafting, judging, rights, trying
from guardrails import Verdict
from guardrails.rules import FALLBACK

MAX_SUGGESTED = 500
_WILD = re.compile(r"[*?\[…]")


def _suggestion(target: str) -> str:
    """The agent chose the target, so nothing is suggested that would match more than it shows."""
    plain = target.isprintable() and not _WILD.search(target) and mask(target) == target
    return target if plain and len(target) <= MAX_SUGGESTED else ""


def _choices(proposal: Proposal) -> tuple[list[dict[str, Any]], list[str]]:
    """The holds that an exception can lift, and the messages of those that it cannot."""
    named = PolicyNode.objects.filter(name__in=[hold["policy"] for hold in proposal.held_for])
    types = dict(named.values_list("name", "policy_type"))
    liftable, others = [], []
    for hold in proposal.held_for:
        policy = hold["policy"]
        if hold.get("target") and (policy in types or policy == FALLBACK):
            on_class = types.get(policy) == "class_restriction"
            liftable.append(
                hold
                | {
                    "entry": policy if policy in types else "",
                    "suggested": "" if on_class else _suggestion(hold["target"]),
                }
            )
        else:
            others.append(hold["message"])
    return liftable, others


def _still_stopped(proposal: Proposal) -> bool:
    if not (compiled := trying.draft().compiled):
        return False
    agent = Agent(pk=proposal.agent_id, roles=proposal.roles, attributes=proposal.attributes)
    call = (proposal.tool, proposal.arguments, proposal.cwd, proposal.dialect)
    request = judging.Request(proposal.kind, agent, *call)
    decision = trying.decide(compiled, request, trying.proxied_folders())
    return decision.verdict is not Verdict.ALLOW


def draft(request: Request, pk: UUID) -> HttpResponse:
    granted = rights.granted_queues(request.user, rights.APPROVE, rights.VIEW)
    proposal = get_object_or_404(Proposal.objects.filter(queues__in=granted).distinct(), pk=pk)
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
