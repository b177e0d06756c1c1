"""Agents, their tokens, and the switch that suspends one."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone

from governance import release
from governance.admin.manage import pages
from governance.admin.manage.fields import Form, FreshForm, Lines, Pairs
from governance.admin.manage.pages import GET, Request, Route
from governance.models import Agent
from governance.services import permissions, stewarding


class ExpiryForm(Form):
    expires = forms.DateField(
        label="Last day of the token",
        required=False,
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        help_text="Leave it empty for a token that does not expire.",
    )

    def clean_expires(self) -> datetime | None:
        if not (day := self.cleaned_data["expires"]):
            return None
        if not 0 <= (day - timezone.localdate()).days <= 3660:
            raise forms.ValidationError("Choose a day from today to ten years ahead.")
        return timezone.make_aware(datetime.combine(day, time(23, 59, 59)))


class _Details(Form):
    owner = forms.ModelChoiceField(
        User.objects.none(),
        required=False,
        empty_label="Nobody",
        help_text="Who answers for this agent. They can never approve its proposals.",
    )
    roles: forms.Field = Lines("Roles", "One to a line.")
    attributes = Pairs("Attributes", "Facts that the ontology's rules use, like region = north.")

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        owners = User.objects.filter(Q(is_active=True) | Q(pk=self.initial.get("owner")))
        self.fields["owner"].queryset = owners.order_by("username")  # type: ignore[attr-defined]
        if declared := release.active().roles:
            self.fields["roles"] = forms.MultipleChoiceField(
                required=False,
                widget=forms.CheckboxSelectMultiple,
                choices=[(r, r) for r in sorted({*declared, *self.initial.get("roles", ())})],
                help_text="With none, it can read records and ask before using its own tools, "
                "but cannot propose the ontology's actions.",
            )

    def clean_attributes(self) -> dict[str, Any]:
        attributes: dict[str, Any] = self.cleaned_data["attributes"]
        if any(isinstance(value, dict | list) for value in attributes.values()):
            raise forms.ValidationError("Each value is one text, number, true or false.")
        return attributes


class AddForm(_Details, ExpiryForm):
    name = forms.CharField(max_length=100)
    field_order = ["name", "owner", "roles", "attributes", "expires"]


class ChangeForm(_Details, FreshForm):
    unattended = forms.BooleanField(
        label="May act without a person",
        required=False,
        help_text="Actions that need no approval then run at once. All others still wait.",
    )


def agents(request: Request) -> HttpResponse:
    rows = Agent.objects.select_related("owner").filter(name__icontains=pages.searched(request))
    page = pages.page_of(request, rows)
    return pages.show(request, "agents", "Agents", page=page, now=timezone.now())


def _token(request: Request, agent: Agent, token: str) -> HttpResponse:
    # In the reply itself: a redirect would have to keep the token in a session or a cookie.
    return pages.show(request, "token", f"Token for {agent}", agent=agent, token=token)


def add(request: Request) -> HttpResponse:
    form = AddForm(pages.posted(request), initial={"owner": request.user.pk})
    if form.is_valid():
        details = dict(form.cleaned_data)
        details["token_expires_at"] = details.pop("expires")
        with pages.refusals_on(form):
            return _token(request, *stewarding.add(actor=request.user, **details))
    back = pages.url("agent_changelist")
    return pages.show(request, "form", "New agent", form=form, submit="Add the agent", back=back)


def change(request: Request, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, pk=pk)
    initial = {key: getattr(agent, key) for key in ("roles", "attributes", "unattended")}
    form = ChangeForm(pages.posted(request), initial=initial | {"owner": agent.owner_id})
    if not (editable := permissions.has(request.user, "change_agent")):
        form.lock()
    if form.is_valid():
        with pages.refusals_on(form):
            stewarding.change(agent, actor=request.user, **form.cleaned_data)
            return pages.done(request, f"Saved {agent}.", "agent_change", pk)
    return pages.show(
        request,
        "agent",
        f"Agent: {agent}",
        form=form,
        agent=agent,
        now=timezone.now(),
        submit=editable and "Save",
        back=pages.url("agent_changelist"),
    )


def _ask(request: Request, agent: Agent, verb: str, question: str, **more: Any) -> HttpResponse:
    back = pages.url("agent_change", agent.pk)
    context = {"question": question, "submit": verb, "back": back} | more
    return pages.show(request, "form", f"Agent: {agent}", **context)


def rotate(request: Request, pk: int) -> HttpResponse:
    agent, form = get_object_or_404(Agent, pk=pk), ExpiryForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            expires_at = form.cleaned_data["expires"]
            token = stewarding.rotate_token(agent, actor=request.user, expires_at=expires_at)
            return _token(request, agent, token)
    if not form.is_bound and (reason := stewarding.why_no_token(agent, request.user)):
        return _ask(request, agent, "", reason, form=Form())
    question = "Make a new token? Any present token stops working at once."
    return _ask(request, agent, "Make a new token", question, form=form)


def expiry(request: Request, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, pk=pk)
    last_day = agent.token_expires_at and timezone.localdate(agent.token_expires_at)
    form = ExpiryForm(pages.posted(request), initial={"expires": last_day})
    if form.is_valid():
        with pages.refusals_on(form):
            expires_at = form.cleaned_data["expires"]
            stewarding.set_expiry(agent, actor=request.user, expires_at=expires_at)
            return pages.done(request, "Saved the token's expiry.", "agent_change", pk)
    return _ask(request, agent, "Save", "When should the present token stop working?", form=form)


def revoke(request: Request, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, pk=pk)
    if request.method == "POST":
        stewarding.revoke_token(agent, actor=request.user)
        return pages.done(request, "The token is revoked.", "agent_change", pk)
    question = "Revoke the token? It stops working at once. Proposals that are open stay open."
    return _ask(request, agent, "Revoke the token", question, form=Form(), danger=True)


def suspend(request: Request, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, pk=pk)
    if request.method == "POST":
        stewarding.set_suspended(agent, True, actor=request.user)
        return pages.done(request, f"{agent} is suspended.", "agent_change", pk)
    question = (
        "Suspend this agent? Its calls are refused, and its waiting and approved proposals are "
        "cancelled for good. An effect that is already being sent goes on."
    )
    return _ask(request, agent, "Suspend the agent", question, form=Form(), danger=True)


def resume(request: Request, pk: int) -> HttpResponse:
    agent = get_object_or_404(Agent, pk=pk)
    if request.method == "POST":
        stewarding.set_suspended(agent, False, actor=request.user)
        return pages.done(request, f"{agent} is no longer suspended.", "agent_change", pk)
    return _ask(request, agent, "Resume the agent", "Let this agent call again?", form=Form())


pages.mount(
    Agent,
    Route("", "changelist", agents, "view_agent", GET),
    Route("add/", "add", add, "add_agent"),
    Route("<int:pk>/change/", "change", change, "view_agent"),
    *(
        Route(f"<int:pk>/{view.__name__}/", view.__name__, view, "change_agent")
        for view in (rotate, expiry, revoke, suspend, resume)
    ),
)
