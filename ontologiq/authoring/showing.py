"""One record as lines of text, with the actions that its state allows."""

import json
from collections.abc import Iterator, Sequence

from ontologiq.arguments import identity_of
from ontologiq.errors import ToolError, invalid, quote, suggestion
from ontologiq.model import BusinessObject
from ontologiq.runtime import Ontology
from ontologiq.source import Scope, Source, read_verdicts
from ontologiq.tools import approval_sentence


def show_record(ontology: Ontology, name: str, keys: Sequence[str]) -> Iterator[str]:
    objects = ontology.project.objects
    if not (obj := objects.get(name)):
        raise ToolError(
            "not_found", f"There is no object {quote(name)}.{suggestion(name, objects)}"
        )
    identity = _identity(obj, keys)
    view = ontology.access[name].view(None)
    requirements = filter(None, (action.requires for action in obj.actions.values()))
    rules = tuple(rule for rule in requirements if not rule.params and not rule.uses_actor)
    source = Source(obj, ontology.warehouse)
    if not (row := source.one(view, identity, Scope(), rules)):
        raise source.missing(identity)

    record = source.shape(view, [row])[0]
    width = max(map(len, obj.fields))
    for field in obj.fields:
        shown = json.dumps(record[field], ensure_ascii=False) if field in record else "(sensitive)"
        yield f"{field:<{width}}  {shown}"
    found = read_verdicts(rules, row)
    for action in obj.actions.values():
        status = "available"
        if action.requires and not found.get(action.requires):
            settled = action.requires in found
            status = f"{'not available; it requires' if settled else 'if'} {action.requires.text}"
        yield f"\n{action.name}: {status}"
        yield f"  Roles: {', '.join(action.roles)}. {approval_sentence(action)}"


def _identity(obj: BusinessObject, keys: Sequence[str]) -> dict[str, str]:
    named = {column: value for column, _, value in (key.partition("=") for key in keys)}
    if len(keys) == len(obj.identity) == 1 and not keys[0].startswith(f"{obj.identity[0]}="):
        named = {obj.identity[0]: keys[0]}
    if named.keys() != set(obj.identity):
        raise invalid(f"Give {' '.join(f'--key {column}=VALUE' for column in obj.identity)}.")
    return identity_of(obj, named)
