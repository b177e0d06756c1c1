"""Reads the actions of an object."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from ontologiq import effects, format
from ontologiq.arguments import check_type
from ontologiq.effects import Handler, Webhook
from ontologiq.errors import ToolError
from ontologiq.loading.conditions import Vocabulary, read_rule
from ontologiq.loading.section import Section, as_number, as_text, choose
from ontologiq.model import NUMBERS, TYPES, Action, Limit, Param
from ontologiq.rules import PARAMS

# An agent must not seem to say who it is, or who approved, through an argument.
RESERVED_PARAMS = frozenset(
    {"role", "actor", "user", "approver", "approved_by", "on_behalf_of"}
    | {"proposal_id", "idempotency_key", "dry_run"}
)
MAX_APPROVERS = 20

_HANDLER = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*")
_SECRET_HEADER = re.compile(r"authorization|cookie|token|secret|password|api-?key", re.I)


def read_action(section: Section, obj: str, identity: Sequence[str], words: Vocabulary) -> Action:
    name = section.name("name")
    params = _params(section, identity)
    words = replace(words, params=params)
    section.refuse_blank("approval", "limits")
    if not section.flag("audit", True):
        section.error("audit", "auditing cannot be turned off", 'remove "audit".')

    policy = section.section("policy", format.POLICY)
    where = read_rule(policy, "where", words)
    if where and not where.uses_actor:
        policy.warn("where", "policy.where never uses actor.*", 'move it to "requires".')

    approval, required = _approval(section)
    when = read_rule(approval, "when", words, prefer=PARAMS)
    if not required and not when:
        cause = f'the action "{name}" needs no approval'
        section.warn("approval", cause, "write `approval: required` unless that is meant.")
    for param in params.values():
        if when and param.name in when.params and param.type in NUMBERS and param.minimum is None:
            cause = f'"{param.name}" has no minimum, so a negative one always waits for a person'
            approval.warn("when", cause, "give the param a minimum.")

    return Action(
        object=obj,
        name=name,
        description=section.text("description"),
        params=params,
        roles=policy.words("roles"),
        where=where,
        requires=read_rule(section, "requires", words),
        approval_required=required,
        when=when,
        queue=approval.word("queue"),
        approvers=_approvers(approval),
        expires_in=approval.duration("expires_in"),
        limits=tuple(_limit(item, params) for item in section.sections("limits", format.LIMIT)),
        dry_run=section.flag("dry_run", True),
        effect=_effect(section.section("effect"), identity),
        spot=section.spot("name"),
        effect_spot=section.spot("effect"),
    )


def _approval(action: Section) -> tuple[Section, bool]:
    if not isinstance(action.values.get("approval"), dict):
        required = action.choice("approval", ("none", "required")) == "required"
        return Section(action.file, {}, action.problems), required
    approval = action.section("approval", format.APPROVAL)
    approval.refuse_blank("queue", "approvers", "expires_in")
    required = approval.flag("required")
    if "when" in approval and not required:
        approval.error("when", '"when" needs `required: true`', "add `required: true`.")
    elif approval.values and "required" not in approval:
        approval.error(None, '"required" is missing', "add `required: true`, or false.")
    return approval, required


def _approvers(approval: Section) -> int:
    number = approval.number("approvers")
    if number is None:
        return 1
    if number not in range(1, MAX_APPROVERS + 1):
        cause = f'"approvers" must be a whole number from 1 to {MAX_APPROVERS}'
        approval.error("approvers", cause, "say how many people must approve.")
        return 1
    return int(number)


def _params(action: Section, identity: Sequence[str]) -> dict[str, Param]:
    params: dict[str, Param] = {}
    for section in action.sections("params", format.PARAM):
        name = section.name("name")
        if name in params:
            section.error("name", f'the param "{name}" is declared twice', "keep one.")
        elif name in identity:
            section.error("name", f'"{name}" is an identity column', "rename the param.")
        elif name in RESERVED_PARAMS:
            section.error("name", f'"{name}" is reserved', "rename the param.")
        params[name] = _param(section, name)
    return params


def _param(section: Section, name: str) -> Param:
    kind = section.choice("type", TYPES)
    section.refuse_blank("minimum", "maximum", "enum", "pattern")
    applies = {"minimum": NUMBERS, "maximum": NUMBERS, "pattern": ("string",), "enum": TYPES[:-1]}
    for key, kinds in applies.items():
        if key in section and kind and kind not in kinds:
            section.error(key, f'"{key}" does not apply to a {kind} param', "remove it.")
    minimum, maximum = section.number("minimum"), section.number("maximum")
    if minimum is not None and maximum is not None and minimum > maximum:
        section.error("minimum", "the minimum is above the maximum", "swap them.")
    return Param(
        name,
        kind,
        section.flag("required"),
        section.text("description"),
        minimum,
        maximum,
        _enum(section, kind) if kind else (),
        _pattern(section),
    )


def _enum(section: Section, kind: str) -> tuple[Any, ...]:
    if section.values.get("enum") == []:
        section.error("enum", '"enum" is empty', "list the allowed values.")
    options = []
    for item, spot in section.items("enum"):
        option = (
            as_number(item) if kind in NUMBERS else as_text(item) if kind != "boolean" else item
        )
        try:
            check_type("each value", kind, option)
            options.append(option)
        except ToolError as error:
            section.problems.append(spot.problem(f"in enum, {error}".rstrip("."), "correct it."))
    return tuple(options)


def _pattern(section: Section) -> re.Pattern[str] | None:
    try:
        # ASCII, so that \d means what it does in JSON Schema.
        return re.compile(section.word("pattern"), re.ASCII) if "pattern" in section else None
    except (re.error, ValueError, OverflowError, RecursionError) as error:
        fix = "write a regular expression, in single quotes."
        section.error("pattern", f"the pattern is not valid: {error}", fix)
        return None


def _limit(section: Section, params: Mapping[str, Param]) -> Limit:
    section.refuse_blank("sum", "per", "period", "exceeded")
    scopes = format.SCOPE["enum"]
    listed = isinstance(section.values.get("per"), list)
    per = {*section.words("per")} if listed else {section.word("per")} - {""}
    for scope in sorted(per - {*scopes}):
        section.error("per", f'a limit cannot be per "{scope}"', choose(scope, scopes))
    param = section.word("sum") or None
    numeric = [name for name in params if params[name].type in NUMBERS]
    if param and param not in numeric:
        section.error("sum", f'"{param}" is not a numeric param', choose(param, numeric))
    maximum = section.number("maximum") or Decimal(0)
    if maximum < 0 or (not param and maximum != maximum.to_integral_value()):
        cause = "the maximum must not be negative, and must be whole for a count"
        section.error("maximum", cause, 'to add up a param, name it in "sum".')
    exceeded = section.choice("exceeded", ("ask", "deny"), "ask")
    return Limit(frozenset(per), section.duration("period"), param, maximum, exceeded)


def _effect(section: Section, identity: Sequence[str]) -> Webhook | Handler:
    kind = section.choice("type", ("webhook", "handler"))
    if kind == "webhook":
        return _webhook(section.check_keys(format.WEBHOOK), identity)
    if kind == "handler":
        module = section.check_keys(format.HANDLER).word("module")
        if module and not _HANDLER.fullmatch(module):
            section.error(
                "module", f'"{module}" is not a handler', "write package.module:function."
            )
        cause = "a handler is Python that runs in the worker, with the worker's rights"
        section.warn("module", cause, "review it as you would the server, or use a webhook.")
        return Handler(module)
    if section.spot().line and "type" not in section:
        section.error(None, '"type" is missing', "add `type: webhook` or `type: handler`.")
    return Handler("")


def _webhook(section: Section, identity: Sequence[str]) -> Webhook:
    url = section.template("url") if section.word("url") else ""
    for key in effects.KEY.findall(effects.VARIABLE.sub("", url)):
        if key not in identity:
            cause = f"{{{key}}} in the URL is not an identity column"
            section.error("url", cause, choose(key, identity))
    if url and not effects.VARIABLE.search(url):
        try:
            Webhook(url).resolve(dict.fromkeys(effects.KEY.findall(url), "1"), {})
        except ToolError as error:
            section.warn("url", f"this effect will never be sent. {error}".rstrip("."))
    given = section.section("headers")
    headers = {name: given.template(name) for name in given.values}
    seen = set()
    for name, value in headers.items():
        if not effects.HEADER_NAME.fullmatch(name) or effects.RESERVED_HEADER.fullmatch(name):
            given.error(name, f'the header "{name}" cannot be set', "remove it.")
        elif name.lower() in seen:
            given.error(name, f'the header "{name}" is repeated', "keep one.")
        elif not value or not effects.HEADER_VALUE.fullmatch(value):
            given.error(name, f'the header "{name}" must be one line of ASCII', "correct it.")
        elif _SECRET_HEADER.search(name) and not effects.VARIABLE.search(value):
            cause = f'the header "{name}" holds a secret, which reviewers would see'
            given.error(name, cause, "take it from {{ env.NAME }}.")
        seen.add(name.lower())
    return Webhook(url, headers, section.flag("idempotent"))
