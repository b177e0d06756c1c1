"""Accepting a proxied server's new and changed tools."""

from django.db.models import F, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from governance.admin.manage import differences, pages
from governance.admin.manage.fields import SeenForm
from governance.admin.manage.pages import GET, Request, Route
from governance.models.upstreams import ProxiedServer, ProxiedTool
from governance.services import proxied_catalog
from governance.services.publishing import Change


def tools(request: Request) -> HttpResponse:
    rows = ProxiedTool.objects.filter(listed=True, name__icontains=pages.searched(request))
    held_first = (
        rows.select_related("server")
        .alias(offered=Q(fingerprint=F("accepted_fingerprint")))
        .order_by("offered", "name")
    )
    page = pages.page_of(request, held_first)
    return pages.show(
        request,
        "tools",
        "Proxied tools",
        folder="upstreams",
        page=page,
        servers=ProxiedServer.objects.all(),
    )


def one_tool(request: Request, pk: int, form: SeenForm | None = None) -> HttpResponse:
    tool = get_object_or_404(ProxiedTool, pk=pk)
    changes = []
    if tool.held and tool.accepted_definition:
        before, after = {"definition": tool.accepted_definition}, {"definition": tool.definition}
        change = Change(kind="tool", name=tool.name, before=before, after=after)
        changes.append(differences.described(change))
    lines = tool.definition.split("\n")
    return pages.show(
        request,
        "tool",
        f"Proxied tool: {tool.name}",
        folder="upstreams",
        tool=tool,
        lines=lines,
        changes=changes,
        form=form,
    )


def accept(request: Request, pk: int) -> HttpResponse:
    tool, form = get_object_or_404(ProxiedTool, pk=pk), SeenForm(pages.posted(request))
    if form.is_valid():
        with pages.refusals_on(form):
            proxied_catalog.accept(pk, fingerprint=form.cleaned_data["seen"], user=request.user)
            return pages.done(request, f"Accepted {tool.name}.", "proxiedtool_changelist")
    return one_tool(request, pk, form)


pages.mount(
    ProxiedTool,
    Route("", "changelist", tools, "view_proxiedtool", GET),
    Route("<int:pk>/change/", "change", one_tool, "view_proxiedtool", GET),
    Route("<int:pk>/accept/", "accept", accept, proxied_catalog.ACCEPT),
)
