"""The console's permissions, other than the grants on queues that `rights` reads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from django.contrib.auth.models import Permission, User
from django.db.models import Model, QuerySet

from governance.audit import log
from governance.errors import Refusal

P = ParamSpec("P")
R = TypeVar("R")


def _all(*models: str) -> list[str]:
    return [f"{verb}_{model}" for model in models for verb in ("view", "add", "change", "delete")]


_SEE_POLICY = [
    *("view_policynode", "view_role", "view_classfile", "view_enginesetting"),
    *("view_ontologysource", "view_release", "add_replay"),
]

# What a group can be allowed: a key, its words, and the permissions that it stands for.
ABILITIES = {
    "edit": (
        "Edit the draft of policies, roles and classes",
        [*_SEE_POLICY, *_all("policynode", "role", "classfile", "enginesetting")],
    ),
    "publish": ("Publish the draft and roll back", [*_SEE_POLICY, "publish_release"]),
    "proxy": ("Accept changes to proxied tools", ["view_proxiedtool", "accept_proxiedtool"]),
    "rights": (
        "Manage queues, people and their rights",
        ["view_queue", "add_queue", "change_queue", "grant_rights"],
    ),
    "agents": ("Manage agents and their tokens", ["view_agent", "add_agent", "change_agent"]),
    "records": ("Read the ontology's records", ["view_ontologysource", "view_records"]),
    "audit": ("Read the audit log", ["view_auditevent", "view_release", "view_agent"]),
}


def codenames(*abilities: str) -> set[str]:
    return {codename for ability in abilities for codename in ABILITIES[ability][1]}


def rows(names: set[str]) -> QuerySet[Permission]:
    return Permission.objects.filter(content_type__app_label="governance", codename__in=names)


def has(user: User, codename: str) -> bool:
    return user.is_staff and user.has_perm(f"governance.{codename}")


def require(user: User, codename: str) -> None:
    if not has(user, codename):
        raise Refusal("not_permitted", "You do not have the permission for this change.")


@contextmanager
def refusal_audited(event: str, actor: User, **data: Any) -> Iterator[None]:
    """Use it outside the transaction, which the refusal rolls back."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code == "not_permitted":
            log.record(event, actor=actor, reason=refusal.message, **data)
        raise


def audits_refusals(change: Callable[P, R]) -> Callable[P, R]:
    """For a service with an `actor`. Only the rows that it was given are named, never a value."""

    @wraps(change)
    def audited(*args: P.args, **kwargs: P.kwargs) -> R:
        actor = cast(User, kwargs["actor"])
        given = (*args, *(value for name, value in kwargs.items() if name != "actor"))
        about = [f"{row._meta.verbose_name} {row}" for row in given if isinstance(row, Model)]
        tried = change.__name__.replace("_", " ")
        with refusal_audited("change.refused", actor, tried=tried, about=about):
            return change(*args, **kwargs)

    return audited
