"""The console's permissions, other than the grants on queues that `rights` reads."""

from django.contrib.auth.models import Permission, User
from django.db.models import QuerySet

from governance.errors import Refusal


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
