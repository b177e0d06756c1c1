"""The routes. Neither model has Django's add, edit, delete or history pages."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern, path
from unfold.admin import ModelAdmin

from governance.admin.review import audit, deciding, inbox, proposal
from governance.admin.review.access import viewer_of
from governance.models import AuditEvent, Proposal


class OwnPages(ModelAdmin):
    def route(self, pattern: str, view: Any, name: str, **arguments: str) -> URLPattern:
        name = f"governance_{self.opts.model_name}_{name}"
        return path(pattern, self.admin_site.admin_view(view), arguments, name)

    def has_add_permission(self, *_: Any, **__: Any) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff and self.has_view_permission(request)


@admin.register(Proposal)
class ProposalAdmin(OwnPages):
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(viewer_of(request).queues)

    def get_queryset(self, request: HttpRequest) -> Any:
        return viewer_of(request).proposals()

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", inbox.page, "changelist"),
            self.route("reject/", deciding.reject_selected, "reject_selected"),
            self.route("<uuid:proposal_id>/change/", proposal.page, "change"),
            *(
                self.route(f"<uuid:proposal_id>/{name}/", view, name)
                for name, view in deciding.VIEWS.items()
            ),
        ]


@admin.register(AuditEvent)
class AuditEventAdmin(OwnPages):
    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        viewer = viewer_of(request)
        return bool(viewer.queues) or viewer.audits

    def get_queryset(self, request: HttpRequest) -> Any:
        return viewer_of(request).events()

    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("", audit.page, "changelist"),
            self.route("<int:event_id>/change/", audit.entry, "change"),
            self.route("export.csv", audit.download, "csv", form="csv"),
            self.route("export.jsonl", audit.download, "jsonl", form="jsonl"),
        ]
