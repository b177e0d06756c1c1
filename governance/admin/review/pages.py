"""What every page of the console shares."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse

PAGE = 50


def render(
    request: HttpRequest, template: str, status: int = 200, folder: str = "review", **context: Any
) -> TemplateResponse:
    context = admin.site.each_context(request) | context
    return TemplateResponse(request, f"governance/{folder}/{template}.html", context, status=status)
