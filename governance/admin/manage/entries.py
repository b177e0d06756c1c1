"""Listing and editing the draft's policies, roles and class files."""

from collections import Counter
from functools import partial
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404

from governance.admin.manage import entry_forms, exceptions, pages
from governance.admin.manage.entry_forms import EntryForm
from governance.admin.manage.fields import SeenForm
from governance.admin.manage.pages import GET, Request, Route
from governance.admin.review.access import viewer_of
from governance.audit import hits
from governance.digests import digest_of
from governance.models import ClassFile, PolicyNode, Role
from governance.models.policies import DraftEntry, UnpublishedEntry
from governance.services import drafting, permissions

HIT_DAYS = 30
SAVED = "It takes effect when the draft is published."

_SHOWN = {
    "ask": ("Hold", Q(effect="ask", observe=False)),
    "deny": ("Deny", Q(effect="deny", observe=False)),
    "observe": ("Observe only", Q(observe=True)),
}


class _Filter(forms.Form):
    show = forms.ChoiceField(
        required=False,
        choices=[("", "All policies"), *((key, words) for key, (words, _) in _SHOWN.items())],
    )


def _listing(request: Request, rows: QuerySet[Any]) -> dict[str, Any]:
    page = pages.page_of(request, rows)
    page.object_list = shown = list(page.object_list)
    unpublished = UnpublishedEntry.objects.filter(
        kind=rows.model.KIND, name__in=[row.name for row in shown]
    )
    names = set(unpublished.values_list("name", flat=True))
    for row in shown:
        row.unpublished = row.name in names
    return {"page": page, "waiting": UnpublishedEntry.objects.count()}


def _hits(request: Request) -> Counter[str]:
    """Calls held on queues that this person cannot see are not counted."""
    counts: Counter[str] = Counter()
    for key, count in viewer_of(request).counts(HIT_DAYS, unheld=True).items():
        if key.measure == hits.POLICY:
            counts[key.name] += count
    return counts


def policies(request: Request) -> HttpResponse:
    rows, choice = PolicyNode.objects.all(), _Filter(request.GET)
    if text := pages.searched(request):
        rows = rows.filter(
            Q(name__icontains=text) | Q(target__icontains=text) | Q(description__icontains=text)
        )
    if choice.is_valid() and (show := choice.cleaned_data["show"]):
        rows = rows.filter(_SHOWN[show][1])
    context, counts = _listing(request, rows), _hits(request)
    for policy in context["page"]:
        policy.hits, policy.covers = counts[policy.name], entry_forms.type_name(policy.policy_type)
    return pages.show(request, "policies", "Policies", choice=choice, days=HIT_DAYS, **context)


def roles(request: Request) -> HttpResponse:
    rows = Role.objects.filter(name__icontains=pages.searched(request))
    return pages.show(request, "roles", "Roles", **_listing(request, rows))


def class_files(request: Request) -> HttpResponse:
    rows = ClassFile.objects.filter(name__icontains=pages.searched(request))
    sized = rows.defer("text").annotate(size=Length("text"))
    return pages.show(request, "class_files", "Class files", **_listing(request, sized))


def download_class_file(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(ClassFile, pk=pk)
    return pages.download(row.name, row.text)


def edit(
    model: type[DraftEntry], form_class: type[EntryForm], request: Request, pk: int | None = None
) -> HttpResponse:
    name, kind = model._meta.model_name, model.KIND
    row = None if pk is None else model._default_manager.filter(pk=pk).first()
    if (gone := pk is not None and not row) and request.method != "POST":
        raise Http404
    initial = row and {"name": row.name, "seen": digest_of(row.value), **row.fields_from(row.value)}
    form = form_class(pages.posted(request), request.FILES or None, initial=initial)
    editable = pk is None or permissions.has(request.user, f"change_{name}")
    if not editable:
        form.lock()
    elif gone:
        said = f"Someone removed or renamed this {kind} after you opened it. Save again to add it."
        form.add_error(None, said)
    elif form.is_valid():
        data = form.cleaned_data
        with pages.refusals_on(form):
            was = row.name if row else ""
            drafting.save(
                kind, data["name"], form.value(), actor=request.user, was=was, seen=data["seen"]
            )
            return pages.done(request, f'Saved "{data["name"]}". {SAVED}', f"{name}_changelist")
    removable = row and permissions.has(request.user, f"delete_{name}")
    return pages.show(
        request,
        "form",
        f"{kind.capitalize()}: {row.name}" if row else f"New {kind}",
        form=form,
        intro="You are looking at the draft. A change takes effect only when it is published.",
        action=gone and pages.url(f"{name}_add"),
        submit=editable and "Save to the draft",
        back=pages.url(f"{name}_changelist"),
        remove=removable and pages.url(f"{name}_delete", pk),
    )


def remove(model: type[DraftEntry], request: Request, pk: int) -> HttpResponse:
    name, row = model._meta.model_name, get_object_or_404(model, pk=pk)
    form = SeenForm(pages.posted(request), initial={"seen": digest_of(row.value)})
    if form.is_valid():
        with pages.refusals_on(form):
            drafting.remove(row.KIND, row.name, actor=request.user, seen=form.cleaned_data["seen"])
            return pages.done(request, f'Removed "{row.name}". {SAVED}', f"{name}_changelist")
    return pages.show(
        request,
        "form",
        f"Remove a {row.KIND}",
        form=form,
        question=f'Remove "{row.name}" from the draft? {SAVED}',
        submit="Remove from the draft",
        danger=True,
        back=pages.url(f"{name}_change", pk),
    )


def _mount(model: type[DraftEntry], form: type[EntryForm], listing: Any, *more: Route) -> None:
    name = model._meta.model_name
    pages.mount(
        model,
        Route("", "changelist", listing, f"view_{name}", GET),
        Route("add/", "add", partial(edit, model, form), f"add_{name}"),
        Route("<int:pk>/change/", "change", partial(edit, model, form), f"view_{name}"),
        Route("<int:pk>/delete/", "delete", partial(remove, model), f"delete_{name}"),
        *more,
    )


_mount(
    PolicyNode,
    entry_forms.PolicyForm,
    policies,
    Route("exception/<uuid:pk>/", "draft_exception", exceptions.draft, "change_policynode"),
)
_mount(Role, entry_forms.RoleForm, roles)
_mount(
    ClassFile,
    entry_forms.ClassFileForm,
    class_files,
    Route("<int:pk>/download/", "download", download_class_file, "view_classfile", GET),
)
