"""A call in one plain sentence. Whatever the agent chose is set apart from our own words."""

from collections.abc import Set
from typing import Any

from django.template.defaultfilters import pluralize
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from governance import release
from governance.admin.review.text import as_text, visible
from governance.models import Kind, Proposal

LONGEST_VALUE = 140
MOST_VALUES = 3
_CODE = {"command": "command", "cmd": "command", "sql": "SQL statement"}


def wish(
    active: release.Compiled,
    proposal: Proposal,
    arguments: dict[str, Any] | None,
    keep: Set[str] = frozenset(),
) -> SafeString:
    """What follows "wants to". `arguments` is None where they were too large to load."""
    rest = dict(arguments or {})
    tool = format_html("<b>{}</b>", visible(proposal.tool))
    action = active.action_of(proposal.tool) if proposal.kind == Kind.ACTION else None
    code = next((key for key in _CODE if key in rest), None)
    if action:
        identity = active.project_of(proposal.tool).objects[action.object].identity
        keys = [_value(rest.pop(name), name, keep) for name in identity if name in rest]
        start = format_html(
            "<b>{}</b>{} {} {}",
            action.name.replace("_", " "),
            " on" if "_" in action.name else "",
            action.object.replace("_", " "),
            format_html_join(" ", "{}", zip(keys)),
        )
    elif code and proposal.kind != Kind.READ:
        if not _is_short(rest[code]):
            # Or padding a command would leave only the agent's soothing details in the sentence.
            return format_html("use {} to run a long {}", tool, _CODE[code])
        start = format_html("use {} to run {}", tool, _value(rest.pop(code), code, keep))
    else:
        verb = "read records through" if proposal.kind == Kind.READ else "use"
        start = format_html("{} {}", verb, tool)
    if arguments is None:
        return format_html("{} with long arguments", start)
    return format_html("{}{}", start, _details(rest, keep))


def _is_short(value: Any) -> bool:
    return not isinstance(value, dict | list) and len(as_text(value)) <= LONGEST_VALUE


def _value(value: Any, key: str, keep: Set[str]) -> SafeString:
    return format_html("<code>{}</code>", visible(value, key, keep=keep))


def _details(arguments: dict[str, Any], keep: Set[str]) -> SafeString | str:
    short = [
        key
        for key, value in arguments.items()
        if value != "" and _is_short(value) and _is_name(key)
    ]
    said = [
        format_html("{} {}", key.replace("_", " "), _value(arguments[key], key, keep))
        for key in short[:MOST_VALUES]
    ]
    if left := len(arguments) - len(said):
        said.append(format_html("{}{} detail{}", left, " more" if said else "", pluralize(left)))
    if not said:
        return ""
    *first, last = said
    listed = format_html_join(", ", "{}", zip(first))
    return format_html(" with {}{}{}", listed, " and " if first else "", last)


def _is_name(key: str) -> bool:
    """Names stand among our own words, so one that could read as a phrase is left out."""
    return key.isascii() and key.isidentifier() and len(key) <= 24 and key.count("_") <= 2
