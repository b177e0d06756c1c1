"""The forms that a reviewer posts. Each calls one service, which checks the right."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize

from governance.admin.review import proposal as proposal_page
from governance.admin.review.access import Viewer, viewer_of
from governance.admin.review.pages import PAGE
from governance.errors import Refusal
from governance.models import RUN_BY_WORKER, Status
from governance.services import permissions, reviewing

MAX_NOTE = 2000
_SETTLED = {
    "applied": "Recorded as applied.",
    "not_applied": "Recorded as not applied.",
    "resend": "Secondkey will check it and send it again.",
}


class Note(forms.Form):
    note = forms.CharField(required=False, max_length=MAX_NOTE)


class Consent(Note):
    digest = forms.CharField(required=False)
    confirmed = forms.CharField(required=False)


class Settlement(Consent):
    settlement = forms.ChoiceField(choices=list(_SETTLED.items()))


Step = Callable[[UUID, Viewer, dict[str, Any]], str]


def _view(step: Step, form_class: type[Note]) -> Callable[..., HttpResponse]:
    """A refusal shows the page again, with its cause and with the note still in its box."""

    def view(request: HttpRequest, proposal_id: UUID) -> HttpResponse:
        viewer = viewer_of(request)
        proposal = viewer.proposal(proposal_id)
        # Signing in leads back here, when the session had ended before the post.
        if request.method != "POST":
            return redirect("admin:governance_proposal_change", proposal_id)
        try:
            with permissions.refusal_audited("decision.refused", viewer.user, proposal=proposal):
                done = step(proposal_id, viewer, _cleaned(form_class(request.POST)))
        except Refusal as refusal:
            return proposal_page.page(
                request, proposal_id, problem=refusal.message, status=refusal.status
            )
        messages.success(request, done)
        return redirect("admin:governance_proposal_change", proposal_id)

    return view


def _cleaned(form: forms.Form) -> dict[str, Any]:
    for name, errors in form.errors.items():
        raise Refusal("invalid_arguments", f"Nothing was changed. The {name}: {errors[0]}")
    return form.cleaned_data


def _approve(proposal_id: UUID, viewer: Viewer, said: dict[str, Any]) -> str:
    proposal = reviewing.approve(
        proposal_id, reviewer=viewer.user, with_totp=viewer.with_totp, **said
    )
    if proposal.status == Status.PENDING:
        return "Your approval is recorded. Someone else must approve it too."
    if proposal.kind in RUN_BY_WORKER:
        return "Approved. Secondkey checks it once more, then carries it out."
    return "Approved. The agent may now make this very call, once."


def _reject(proposal_id: UUID, viewer: Viewer, said: dict[str, Any]) -> str:
    reviewing.reject(proposal_id, reviewer=viewer.user, **said)
    return "Rejected. Nothing will be done, and the agent will be told."


def _lift(proposal_id: UUID, viewer: Viewer, _: dict[str, Any]) -> str:
    reviewing.lift_rejection(proposal_id, reviewer=viewer.user, with_totp=viewer.with_totp)
    return "The rejection is lifted. The proposal is waiting again."


def _settle(proposal_id: UUID, viewer: Viewer, said: dict[str, Any]) -> str:
    reviewing.settle(proposal_id, reviewer=viewer.user, with_totp=viewer.with_totp, **said)
    return _SETTLED[said["settlement"]]


VIEWS = {
    "approve": _view(_approve, Consent),
    "reject": _view(_reject, Note),
    "lift": _view(_lift, Note),
    "settle": _view(_settle, Settlement),
}


def reject_selected(request: HttpRequest) -> HttpResponse:
    """There is no such view for approving: each approval follows a look at one call."""
    if request.method != "POST":
        return redirect("admin:governance_proposal_changelist")
    viewer = viewer_of(request)
    try:
        note = _cleaned(Note(request.POST))["note"]
        ids = {UUID(text) for text in request.POST.getlist("selected")}
    except Refusal as refusal:
        messages.error(request, refusal.message)
    except ValueError:
        messages.error(request, "Nothing was changed: the selection could not be read.")
    else:
        _reject_each(request, viewer, ids, note)
    return redirect("admin:governance_proposal_changelist")


def _reject_each(request: HttpRequest, viewer: Viewer, ids: set[UUID], note: str) -> None:
    if not 0 < len(ids) <= 10 * PAGE:
        messages.error(request, f"Tick the proposals to reject, up to {10 * PAGE} at a time.")
        return
    left = 0
    for proposal_id in ids:
        try:
            reviewing.reject(proposal_id, reviewer=viewer.user, note=note)
        except Refusal:
            left += 1
    if done := len(ids) - left:
        messages.success(request, f"Rejected {done} proposal{pluralize(done)}.")
    if left:
        messages.warning(request, f"{left} left alone: no longer waiting, or not yours to decide.")
