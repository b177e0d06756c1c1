"""Queues, and who may see and approve what is on each."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group, User
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from governance.admin.manage import pages
from governance.admin.manage.fields import Form, FreshForm, prose
from governance.admin.manage.pages import GET, Request, Route
from governance.models import Queue
from governance.services import access, permissions, rights

RIGHTS = {rights.APPROVE: "Approve and reject", rights.VIEW: "Only see"}


class RulesForm(FreshForm):
    description = prose("What it is for")
    approvers = forms.IntegerField(
        label="Approvals needed",
        initial=1,
        min_value=1,
        max_value=100,
        help_text="How many different people must approve each proposal.",
    )
    requires_totp = forms.BooleanField(
        label="Requires an authenticator code",
        required=False,
        help_text="Only people who signed in with a one-time code can approve.",
    )


class AddForm(RulesForm):
    name = forms.CharField(max_length=200, help_text="Policies route by it, so it cannot change.")
    field_order = ["name"]


class GrantForm(Form):
    holder = forms.ChoiceField(label="Person or group")
    level = forms.ChoiceField(
        label="May", required=False, choices=[*RIGHTS.items(), ("", "Neither see nor approve")]
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, initial={"level": rights.APPROVE}, **kwargs)
        groups = Group.objects.order_by("name").values_list("pk", "name")
        people = User.objects.order_by("username").values_list("pk", "username")
        self.fields["holder"].choices = [  # type: ignore[attr-defined]
            ("", "Choose…"),
            ("People", [(f"user-{pk}", name) for pk, name in people]),
            ("Groups", [(f"group-{pk}", name) for pk, name in groups]),
        ]

    def clean_holder(self) -> User | Group:
        kind, _, pk = self.cleaned_data["holder"].partition("-")
        return User.objects.get(pk=pk) if kind == "user" else Group.objects.get(pk=pk)


def queues(request: Request) -> HttpResponse:
    page = pages.page_of(request, Queue.objects.filter(name__icontains=pages.searched(request)))
    holders = rights.approvers(queue.pk for queue in page)
    for queue in page:
        queue.holders = len(holders[queue.pk])
    return pages.show(request, "queues", "Queues", page=page)


def add(request: Request) -> HttpResponse:
    form = AddForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            queue = access.add_queue(actor=request.user, **form.cleaned_data)
            said = f'Added "{queue}". Now say who approves on it.'
            return pages.done(request, said, "queue_change", queue.pk)
    back = pages.url("queue_changelist")
    return pages.show(request, "form", "New queue", form=form, submit="Add the queue", back=back)


def _rules(queue: Queue, data: Any = None) -> RulesForm:
    rules = ("description", "approvers", "requires_totp")
    return RulesForm(data, initial={key: getattr(queue, key) for key in rules})


def _page(request: Request, queue: Queue, form: RulesForm, granting: GrantForm) -> HttpResponse:
    if not (editable := permissions.has(request.user, "change_queue")):
        form.lock()
    grants = [
        {"kind": kind, "pk": pk, "name": name, "right": RIGHTS.get(codename, codename)}
        for kind, rows, named in (
            ("user", queue.user_grants, "user__username"),
            ("group", queue.group_grants, "group__name"),
        )
        for pk, name, codename in rows.order_by(named).values_list(
            kind, named, "permission__codename"
        )
    ]
    own = {("user", request.user.pk), *(("group", g.pk) for g in access.own_groups(request.user))}
    for row in grants:
        row["own"] = (row["kind"], row["pk"]) in own
    return pages.show(
        request,
        "queue",
        f"Queue: {queue}",
        queue=queue,
        form=form,
        granting=granting,
        grants=grants,
        holders=len(rights.approvers([queue.pk])[queue.pk]),
        action=pages.url("queue_change", queue.pk),
        submit=editable and "Save the rules",
        back=pages.url("queue_changelist"),
    )


def change(request: Request, pk: int) -> HttpResponse:
    queue = get_object_or_404(Queue, pk=pk)
    form = _rules(queue, pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            access.change_queue(queue, actor=request.user, **form.cleaned_data)
            return pages.done(request, f'Saved "{queue}".', "queue_change", pk)
    return _page(request, queue, form, GrantForm())


def grant(request: Request, pk: int) -> HttpResponse:
    queue, form = get_object_or_404(Queue, pk=pk), GrantForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            access.grant(queue, actor=request.user, **form.cleaned_data)
            said = f"Saved the rights of {form.cleaned_data['holder']}."
            return pages.done(request, said, "queue_change", pk)
    return _page(request, queue, _rules(queue), form)


pages.mount(
    Queue,
    Route("", "changelist", queues, "view_queue", GET),
    Route("add/", "add", add, "add_queue"),
    Route("<int:pk>/change/", "change", change, "view_queue"),
    Route("<int:pk>/grant/", "grant", grant, "grant_rights"),
)
