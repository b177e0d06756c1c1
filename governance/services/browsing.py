"""A person reading the ontology's records in the console."""

from typing import Any

from django.contrib.auth.models import User

from governance import release
from governance.audit import log
from governance.services import judging, permissions


def records(
    project: str,
    name: str,
    *,
    actor: User,
    identity: dict[str, str] | None = None,
    cursor: str | None = None,
) -> tuple[list[dict[str, Any]], str | None]:
    """One record, or a page and the next page's cursor. The read is audited before it returns."""
    permissions.require(actor, "view_records")
    ontology = release.active().ontologies[project]
    with judging.ontology_refusals():
        if identity:
            record = ontology.record(name, identity)
            page: dict[str, Any] = {"rows": [record] if record else []}
        else:
            page = ontology.records(name, cursor)
    keys = ontology.project.objects[name].identity
    seen = [[row.get(key) for key in keys] for row in page["rows"]]
    log.record("records.viewed", actor=actor, project=project, object=name, records=seen)
    return page["rows"], page.get("next_cursor")
