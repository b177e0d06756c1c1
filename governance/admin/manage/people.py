"""People and groups. No page here sets an existing person's password or makes a superuser."""

from typing import Any

from django import forms
from django.contrib.auth.models import Group, User
from django.db.models import Count, Exists, OuterRef, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django_otp.plugins.otp_totp.models import TOTPDevice

from governance.admin.manage import pages
from governance.admin.manage.fields import Form, FreshForm
from governance.admin.manage.pages import GET, Request, Route
from governance.admin.manage.queues import RIGHTS
from governance.models import QueueGroupGrant, QueueUserGrant
from governance.models.queues import Identity
from governance.services import access, permissions


class _Mail(Form):
    email = forms.EmailField(
        label="Mail address", required=False, max_length=254, help_text="Where notices go."
    )


class NewPersonForm(_Mail):
    name = forms.CharField(label="User name", max_length=150)
    password = forms.CharField(
        label="First password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
        help_text="Ask them to change it when they sign in.",
    )
    field_order = ["name", "email", "password"]


class PersonForm(_Mail, FreshForm):
    is_active = forms.BooleanField(
        label="May sign in",
        required=False,
        help_text="Turning this off signs them out, and their approvals stop counting for "
        "proposals that have not yet run.",
    )
    groups = forms.ModelMultipleChoiceField(
        Group.objects.order_by("name"), required=False, widget=forms.CheckboxSelectMultiple
    )


class GroupForm(FreshForm):
    abilities = forms.MultipleChoiceField(
        label="Its members may",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        choices=[(key, words) for key, (words, _) in permissions.ABILITIES.items()],
        help_text="The right to approve is given on a queue's page.",
    )


class NewGroupForm(GroupForm):
    name = forms.CharField(
        max_length=150, help_text="With single sign-on, use the provider's name for the group."
    )
    field_order = ["name"]


def _grants(rows: Any, through: str) -> list[dict[str, Any]]:
    found = rows.order_by("content_object__name").values_list(
        "content_object", "content_object__name", "permission__codename", through
    )
    return [
        {"queue": pk, "name": name, "right": RIGHTS.get(codename, codename), "through": holder}
        for pk, name, codename, holder in found
    ]


def people(request: Request) -> HttpResponse:
    text = pages.searched(request)
    rows = (
        User.objects.filter(Q(username__icontains=text) | Q(email__icontains=text))
        .annotate(
            has_code=Exists(TOTPDevice.objects.filter(user=OuterRef("pk"), confirmed=True)),
            external=Exists(Identity.objects.filter(user=OuterRef("pk"))),
        )
        .prefetch_related("groups")
        .order_by("username")
    )
    return pages.show(request, "people", "People", page=pages.page_of(request, rows))


def add_person(request: Request) -> HttpResponse:
    form = NewPersonForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            user = access.add_person(actor=request.user, **form.cleaned_data)
            return pages.done(request, f"Added {user}.", "auth_user_change", user.pk)
    return pages.show(
        request,
        "form",
        "New person",
        form=form,
        locked="You will know this account's password, so another rights manager must give it "
        "its groups and queues.",
        submit="Add the person",
        back=pages.url("auth_user_changelist"),
    )


def person(request: Request, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    joined = sorted(user.groups.values_list("pk", flat=True))
    initial = {"email": user.email, "is_active": user.is_active, "groups": joined}
    form = PersonForm(pages.posted(request), initial=initial)
    if Identity.objects.filter(user=user).exists():
        form.fields["groups"].disabled = True
        form.fields["groups"].help_text = "Single sign-on sets these at each sign-in."
    # A post goes on to the service, which refuses it on the record.
    if (own := access.why_not(request.user, user)) and not form.is_bound:
        form.lock()
    if form.is_valid():
        with pages.refusals_on(form):
            access.change_person(user, actor=request.user, **form.cleaned_data)
            return pages.done(request, f"Saved {user}.", "auth_user_changelist")
    return pages.show(
        request,
        "holder",
        f"Person: {user}",
        form=form,
        locked=not form.errors and access.why_not(request.user, user, widening=True),
        grants=_grants(QueueUserGrant.objects.filter(user=user), "user__username")
        + _grants(QueueGroupGrant.objects.filter(group__user=user), "group__name"),
        submit=not own and "Save",
        back=pages.url("auth_user_changelist"),
    )


def groups(request: Request) -> HttpResponse:
    rows = Group.objects.filter(name__icontains=pages.searched(request)).order_by("name")
    page = pages.page_of(request, rows.annotate(size=Count("user")).prefetch_related("permissions"))
    for row in page:
        row.abilities = [permissions.ABILITIES[key][0] for key in access.abilities_of(row)]
    return pages.show(request, "groups", "Groups", page=page)


def add_group(request: Request) -> HttpResponse:
    form = NewGroupForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            made = access.add_group(actor=request.user, **form.cleaned_data)
            return pages.done(request, f'Added "{made}".', "auth_group_changelist")
    back = pages.url("auth_group_changelist")
    return pages.show(request, "form", "New group", form=form, submit="Add the group", back=back)


def group(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(Group, pk=pk)
    form = GroupForm(pages.posted(request), initial={"abilities": access.abilities_of(row)})
    if (own := access.why_not(request.user, row)) and not form.is_bound:
        form.lock()
    if form.is_valid():
        with pages.refusals_on(form):
            access.change_group(row, actor=request.user, **form.cleaned_data)
            return pages.done(request, f'Saved "{row}".', "auth_group_changelist")
    return pages.show(
        request,
        "holder",
        f"Group: {row}",
        form=form,
        locked=not form.errors and own,
        grants=_grants(QueueGroupGrant.objects.filter(group=row), "group__name"),
        members=pages.page_of(request, row.user_set.order_by("username")),
        submit=not own and "Save",
        back=pages.url("auth_group_changelist"),
    )


for model, listing, add, change in (
    (User, people, add_person, person),
    (Group, groups, add_group, group),
):
    pages.mount(
        model,
        Route("", "changelist", listing, "grant_rights", GET),
        Route("add/", "add", add, "grant_rights"),
        Route("<int:pk>/change/", "change", change, "grant_rights"),
    )
