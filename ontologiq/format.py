"""The keys of the project format, as JSON Schema. The loader and editors both go by these."""

from typing import Any

from ontologiq.model import TYPES

Schema = dict[str, Any]

NAME = r"[a-z][a-z0-9_]*"
DURATION = r"([1-9][0-9]{0,7}) ?([smhdw])"


def _mapping(about: str, keys: dict[str, Schema], *required: str) -> Schema:
    return {
        "type": "object",
        "description": about,
        "properties": keys,
        "required": list(required),
        "additionalProperties": False,
    }


def _of(kind: str | list[str], about: str, **more: Any) -> Schema:
    return {"type": kind, "description": about, **more}


def _name(about: str) -> Schema:
    return _of("string", about, pattern=f"^{NAME}$")


def _duration(about: str) -> Schema:
    return _of("string", f"{about} Such as 30m, 12h, 7d.", pattern=f"^{DURATION}$")


def _list(about: str, items: Schema) -> Schema:
    return _of(["array", "null"], about, items=items)


def _condition(about: str) -> Schema:
    return _of(["string", "boolean"], about)


def _one_or_many(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}


_TEXT = {"type": "string"}
_DESCRIPTION = _of(["string", "null"], "For people and agents to read.")
_CLASS = _of("string", "An OWL class, as an IRI or a prefixed name, for class policies.")
_ROLES = _of("array", "Any one of these roles is enough.", items=_TEXT, minItems=1)
_TYPE = {"enum": list(TYPES)}

VIEWS = _mapping(
    "The views that `run` creates.",
    {
        "schema": _of("string", "A schema of their own."),
        "sensitive": _of("boolean", "Include sensitive and restricted properties."),
    },
)
PROJECT = _mapping(
    "ontologiq.yml",
    {
        "name": _name("The project's name."),
        "format": {"const": 0},
        "adapter": _of(
            "string", "The warehouse.", examples=["duckdb", "sqlite", "postgres", "mysql"]
        ),
        "connection": _of(
            ["object", "null"],
            "Settings for the adapter. Values may hold {{ env.NAME }}.",
            additionalProperties={"type": ["string", "number", "boolean"]},
        ),
        "seeds": _list("SQL files that `seed` runs, in order.", _TEXT),
        "timezone": _of("string", "The zone of now() and of timestamps that have none."),
        "timeout": _duration("How long one query may take."),
        "prefixes": _of("object", "Prefixes for `class`.", additionalProperties=_TEXT),
        "views": VIEWS,
    },
    "name",
    "adapter",
)

GRANT = _mapping("Who may read.", {"roles": _ROLES, "where": _condition("What else must be true.")})
PROPERTY = _mapping(
    "A value of the object: a source column, or an expression.",
    {
        "name": _name("The name that agents see."),
        "type": _TYPE,
        "column": _of("string", "A source column."),
        "sql": _of(["string", "number", "boolean"], "An expression over columns and properties."),
        "description": _DESCRIPTION,
        "sensitive": _of("boolean", "Never returned. Inherited from its sources unless given."),
        "read": _one_or_many(GRANT),
        "class": _CLASS,
    },
    "name",
    "type",
)
JOIN = _mapping(
    "Source columns.",
    {"left": _of("string", "This object's column."), "right": _of("string", "The target's.")},
    "left",
    "right",
)
RELATION = _mapping(
    "A way to other records.",
    {
        "type": {"enum": ["has_many", "has_one", "belongs_to"]},
        "target": _name("An object."),
        "join": {"anyOf": [_of("string", "A source column that both sides have."), JOIN]},
        "description": _DESCRIPTION,
    },
    "type",
    "target",
)
PARAM = _mapping(
    "An input of the action.",
    {
        "name": _name("The argument's name."),
        "type": _TYPE,
        "required": {"type": "boolean"},
        "description": _DESCRIPTION,
        "minimum": _of("number", "The least value, included."),
        "maximum": _of("number", "The greatest value, included."),
        "enum": _of("array", "The only values allowed.", minItems=1),
        "pattern": _of("string", "A regular expression that the whole text must match."),
    },
    "name",
    "type",
)
POLICY = _mapping(
    "Who may propose.",
    {"roles": _ROLES, "where": _condition("A condition on the record, params and actor.*.")},
    "roles",
)
APPROVAL = _mapping(
    "When a person is needed, and who.",
    {
        "required": {"type": "boolean"},
        "when": _condition("A person is needed unless this is false."),
        "queue": _of("string", "The queue whose reviewers decide."),
        "approvers": _of("integer", "How many people must approve.", minimum=1),
        "expires_in": _duration("How long a proposal stays open."),
    },
)
SCOPE = {"enum": ["record", "agent"]}
LIMIT = _mapping(
    "A running limit, over open and executed proposals.",
    {
        "maximum": _of("number", "The most proposals, or the greatest sum.", minimum=0),
        "sum": _name("The param to add up. Without it, proposals are counted."),
        "per": _one_or_many(SCOPE),
        "period": _duration("A rolling period. Without it, all time."),
        "exceeded": {"enum": ["ask", "deny"]},
    },
    "maximum",
)
WEBHOOK = _mapping(
    "A signed POST.",
    {
        "type": {"const": "webhook"},
        "url": _of("string", "May hold {{ env.NAME }} and {identity_column}."),
        "headers": _of("object", "Values may hold {{ env.NAME }}.", additionalProperties=_TEXT),
        "idempotent": _of("boolean", "The receiver honours Idempotency-Key: resending is safe."),
    },
    "type",
    "url",
)
HANDLER = _mapping(
    "A Python function that the worker calls.",
    {"type": {"const": "handler"}, "module": _of("string", "package.module:function")},
    "type",
    "module",
)
ACTION = _mapping(
    "Something that an agent may propose.",
    {
        "name": _name("The action's name."),
        "description": _DESCRIPTION,
        "requires": _condition("Checked on proposing, and again before the effect."),
        "params": _list("Its inputs.", PARAM),
        "policy": POLICY,
        "approval": {"anyOf": [{"enum": ["none", "required"]}, APPROVAL]},
        "limits": _list("Running limits.", LIMIT),
        "audit": {"const": True},
        "dry_run": _of("boolean", "Whether agents may ask what would happen."),
        "effect": {"anyOf": [WEBHOOK, HANDLER]},
    },
    "name",
    "policy",
    "effect",
)
SOURCE = _mapping(
    "Where the rows are.",
    {"table": _of("string", "A table or view: [[db.]schema.]table."), "adapter": _TEXT},
    "table",
)
VIEW_FILTER = _mapping(
    "A row filter for the published view, on Databricks.", {"where": _TEXT}, "where"
)
OBJECT = _mapping(
    "A file in objects/",
    {
        "object": _name("The object's name."),
        "description": _DESCRIPTION,
        "class": _CLASS,
        "source": SOURCE,
        "identity": _of("array", "The source columns of its key.", items=_TEXT, minItems=1),
        "properties": _list("What agents can read.", PROPERTY),
        "state": _of(
            ["object", "null"],
            "name: condition, in order; the first that is true wins. `else` names the fallback.",
            additionalProperties={"type": ["string", "boolean"]},
        ),
        "relations": _of(["object", "null"], "By name.", additionalProperties=RELATION),
        "actions": _list("What agents can propose.", ACTION),
        "read": _one_or_many(GRANT),
        "read_policy": VIEW_FILTER,
    },
    "object",
    "source",
    "identity",
)


def document(schema: Schema) -> Schema:
    return {"$schema": "http://json-schema.org/draft-07/schema#", **schema}
