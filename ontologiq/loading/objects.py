"""Reads one object file. What depends on other files is settled in `links` and `secrecy`."""

import re
from dataclasses import dataclass, replace

from ontologiq import expressions, format
from ontologiq.loading.actions import read_action
from ontologiq.loading.conditions import Vocabulary, read_grants, read_rule
from ontologiq.loading.lineage import Lineage, Reads
from ontologiq.loading.section import Section
from ontologiq.model import STATE, TYPES, Action, BusinessObject, Property, Relation, State

_PART = r'"[^"]+"|`[^`]+`|[^."`]+'
_TABLE = re.compile(rf"(?:{_PART})(?:\.(?:{_PART})){{0,2}}")
_CLASS = re.compile(r'[^\s<>"{}|\\^`]+')


@dataclass(slots=True)
class Draft:
    object: BusinessObject
    reads: dict[str, Reads]  # By field.
    cleared: set[str]  # Properties that say `sensitive: false`.


def read_object(section: Section, adapter: str) -> Draft:
    section.check_keys(format.OBJECT)
    name = section.name("object")
    table = _table(section.section("source", format.SOURCE), adapter)
    identity = _identity(section)
    properties, cleared = _properties(section, identity)
    lineage = Lineage(".".join(table), properties, section.problems)
    for prop, reads in lineage.reads.items():
        properties[prop] = replace(properties[prop], columns=reads.columns, lookups=reads.lookups)
    fields = {column: Reads() for column in identity if column not in properties} | lineage.reads

    states = _states(section)
    if states:
        if STATE in fields:
            cause = 'an object with states cannot also have a field called "state"'
            section.error("state", cause, "rename the property.")
        fields[STATE] = _state_reads(states, lineage)
    words = Vocabulary(fields, [state.name for state in states], lineage)

    actions: dict[str, Action] = {}
    for item in section.sections("actions", format.ACTION):
        action = read_action(item, name, identity, words)
        if action.name in actions:
            item.error("name", f'the action "{action.name}" is declared twice', "keep one.")
        actions[action.name] = action
    if actions and "dry_run" in identity:
        section.error("identity", '"dry_run" is reserved', "rename the column in a view.")
    if "read_policy" in section and adapter != "databricks":
        cause = '"read_policy" filters only views, and only on databricks'
        section.error("read_policy", cause, 'use "read", which filters what agents get.')

    obj = BusinessObject(
        name=name,
        description=section.text("description"),
        table_parts=table,
        identity=identity,
        properties=properties,
        states=states,
        spot=section.spot("object"),
        owl_class=_owl_class(section),
        state_columns=fields[STATE].columns if states else frozenset(),
        relations=_relations(section.section("relations")),
        actions=actions,
        grants=read_grants(section, words),
        view_filter=read_rule(section.section("read_policy", format.VIEW_FILTER), "where", words),
    )
    return Draft(obj, fields, cleared)


def _table(source: Section, adapter: str) -> tuple[str, ...]:
    if adapter and source.word("adapter") not in ("", adapter):
        cause = f"the source's adapter is not the project's, \"{adapter}\""
        source.error("adapter", cause, "remove it: a project has one warehouse.")
    table = source.word("table")
    if table and not _TABLE.fullmatch(table):
        source.error("table", f'"{table}" is not a table name', "write [[db.]schema.]table.")
    return tuple(part.strip().strip('"`') for part in re.findall(_PART, table))


def _identity(section: Section) -> tuple[str, ...]:
    identity = section.words("identity")
    if len(set(identity)) < len(identity):
        section.error("identity", "an identity column is repeated", "keep one.")
    return identity


def _owl_class(section: Section) -> str:
    section.refuse_blank("class")
    name = section.word("class").removeprefix("<").removesuffix(">")
    if name and not _CLASS.fullmatch(name):
        section.error("class", f'"{name}" is not a class', "write an IRI or a prefixed name.")
    return name


def _properties(owner: Section, identity: tuple[str, ...]) -> tuple[dict[str, Property], set[str]]:
    properties: dict[str, Property] = {}
    cleared = set()
    for section in owner.sections("properties", format.PROPERTY):
        name, column = section.name("name"), section.word("column")
        section.refuse_blank("sensitive")
        if name in properties:
            section.error("name", f'the property "{name}" is declared twice', "keep one.")
        if ("column" in section) == ("sql" in section):
            fix = f"for a source column of the same name, write `column: {name}`."
            section.error(None, 'a property needs exactly one of "column" and "sql"', fix)
        elif name in identity and column.lower() != name:
            cause = f'"{name}" is an identity column, so this property must be that column'
            section.error("name", cause, f"write `column: {name}`, or rename the property.")
        sensitive = section.flag("sensitive")
        if "sensitive" in section and not sensitive:
            cleared.add(name)
        grants = read_grants(section, Vocabulary())
        for grant in grants:
            if grant.where and not grant.where.is_local:
                fix = "use comparisons, in, and, or and not on actor.*."
                section.error("read", "this rule cannot be worked out without the warehouse", fix)
        properties[name] = Property(
            name=name,
            type=section.choice("type", TYPES),
            expression=section.expression("sql") or expressions.of_column(column or name),
            column=column or None,
            description=section.text("description"),
            owl_class=_owl_class(section),
            spot=section.spot("name"),
            sensitive=sensitive,
            guards=(grants,) if grants else (),
        )
    return properties, cleared


def _states(owner: Section) -> tuple[State, ...]:
    section = owner.section("state")
    names = list(section.values)
    section.refuse_blank(*names)
    states = []
    for name in names:
        if name == "else":
            if name != names[-1]:
                section.error(name, '"else" must come last', "move it below the conditions.")
            states.append(State(section.name(name), None, section.spot(name)))
        else:
            section.check_name(name, name)
            states.append(State(name, section.expression(name), section.spot(name)))
    if owner.values.get("state") == {} or names == ["else"]:
        owner.error("state", '"state" has no condition', "add `name: condition`, or remove it.")
    elif names and "else" not in names:
        cause = "a row that meets no condition has no state"
        owner.warn("state", cause, "end with `else: some_name`.")
    return tuple(states)


def _state_reads(states: tuple[State, ...], lineage: Lineage) -> Reads:
    each = [lineage.trace(state.condition, state.spot) for state in states if state.condition]
    parts = sum(reads.parts for reads in each)
    if not lineage.fits(parts, 1, states[0].spot):
        return Reads()
    return Reads(
        properties=frozenset().union(*(reads.properties for reads in each)),
        columns=frozenset().union(*(reads.columns for reads in each)),
        parts=parts,
        depth=max((reads.depth for reads in each), default=1),
    )


def _relations(section: Section) -> dict[str, Relation]:
    relations = {}
    section.refuse_blank(*section.values)
    for name in section.values:
        section.check_name(name, name)
        item = section.section(name, format.RELATION)
        if isinstance(item.values.get("join"), dict):
            join = item.section("join", format.JOIN)
            left, right = join.word("left"), join.word("right")
        else:
            left = right = item.word("join")
        kind = item.choice("type", format.RELATION["properties"]["type"]["enum"])
        relations[name] = Relation(
            name,
            kind,
            item.word("target"),
            left,
            right,
            item.text("description"),
            section.spot(name),
        )
    return relations
