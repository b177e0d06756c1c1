"""The text of everything that an action depends on, for pinning proposals and showing changes."""

from collections.abc import Iterator, Mapping

from ontologiq.effects import Webhook
from ontologiq.loading.lineage import Reads
from ontologiq.model import STATE, Action, BusinessObject, Param, spell_duration


def define(obj: BusinessObject, action: Action, reads: Mapping[str, Reads]) -> str:
    lines = [f"action: {obj.name}.{action.name}", *_record(obj, action, reads), *_terms(action)]
    return "\n".join(lines) + "\n"


def describe_param(param: Param) -> str:
    terms = [param.type, "required" if param.required else "optional"]
    for label, bound in (("minimum", param.minimum), ("maximum", param.maximum)):
        if bound is not None:
            terms.append(f"{label} {bound:f}")
    if param.enum:
        options = sorted(repr(item) if isinstance(item, str) else str(item) for item in param.enum)
        terms.append(f"one of {' | '.join(options)}")
    if param.pattern:
        terms.append(f"pattern {param.pattern.pattern}")
    return ", ".join(terms)


def _record(obj: BusinessObject, action: Action, reads: Mapping[str, Reads]) -> Iterator[str]:
    yield f"table: {obj.table}"
    yield f"identity: {', '.join(obj.identity)}"
    rules = [*action.rules, *(grant.where for grant in obj.grants if grant.where)]
    waiting = [name for rule in rules for name in rule.fields]
    used = set()
    while waiting:
        if (name := waiting.pop()) not in used:
            used.add(name)
            waiting += reads[name].properties
    for name in sorted(used & obj.properties.keys()):
        prop = obj.properties[name]
        yield f"property {name} ({prop.type}): {prop.expression.canonical}"
    if STATE in used:
        for state in obj.states:
            test = state.condition.canonical if state.condition else "otherwise"
            yield f"state {state.name}: {test}"
    yield from sorted(f"readable by: {grant}" for grant in obj.grants)


def _terms(action: Action) -> Iterator[str]:
    yield from sorted(f"param {name}: {describe_param(p)}" for name, p in action.params.items())
    yield f"roles: {', '.join(sorted(set(action.roles)))}"
    if action.where:
        yield f"only where: {action.where.canonical}"
    if action.requires:
        yield f"requires: {action.requires.canonical}"
    when = f" when {action.when.canonical}" if action.when else ""
    yield f"approval: {'required' if action.approval_required else 'none'}{when}"
    yield f"approvers: {action.approvers}"
    if action.queue:
        yield f"queue: {action.queue}"
    if action.expires_in:
        yield f"expires in: {spell_duration(action.expires_in)}"
    yield from sorted(f"limit: {limit}, then {limit.exceeded}" for limit in action.limits)
    effect = action.effect
    if isinstance(effect, Webhook):
        yield f"effect: POST {effect.url}{' (idempotent)' if effect.idempotent else ''}"
        yield from sorted(f"header {name}: {value}" for name, value in effect.headers.items())
    else:
        yield f"effect: handler {effect.module}"
