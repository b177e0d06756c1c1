"""What each process's PostgreSQL role may do. A table that is not named here is the console's."""

from collections.abc import Iterable, Mapping

from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import Model
from psycopg import sql

from governance.audit import log
from governance.errors import Refusal
from governance.models import (
    Agent,
    Attempt,
    AuditEvent,
    Call,
    IdempotentCall,
    Proposal,
    Route,
    notices,
    operations,
    replays,
    upstreams,
)

Grants = dict[type[Model], str]

ANY_WRITE = "INSERT, UPDATE, DELETE"


def _all_but(column: str, model: type[Model]) -> str:
    return ", ".join(f'"{f.column}"' for f in model._meta.fields if f.column != column)


# Whoever could choose an audit row's id could put it behind the seals, or stop them.
_AUDIT: Grants = {AuditEvent: f"INSERT ({_all_but('id', AuditEvent)})"}
_MOVE = "status, detail, result, finished_at, due_at, lease, lease_until, record_lock"

GATEWAY_WRITES: Grants = {
    Call: "INSERT, UPDATE (reported)",
    IdempotentCall: ANY_WRITE,
    Proposal: f"INSERT, UPDATE ({_MOVE})",
    Route: "INSERT",
    # Only agents that an OIDC issuer vouches for, which have no token: see `_AGENT_POLICIES`.
    Agent: "INSERT, UPDATE (roles, attributes, claims_at)",
    **_AUDIT,
}
_ONLY_THE_WORKERS: Grants = {
    Attempt: "INSERT, UPDATE (finished_at, outcome, detail)",
    operations.Seal: "INSERT",
    operations.Heartbeat: ANY_WRITE,
}
_NEEDED_FOR_RIGHTS = {
    *("auth_group", "auth_permission", "django_content_type"),
    *("auth_user_groups", "auth_user_user_permissions", "auth_group_permissions"),
}

_AGENT_POLICIES = """
    ALTER TABLE governance_agent ENABLE ROW LEVEL SECURITY;
    DROP POLICY IF EXISTS everyone ON governance_agent;
    DROP POLICY IF EXISTS gateway_adds ON governance_agent;
    DROP POLICY IF EXISTS gateway_changes ON governance_agent;
    CREATE POLICY everyone ON governance_agent USING (true);
    CREATE POLICY gateway_adds ON governance_agent AS RESTRICTIVE FOR INSERT TO {gateway}
        WITH CHECK (token_hash IS NULL AND issuer IS NOT NULL AND NOT unattended);
    CREATE POLICY gateway_changes ON governance_agent AS RESTRICTIVE FOR UPDATE TO {gateway}
        USING (token_hash IS NULL AND issuer IS NOT NULL);
"""


def tables() -> list[type[Model]]:
    found = apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.managed and not model._meta.proxy]


def writes() -> dict[str, Grants]:
    chores = {module.__name__ for module in (notices, replays, upstreams)}
    worker: Grants = {model: ANY_WRITE for model in tables() if model.__module__ in chores}
    # The worker masks, and later purges, the arguments of allowed proxied calls.
    worker |= {Proposal: f"UPDATE ({_MOVE}, arguments)", Call: "DELETE", IdempotentCall: "DELETE"}
    console = {model: ANY_WRITE for model in tables() if model not in _ONLY_THE_WORKERS}
    return {
        "gateway": GATEWAY_WRITES,
        "console": console | _AUDIT,
        "worker": worker | _ONLY_THE_WORKERS | _AUDIT,
    }


def reads() -> dict[str, Grants]:
    """Sessions and authenticator keys would let their reader sign in, so they are the console's."""
    shared: Grants = {
        model: "SELECT"
        for model in tables()
        if model._meta.app_label == "governance" or model._meta.db_table in _NEEDED_FOR_RIGHTS
    }
    return {
        "gateway": shared | {User: f"SELECT ({_all_but('password', User)})"},
        "console": dict.fromkeys(tables(), "SELECT"),
        "worker": shared | {User: "SELECT"},
    }


@transaction.atomic
def grant(roles: Mapping[str, str], *, actor: str) -> None:
    """Replace the rights of existing roles. `roles` maps each process to its role's name."""
    _require_plain(roles.values())
    run = connection.connection.execute
    for process, name in roles.items():
        role = sql.Identifier(name)
        run(sql.SQL("GRANT SELECT ON django_migrations TO {}").format(role))
        for model in tables():
            run(sql.SQL("REVOKE ALL ON {} FROM {}").format(_table(model), role))
        _require_no_other_rights(name)
        for model, rights in [*reads()[process].items(), *writes()[process].items()]:
            run(sql.SQL("GRANT {} ON {} TO {}").format(sql.SQL(rights), _table(model), role))
    run(sql.SQL(_AGENT_POLICIES).format(gateway=sql.Identifier(roles["gateway"])))
    log.record("store.roles_granted", actor=actor, roles=dict(roles))


def _table(model: type[Model]) -> sql.Identifier:
    return sql.Identifier(model._meta.db_table)


def _require_plain(roles: Iterable[str]) -> None:
    names = list(roles)
    if len(set(names)) < len(names):
        raise Refusal("invalid_arguments", "Each process needs a role of its own.")
    for name in names:
        found = connection.connection.execute(
            "SELECT rolsuper OR rolcreaterole OR rolbypassrls OR rolreplication "
            "OR rolname = current_user OR oid IN (SELECT member FROM pg_auth_members) "
            "OR oid IN (SELECT relowner FROM pg_class WHERE oid = 'governance_agent'::regclass) "
            "FROM pg_roles WHERE rolname = %s",
            [name],
        ).fetchone()
        if not found:
            raise Refusal("not_found", f'There is no role "{name}". Add it with CREATE ROLE.')
        if found[0]:
            raise Refusal(
                "invalid_arguments",
                f'The role "{name}" owns the tables, has special powers or belongs to another '
                "role, so grants would not limit it. Use a plain LOGIN role.",
            )


def _require_no_other_rights(name: str) -> None:
    found = connection.connection.execute(
        "SELECT t FROM unnest(%(tables)s::text[]) t "
        "WHERE has_any_column_privilege(%(role)s, t, 'SELECT, INSERT, UPDATE') "
        "OR has_table_privilege(%(role)s, t, 'DELETE, TRUNCATE, TRIGGER')",
        {"role": name, "tables": [model._meta.db_table for model in tables()]},
    ).fetchone()
    if found:
        raise Refusal(
            "conflict",
            f'The role "{name}" has rights on {found[0]} through PUBLIC or another grantor. '
            "Revoke those first.",
        )
