"""What one caller may read of one object."""

from typing import NamedTuple

from ontologiq.model import BusinessObject, Caller, Grant, Property, Relation
from ontologiq.rules import Rule


class View(NamedTuple):
    """Callers with the same view share their SQL."""

    fields: tuple[str, ...]
    redacted: tuple[str, ...]
    row_rules: tuple[Rule, ...]  # A row must meet one of them, if there are any.


class Access:
    def __init__(self, obj: BusinessObject) -> None:
        self.object = obj
        self._guarded = [p for p in obj.properties.values() if p.guards and not p.sensitive]
        self._sensitive = {name for name, prop in obj.properties.items() if prop.sensitive}
        self._full = self._view(self._sensitive, ())

    def may_read(self, caller: Caller) -> bool:
        return not self.object.grants or any(grant.covers(caller) for grant in self.object.grants)

    def may_traverse(self, relation: Relation, target: "Access", caller: Caller) -> bool:
        """Following a join shows the value of its columns, so those must be readable too."""
        joinable = all(not prop.sensitive and _is_shown(prop, caller) for prop in relation.reveals)
        return joinable and self.may_read(caller) and target.may_read(caller)

    def view(self, caller: Caller | None) -> View:
        """With no caller, the console's: everything that is not sensitive."""
        obj = self.object
        if caller is None or not (obj.grants or self._guarded):
            return self._full
        if not self.may_read(caller):
            # A role may be given an action on an object that it cannot read.
            return View(obj.identity, tuple(p for p in obj.properties if p not in obj.identity), ())
        wheres = [grant.where for grant in obj.grants if grant.covers(caller)]
        rules = () if None in wheres else tuple(filter(None, wheres))
        # Any one rule is enough, so one that cannot be put to this caller spoils no other.
        rules = tuple(rule for rule in rules if not rule.obstacle(caller.attributes)) or rules
        return self._view(self._sensitive | self._hidden(caller), rules)

    def _view(self, hidden: set[str], rules: tuple[Rule, ...]) -> View:
        fields = self.object.fields
        return View(
            tuple(name for name in fields if name not in hidden),
            tuple(name for name in fields if name in hidden),
            rules,
        )

    def _hidden(self, caller: Caller) -> set[str]:
        return {prop.name for prop in self._guarded if not _is_shown(prop, caller)}


def _is_shown(prop: Property, caller: Caller) -> bool:
    return all(any(_shows(grant, caller) for grant in grants) for grants in prop.guards)


def _shows(grant: Grant, caller: Caller) -> bool:
    if not grant.covers(caller):
        return False
    if grant.where is None:
        return True
    if grant.where.obstacle(caller.attributes):
        return False
    return grant.where.evaluate({}, caller.attributes or {}) is True
