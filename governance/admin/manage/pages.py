"""What the managing pages share.

Django's own add, change and delete views write rows directly. These pages stand in their place,
at the same addresses, so that every change goes through a service and its checks.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import URLPattern, path, reverse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods

from governance.admin.review.pages import PAGE, render
from governance.errors import Refusal
from governance.services import permissions
from secondkey_common.problems import InvalidFile, Problem

MAX_PROBLEMS = 20
GET = ("GET", "HEAD")


class Request(HttpRequest):
    user: User


class Route(NamedTuple):
    path: str
    name: str
    view: Callable[..., HttpResponse]
    permission: str
    methods: Sequence[str] = (*GET, "POST")

    def guarded(self) -> Callable[..., HttpResponse]:
        @require_http_methods(self.methods)
        def view(request: Request, **parts: Any) -> HttpResponse:
            if not permissions.has(request.user, self.permission):
                raise PermissionDenied
            return self.view(request, **parts)

        return view


def mount(model: type[Model], *routes: Route) -> None:
    """Serve `routes` as the admin pages of `model`. The first is its front page."""
    prefix = f"{model._meta.app_label}_{model._meta.model_name}"

    @admin.register(model)
    class Pages(admin.ModelAdmin):
        def get_urls(self) -> list[URLPattern]:
            wrap = self.admin_site.admin_view
            return [path(r.path, wrap(r.guarded()), name=f"{prefix}_{r.name}") for r in routes]

        def has_module_permission(self, request: Any) -> bool:
            return permissions.has(request.user, routes[0].permission)

        def get_model_perms(self, request: Any) -> dict[str, bool]:
            return {"view": True}


def show(
    request: HttpRequest, template: str, title: str, *, folder: str = "manage", **context: Any
) -> HttpResponse:
    return render(request, template, folder=folder, title=title, **context)


def url(name: str, *parts: object) -> str:
    """`name` is a route's, less the `governance_` of our own models."""
    return reverse(
        f"admin:{name if name.startswith('auth_') else f'governance_{name}'}", args=parts
    )


def done(request: HttpRequest, message: str, name: str, *parts: object) -> HttpResponse:
    messages.success(request, message)
    return HttpResponseRedirect(url(name, *parts))


def download(name: str, text: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    headers = {"Content-Disposition": disposition}
    return HttpResponse(text, content_type="text/plain; charset=utf-8", headers=headers)


def page_of(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any]) -> Page[Any]:
    return Paginator(rows, PAGE).get_page(request.GET.get("page"))


def searched(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:200]


def posted(request: HttpRequest) -> Any:
    """A form's `data`. An empty post must still bind: it is every box unticked."""
    return request.POST if request.method == "POST" else None


def sentence(problem: Problem, *, placed: bool = True) -> str:
    place = f"{problem.file}, line {problem.line}" if problem.line else problem.file
    cause = problem.cause.rstrip(".")
    text = f"{place}: {cause}." if placed else f"{cause[:1].upper()}{cause[1:]}."
    return f"{text} Fix: {problem.fix}" if problem.fix else text


def sentences(problems: Sequence[Problem]) -> list[str]:
    more = len(problems) - MAX_PROBLEMS
    return [*map(sentence, problems[:MAX_PROBLEMS]), *[f"And {more:,} more."] * (more > 0)]


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Put a service's refusal on the form, which is then shown again with what was typed."""
    try:
        yield
    except Refusal as refusal:
        form.add_error(None, refusal.message)
    except InvalidFile as error:
        for text in sentences(error.problems):
            form.add_error(None, text)
