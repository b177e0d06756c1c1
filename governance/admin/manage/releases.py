"""The draft's difference from the active release; publishing, rolling back, import and export."""

from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from governance import release
from governance.admin.manage import differences, pages
from governance.admin.manage.fields import Form, SeenForm, TextFile, prose
from governance.admin.manage.pages import GET, Request, Route
from governance.models import Release
from governance.models.policies import Draft
from governance.services import drafting, publishing, trying
from governance.services.publishing import Change

MAX_FINDINGS = 100


class PublishForm(SeenForm):
    note = prose("Note for the record", "Why this is being published.")


class DiscardForm(SeenForm):
    only = forms.IntegerField(min_value=0, required=False, widget=forms.HiddenInput)


class ImportForm(Form):
    file = TextFile(label="Policy file", help_text="YAML or JSON, such as an export from here.")
    replace = forms.BooleanField(
        label="Also remove the policies, roles and settings that are not in the file",
        required=False,
    )


def _listed(request: Request, changes: list[Change]) -> dict[str, Any]:
    page = pages.page_of(request, changes)
    first = page.start_index() - 1
    rows = [differences.described(c) | {"position": first + n} for n, c in enumerate(page)]
    return {"page": page, "changes": rows, "seen": publishing.fingerprint(changes)}


def draft(request: Request, form: PublishForm | None = None) -> HttpResponse:
    current = trying.draft()
    changes = publishing.difference(publishing.active_content(), current.content)
    return pages.show(
        request,
        "draft",
        "Draft",
        form=form or PublishForm(),
        active=release.active_id(),
        problems=pages.sentences(current.problems),
        findings=current.findings[:MAX_FINDINGS],
        more_findings=max(len(current.findings) - MAX_FINDINGS, 0),
        authors=publishing.authors(),
        needs_someone_else=publishing.needs_someone_else(request.user),
        **_listed(request, changes),
    )


def publish(request: Request) -> HttpResponse:
    form = PublishForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            made = publishing.publish_draft(actor=request.user, **form.cleaned_data)
            said = f"Published release {made.pk}. It applies from the next call."
            return pages.done(request, said, "release_change", made.pk)
    return draft(request, form)


def _to_discard(asked: DiscardForm) -> str:
    if not asked["only"].value():
        return "every unpublished change, whoever made it"
    changes = publishing.difference(publishing.active_content(), publishing.draft_content())
    if asked.is_valid() and asked.cleaned_data["seen"] == publishing.fingerprint(changes):
        for change in changes[asked.cleaned_data["only"] :][:1]:
            return 'the change to the {kind} "{name}"'.format(**differences.described(change))
    return "this change"


def discard(request: Request) -> HttpResponse:
    form = DiscardForm(pages.posted(request), initial=request.GET.dict())
    if form.is_valid():
        with pages.refusals_on(form):
            drafting.discard(actor=request.user, **form.cleaned_data)
            return pages.done(request, "Discarded.", "draft_changelist")
    return pages.show(
        request,
        "form",
        "Discard",
        form=form,
        question=f"Discard {_to_discard(DiscardForm(request.GET))}? This cannot be undone.",
        submit="Discard",
        danger=True,
        back=pages.url("draft_changelist"),
    )


def import_file(request: Request) -> HttpResponse:
    form = ImportForm(pages.posted(request), request.FILES or None)
    if form.is_valid():
        (name, text), replace = form.cleaned_data["file"], form.cleaned_data["replace"]
        with pages.refusals_on(form):
            changes = drafting.import_file(text, name, actor=request.user, replace=replace)
            said = f"Imported {name}. Changes to the draft: {len(changes):,}."
            return pages.done(request, said, "draft_changelist")
    return pages.show(
        request,
        "form",
        "Import a policy file",
        form=form,
        intro="The file's policies and roles go into the draft, replacing any of the same name.",
        submit="Import to the draft",
        back=pages.url("draft_changelist"),
    )


def export(request: Request, pk: int | None = None) -> HttpResponse:
    if pk is None:
        return pages.download("policies.yaml", drafting.export(publishing.draft_content()))
    content = get_object_or_404(Release, pk=pk).content
    return pages.download(f"release-{pk}.yaml", drafting.export(content))


def releases(request: Request) -> HttpResponse:
    page = pages.page_of(request, Release.objects.defer("content"))
    return pages.show(request, "releases", "Releases", page=page, active=release.active_id())


def one_release(request: Request, pk: int) -> HttpResponse:
    row = get_object_or_404(Release, pk=pk)
    earlier = Release.objects.filter(pk__lt=pk).first()
    before = earlier.content if earlier else release.empty_content()
    listed = _listed(request, publishing.difference(before, row.content))
    return pages.show(request, "release", str(row), row=row, active=release.active_id(), **listed)


def roll_back(request: Request, pk: int) -> HttpResponse:
    row, form = get_object_or_404(Release, pk=pk), SeenForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            if made := publishing.roll_back(row, actor=request.user, **form.cleaned_data):
                said = f"Rolled back. Release {made.pk} applies from the next call."
                return pages.done(request, said, "release_change", made.pk)
            said = "The roll-back is in the draft. Someone else must publish it."
            return pages.done(request, said, "draft_changelist")
    return pages.show(
        request,
        "roll_back",
        f"Roll back to release {pk}",
        form=form,
        row=row,
        drafts=settings.PUBLISH_NEEDS_SECOND_PERSON,
        **_listed(request, publishing.difference(publishing.active_content(), row.content)),
    )


pages.mount(
    Draft,
    Route("", "changelist", draft, "view_policynode", GET),
    Route("publish/", "publish", publish, "publish_release"),
    Route("discard/", "discard", discard, "change_policynode"),
    Route("import/", "import", import_file, "change_policynode"),
    Route("export/", "export", export, "view_policynode", GET),
)
pages.mount(
    Release,
    Route("", "changelist", releases, "view_release", GET),
    Route("<int:pk>/change/", "change", one_release, "view_release", GET),
    Route("<int:pk>/export/", "export", export, "view_release", GET),
    Route("<int:pk>/roll-back/", "roll_back", roll_back, "publish_release"),
)
