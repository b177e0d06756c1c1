"""Conditions over a record, an action's params and the actor, with every word resolved."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from sqlglot import exp

from ontologiq.errors import ToolError
from ontologiq.expressions import bottom_up
from secondkey_common.conditions import Condition

RECORD, PARAMS, ACTOR = "record", "params", "actor"
IN_SOURCE = "in_source"  # Marks a column whose table only happens to be named like a scope.
MAX_MEMBERS = 1000
UNVERIFIED = "this agent has no registered attributes"

Lengths = tuple[tuple[str, int], ...]  # The size of each attribute that is tested for members.

_MEMBERS = "members"


@dataclass(frozen=True, eq=False)
class Rule:
    """In `tree`, each word is a column whose table is its scope: `params.amount`."""

    text: str
    tree: exp.Expr
    fields: frozenset[str]
    params: frozenset[str]
    claims: frozenset[str]  # Attributes that are used as one value.
    claim_lists: frozenset[str]  # Attributes that stand after `in`.
    in_warehouse: bool  # It reads the record, or needs the warehouse's sense of time.

    @property
    def canonical(self) -> str:
        return self.tree.sql(comments=False)

    @property
    def uses_actor(self) -> bool:
        return bool(self.claims or self.claim_lists)

    @cached_property
    def is_local(self) -> bool:
        """Whether `evaluate` can decide it, which is exact whatever the warehouse."""
        try:
            return not self.in_warehouse and bool(_condition(self, self.lengths({})))
        except ValueError:
            return False

    def lengths(self, attributes: Mapping[str, Any]) -> Lengths:
        return tuple((name, len(as_list(attributes.get(name)))) for name in self.claim_lists)

    def obstacle(self, attributes: Mapping[str, Any] | None) -> str:
        """Why the rule cannot be put to an actor with these attributes, if it cannot."""
        if not attributes:
            return UNVERIFIED if self.uses_actor else ""
        for name in (*self.claims, *self.claim_lists):
            value = attributes.get(name)
            items = as_list(value) if name not in self.claims else [value]
            if len(items) > MAX_MEMBERS:
                return f"actor.{name} has more than {MAX_MEMBERS:,} values"
            if any(isinstance(item, list | tuple | Mapping) for item in items):
                return f"actor.{name} is not a single value"
        return ""

    def verify(self, attributes: Mapping[str, Any] | None) -> None:
        if obstacle := self.obstacle(attributes) if attributes else UNVERIFIED:
            message = f"The rule '{self.text}' cannot be checked: {obstacle}."
            raise ToolError("policy_unverifiable", message)

    def evaluate(self, params: Mapping[str, Any], attributes: Mapping[str, Any]) -> bool | None:
        members = {
            f"{name} {index}": item
            for name in self.claim_lists
            for index, item in enumerate(as_list(attributes.get(name)))
        }
        condition = _condition(self, self.lengths(attributes))
        return condition.evaluate({PARAMS: params, ACTOR: attributes, _MEMBERS: members})


@lru_cache(maxsize=1024)
def _condition(rule: Rule, lengths: Lengths) -> Condition:
    return Condition(
        list_members(
            rule.tree.copy(), lengths, lambda _, name, n: reference(_MEMBERS, f"{name} {n}")
        )
    )


def list_members(
    tree: exp.Expr, lengths: Lengths, member: Callable[[exp.In, str, int], exp.Expr]
) -> exp.Expr:
    """Write each `x in actor.list` out as `x in (a, b, c)`, in place."""

    def change(node: exp.Expr) -> exp.Expr:
        if not (isinstance(node, exp.In) and (listed := membership(node))):
            return node
        items = [member(node, listed.name, n) for n in range(dict(lengths)[listed.name])]
        return exp.In(this=node.this, expressions=items) if items else exp.false()

    return bottom_up(tree, change)


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def reference(scope: str, name: str) -> exp.Column:
    return exp.Column(this=exp.to_identifier(name), table=exp.to_identifier(scope))


def membership(node: exp.Expr | None) -> exp.Column | None:
    """The attribute in `x in actor.list` or `x in (actor.list)`, if `node` is such a test."""
    if not isinstance(node, exp.In):
        return None
    items = [node.args["field"]] if node.args.get("field") else node.expressions
    if len(items) == 1 and isinstance(items[0], exp.Column) and items[0].table.lower() == ACTOR:
        return None if IN_SOURCE in items[0].meta else items[0]
    return None
