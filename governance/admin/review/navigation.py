"""The sidebar."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from governance.admin.manage.navigation import SECTIONS
from governance.admin.review.access import viewer_of


def sections(request: HttpRequest) -> list[dict[str, Any]]:
    if not request.user.is_staff:
        return []
    viewer = viewer_of(request)
    items = [
        {"title": "Overview", "icon": "monitoring", "link": reverse("admin:index")},
        {
            "title": "Inbox",
            "icon": "inbox",
            "link": reverse("admin:governance_proposal_changelist"),
            "count": viewer.waiting_count + viewer.unknown_count,
            "permission": lambda _: bool(viewer.queues),
        },
        {
            "title": "Audit log",
            "icon": "receipt_long",
            "link": reverse("admin:governance_auditevent_changelist"),
            "permission": lambda _: bool(viewer.queues) or viewer.audits,
        },
    ]
    return [{"items": items}, *SECTIONS]
