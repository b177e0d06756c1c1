"""Judges a proposed action against its record: may it go ahead, and is a person needed?"""

from collections.abc import Sequence
from typing import Any

from ontologiq.arguments import check_comparable
from ontologiq.calls import ActionCall, Assessment
from ontologiq.effects import Webhook
from ontologiq.errors import QueryFailed, ToolError
from ontologiq.model import NUMBERS, STATE
from ontologiq.rules import Rule
from ontologiq.source import Scope, Source, read_verdicts
from ontologiq.values import as_key

Verdicts = dict[Rule, bool | None]


def assess(source: Source, call: ActionCall) -> Assessment:
    action, attributes = call.action, call.caller.attributes
    # A rule that cannot be put to this caller is left out here, and counts as undecided.
    rules = [rule for rule in action.rules if not rule.obstacle(attributes)]
    try:
        row, verdicts = _judge(source, call, rules)
    except QueryFailed:
        if not action.when or action.when not in rules or action.when.is_local:
            raise
        # It may be the approval rule that failed, on a cast or an overflow.
        row, verdicts = _judge(source, call, [rule for rule in rules if rule is not action.when])
    record = source.shape(call.view, [row])[0]
    identity = source.stored_key(row)
    spelled = source.spell(identity)

    if action.where:
        action.where.verify(attributes)
        if verdicts[action.where] is not True:
            message = f"The policy '{action.where.text}' does not hold for you on the {spelled}."
            raise ToolError("denied_policy", message)
    if action.requires:
        if action.requires not in verdicts:
            action.requires.verify(attributes)
        if verdicts[action.requires] is not True:
            state = record.get(STATE) if source.object.states else None
            message = f"The {spelled} does not satisfy '{action.requires.text}'"
            message += f" (its state is '{state}')" if state else ""
            message += _left_out(action.requires, call)
            raise ToolError("precondition_failed", f"{message}.", state=state)
    if isinstance(action.effect, Webhook):
        action.effect.check_key(identity)
    return Assessment(identity, record, call.view.redacted, _reasons(call, verdicts))


def _judge(source: Source, call: ActionCall, rules: list[Rule]) -> tuple[Sequence[Any], Verdicts]:
    scope = Scope(call.caller.attributes or {}, call.typed_params)
    in_query = tuple(rule for rule in rules if not rule.is_local)
    for rule in in_query:
        for name in rule.params & call.params.keys():
            check_comparable(name, call.params[name])
    row = source.one(call.view, call.identity, scope, in_query, call.action.params)
    if row is None:
        raise source.missing(call.identity)
    local = {rule: rule.evaluate(scope.params, scope.attributes) for rule in rules if rule.is_local}
    return row, local | read_verdicts(in_query, row)


def _left_out(rule: Rule, call: ActionCall) -> str:
    absent = sorted(rule.params - call.params.keys())
    return f"; the call gives no {' or '.join(absent)}" if absent else ""


def _reasons(call: ActionCall, verdicts: Verdicts) -> tuple[str, ...]:
    action, when = call.action, call.action.when
    reasons = []
    if when is None:
        if action.approval_required:
            reasons.append("This action always needs a person's approval.")
    elif verdicts.get(when) is None:
        cause = _left_out(when, call)
        reasons.append(f"Approval is needed when {when.text}, and that cannot be decided{cause}.")
    elif verdicts[when]:
        numbers = [
            f"{name} is {as_key(value)[:60]}"
            for name, value in call.params.items()
            if name in when.params and action.params[name].type in NUMBERS
        ]
        here = f" Here, {' and '.join(numbers)}." if numbers else ""
        reasons.append(f"Approval is needed when {when.text}.{here}")
    for name, value in call.params.items():
        param = action.params[name]
        # A negative number that got past a declared minimum is one that the author allows.
        if param.type in NUMBERS and value < 0 and param.minimum is None:
            reasons.append(
                f"The {name} is negative ({as_key(value)[:60]}), and the action does not say "
                "that it may be."
            )
    return tuple(reasons)
