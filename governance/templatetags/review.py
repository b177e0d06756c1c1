"""Filters for the console's pages."""

from datetime import datetime
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html
from django.utils.safestring import SafeString

from governance.admin.review import events, text
from governance.admin.review.access import MOST_COUNTED
from governance.masking import mask
from governance.models import Proposal, Status

register = template.Library()

SOON = 3600
_VERDICTS = {"allow": "Allowed", "ask": "Held for a person", "deny": "Denied"}


@register.filter
def visible(value: Any, key: str = "") -> SafeString:
    return text.visible(value, key)


@register.filter
def prose(value: Any) -> SafeString:
    return text.visible(value, prose=True)


register.filter("masked", mask)
register.filter("who", events.who)


@register.inclusion_tag("governance/manage/parts/verdict.html")
def verdict(value: str) -> dict[str, str]:
    return {"value": value, "words": _VERDICTS[value]}


@register.filter
def is_ahead(moment: datetime) -> bool:
    return moment > timezone.now()


@register.filter
def words(name: str) -> str:
    return name.replace("_", " ").capitalize()


@register.filter
def capped(count: int) -> str:
    return f"{MOST_COUNTED}+" if count > MOST_COUNTED else str(count)


@register.filter
def thousands(count: int) -> str:
    return f"{count:,}"


@register.filter
def status_badge(proposal: Proposal) -> SafeString:
    status = Status.EXPIRED if proposal.overdue and not proposal.in_doubt else proposal.status
    return format_html('<span class="sk-badge sk-{}">{}</span>', status, Status(status).label)


@register.filter
def severity_badge(proposal: Proposal) -> SafeString:
    label = proposal.get_severity_display()
    return format_html(
        '<span class="sk-badge sk-{}">{}<span class="sk-sr"> severity</span></span>',
        label.lower(),
        label,
    )


@register.filter
def time_left(deadline: datetime) -> SafeString:
    seconds = (deadline - timezone.now()).total_seconds()
    return _time(deadline, f"{_span(seconds)} left", "sk-soon" if seconds <= SOON else "")


@register.filter
def ago(moment: datetime) -> SafeString:
    seconds = (timezone.now() - moment).total_seconds()
    return _time(moment, f"{_span(seconds)} ago" if seconds >= 60 else "just now")


@register.filter
def moment(moment: datetime) -> SafeString:
    return _time(moment, f"{timezone.localtime(moment):%d %b %Y, %H:%M:%S}")


def _time(moment: datetime, said: str, style: str = "") -> SafeString:
    local = timezone.localtime(moment)
    exact = f"{local:%d %b %Y, %H:%M:%S %Z}"
    return format_html(
        '<time class="{}" datetime="{}" title="{}">{}</time>', style, local.isoformat(), exact, said
    )


def _span(seconds: float) -> str:
    minutes = int(max(seconds, 0) // 60)
    if minutes < 60:
        return f"{minutes} min" if minutes else "under a minute"
    hours, minutes = divmod(minutes, 60)
    return f"{hours // 24} days" if hours >= 48 else f"{hours} h {minutes} min"
