"""Filters for the pages in templates/governance/manage."""

from django import template

from governance.admin.review.text import visible
from governance.masking import mask

register = template.Library()
register.filter("visible", visible)
register.filter("masked", mask)

_VERDICTS = {"allow": "Allowed", "ask": "Held for a person", "deny": "Denied"}


@register.inclusion_tag("governance/manage/parts/verdict.html")
def verdict(value: str) -> dict[str, str]:
    return {"value": value, "words": _VERDICTS[value]}


@register.filter
def who(actor: str) -> str:
    kind, _, name = actor.partition(":")
    return {"user": name, "command": f"{name} (command line)"}.get(kind, actor)
