"""Reads a rule, and settles whether each of its words is a field, a param or an attribute."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from sqlglot import exp

from ontologiq import format
from ontologiq.expressions import in_subquery
from ontologiq.kinds import TEMPORAL
from ontologiq.loading.lineage import Lineage, Reads
from ontologiq.loading.section import Section, choose
from ontologiq.model import STATE, Grant, Param
from ontologiq.rules import ACTOR, PARAMS, RECORD, Rule, membership, reference


@dataclass(frozen=True, slots=True)
class Vocabulary:
    """The words that a rule may use. With no `lineage`, it may use `actor.*` only."""

    fields: Mapping[str, Reads] = field(default_factory=dict)
    states: Collection[str] = ()
    lineage: Lineage | None = None
    params: Mapping[str, Param] = field(default_factory=dict)


def read_rule(section: Section, key: str, words: Vocabulary, prefer: str = RECORD) -> Rule | None:
    """`prefer` is the scope of a bare word that is both a field and a param."""
    if not (expression := section.expression(key)):
        return None
    found: dict[str, set[str]] = {RECORD: set(), PARAMS: set(), ACTOR: set(), "lists": set()}
    inlined = []

    def resolve(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        if not (scope := _scope(section, key, node, words, prefer)):
            return node
        name = _spelling(node, scope, words)
        found["lists" if membership(node.parent) is node else scope].add(name)
        if scope == RECORD:
            inlined.append(words.fields[name])
        return reference(scope, name)

    tree = expression.tree.transform(resolve)
    if any(not in_subquery(node) for node in tree.find_all(exp.Window)):
        section.error(key, "a rule cannot hold a window function", "make it a property.")
    if words.lineage:
        parts = expression.parts + sum(reads.parts for reads in inlined)
        depth = expression.depth + max((reads.depth for reads in inlined), default=0)
        words.lineage.fits(parts, depth, section.spot(key))
    if words.states and STATE in found[RECORD]:
        _check_states(section, key, tree, words.states)
    fields, params, claims, lists = map(frozenset, found.values())
    timely = any(words.params[name].type in TEMPORAL for name in params)
    return Rule(expression.text, tree, fields, params, claims, lists, bool(fields) or timely)


def read_grants(owner: Section, words: Vocabulary) -> tuple[Grant, ...]:
    owner.refuse_blank("read")
    if owner.values.get("read") in ([], {}):
        owner.error("read", '"read" is empty', 'give it "roles" or "where".')
    if isinstance(owner.values.get("read"), list):
        sections = list(owner.sections("read", format.GRANT))
    else:
        sections = [owner.section("read", format.GRANT)] if "read" in owner else []
    for section in sections:
        section.refuse_blank("roles", "where")
    return tuple(Grant(s.words("roles"), read_rule(s, "where", words)) for s in sections)


def _spelling(column: exp.Column, scope: str, words: Vocabulary) -> str:
    known = {RECORD: words.fields, PARAMS: words.params}.get(scope, [column.name])
    return column.name if column.name in known else column.name.lower()


def _scope(section: Section, key: str, column: exp.Column, words: Vocabulary, prefer: str) -> str:
    prefix = ".".join(part.name for part in column.parts[:-1]).lower()
    if prefix == ACTOR and not column.is_star:
        return ACTOR
    known = {RECORD: words.fields, PARAMS: words.params}
    scopes = [
        scope
        for scope, names in known.items()
        if prefix in ("", scope) and _spelling(column, scope, words) in names
    ]
    name = column.name
    if in_subquery(column) and prefix not in known and words.lineage:
        prop = words.lineage.properties.get(name)
        is_column = prop.column == name if prop else name != STATE
        if not scopes or (scopes == [RECORD] and is_column):
            return ""  # SQL's own scoping says which table is meant.
    if len(scopes) == 2:
        cause = f'"{name}" is both a param and a field; here it is read as {prefer}.{name}'
        section.warn(key, cause, f"write params.{name} or record.{name}.")
        return prefer
    if scopes:
        return scopes[0]
    if not words.lineage:
        cause, fix = f'"{name}" cannot decide who reads a property', "use actor.* only."
    elif prefix and prefix not in known:
        cause, fix = f'unknown prefix "{prefix}."', "use actor., params. or record."
    else:
        cause = f'"{key}" uses "{name}", which is not a property, identity column, state or param'
        fix = choose(name, [*words.fields, *words.params])
        if column.this.args.get("quoted"):
            fix = f"if it is text, write '{name}' in single quotes."
    section.error(key, cause, fix)
    return ""


def _check_states(section: Section, key: str, tree: exp.Expr, states: Collection[str]) -> None:
    state = reference(RECORD, STATE)
    for test in tree.find_all(exp.EQ, exp.NEQ, exp.In):
        operands = [operand.unnest() for operand in test.iter_expressions()]
        if state in operands:
            for operand in operands:
                if operand.is_string and operand.name not in states:
                    cause = f"'{operand.name}' is not a state of this object"
                    section.error(key, cause, choose(operand.name, list(states)))
