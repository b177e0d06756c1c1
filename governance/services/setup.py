"""What a new store starts with."""

from django.contrib.auth.models import Group, Permission
from django.db import connection, transaction

import guardrails
from governance.models import PolicyNode, Release
from governance.services import publishing

POLICY_EDITORS = "Policy editors"
RIGHTS_MANAGERS = "Rights managers"
AGENT_MANAGERS = "Agent managers"
AUDITORS = "Auditors"


def _all(*models: str) -> list[str]:
    return [f"{verb}_{model}" for model in models for verb in ("view", "add", "change", "delete")]


# No group approves: that right exists only as a grant on a queue.
GROUPS = {
    POLICY_EDITORS: [
        *_all("policynode", "role", "classfile"),
        *("view_enginesetting", "view_ontologysource", "view_release", "publish_release"),
    ],
    RIGHTS_MANAGERS: _all("queue", "queueusergrant", "queuegroupgrant"),
    AGENT_MANAGERS: _all("agent"),
    AUDITORS: ["view_auditevent", "view_release", "view_agent"],
}


def furnish() -> None:
    """Runs after `migrate`. Fills an empty store; leaves a used one alone."""
    if Release._meta.db_table not in connection.introspection.table_names():
        return
    with transaction.atomic():
        publishing.lock_draft()
        if Release.objects.exists():
            return
        for name, codenames in GROUPS.items():
            Group.objects.get_or_create(name=name)[0].permissions.set(
                Permission.objects.filter(
                    content_type__app_label="governance", codename__in=codenames
                )
            )
        starting = guardrails.STARTING_POLICY
        PolicyNode.objects.create(name=starting["name"], **PolicyNode.fields_from(starting))
        content = publishing.draft_content()
        publishing.publish(content, actor="secondkey", note="The starting policy")
