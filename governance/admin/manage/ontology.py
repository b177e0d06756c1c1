"""The active release's ontology and its records. Nothing here can change either."""

from typing import Any

from django.http import Http404, HttpResponse

import ontologiq
from governance import release
from governance.admin.manage import pages
from governance.admin.manage.pages import GET, Request, Route
from governance.admin.review.text import as_text
from governance.errors import Refusal
from governance.masking import mask
from governance.models import OntologySource, Release
from governance.services import browsing

MAX_CELL = 500


def _find(project: str, name: str) -> ontologiq.BusinessObject:
    try:
        return release.active().projects[project].objects[name]
    except KeyError:
        raise Http404 from None


def projects(request: Request) -> HttpResponse:
    listed = [
        (name, project.adapter, list(project.objects.values()))
        for name, project in release.active().projects.items()
    ]
    return pages.show(request, "ontology", "Ontology", projects=listed)


def files(request: Request, project: str) -> HttpResponse:
    if not (value := Release.objects.latest("id").content["ontology"].get(project)):
        raise Http404
    sources = sorted(ontologiq.redact_sources(value["sources"]).items())
    return pages.show(request, "ontology_files", f"Files of {project}", sources=sources)


def one_object(request: Request, project: str, name: str) -> HttpResponse:
    found = _find(project, name)
    parts = {
        part: list(getattr(found, part).values()) for part in ("properties", "relations", "actions")
    }
    for_template: dict[str, Any] = {"project": project, "thing": found, **parts}
    return pages.show(request, "ontology_object", f"Object: {name}", **for_template)


def _cell(value: Any) -> str:
    if value is None:
        return ""
    text = as_text(value)
    # Masked before it is cut, since half a secret would not be recognised.
    return text if len(text) <= MAX_CELL else f"{mask(text)[:MAX_CELL]}…"


def records(request: Request, project: str, name: str) -> HttpResponse:
    found = _find(project, name)
    typed = {key: request.GET.get(f"key.{key}", "").strip() for key in found.identity}
    withheld = [prop.name for prop in found.properties.values() if prop.sensitive]
    context: dict[str, Any] = {"identity": typed.items(), "withheld": withheld}
    try:
        rows, context["cursor"] = browsing.records(
            project,
            name,
            actor=request.user,
            identity=typed if any(typed.values()) else None,
            cursor=request.GET.get("cursor"),
        )
    except Refusal as refusal:
        context["fault"] = refusal.message
    else:
        context["columns"] = columns = [f for f in found.fields if f not in withheld]
        context["rows"] = [[(key, _cell(row.get(key))) for key in columns] for row in rows]
    return pages.show(request, "records", f"Records of {name}", **context)


_OBJECT = "<path:project>/objects/<str:name>/"
pages.mount(
    OntologySource,
    Route("", "changelist", projects, "view_ontologysource", GET),
    Route(f"{_OBJECT}records/", "records", records, "view_records", GET),
    Route(_OBJECT, "object", one_object, "view_ontologysource", GET),
    Route("<path:project>/files/", "files", files, "view_ontologysource", GET),
)
