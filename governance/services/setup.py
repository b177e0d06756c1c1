"""What a new store starts with."""

from django.contrib.auth.models import Group
from django.db import connection, transaction

import guardrails
from governance.models import PolicyNode, Release
from governance.services import permissions, publishing

POLICY_EDITORS = "Policy editors"
POLICY_DRAFTERS = "Policy drafters"
POLICY_PUBLISHERS = "Policy publishers"
RIGHTS_MANAGERS = "Rights managers"
AGENT_MANAGERS = "Agent managers"
RECORD_READERS = "Record readers"
AUDITORS = "Auditors"

# No group approves: that right exists only as a grant on a queue.
GROUPS = {
    POLICY_EDITORS: permissions.codenames("edit", "publish", "proxy"),
    POLICY_DRAFTERS: permissions.codenames("edit"),
    POLICY_PUBLISHERS: permissions.codenames("publish", "proxy"),
    RIGHTS_MANAGERS: permissions.codenames("rights"),
    AGENT_MANAGERS: permissions.codenames("agents"),
    RECORD_READERS: permissions.codenames("records"),
    AUDITORS: permissions.codenames("audit"),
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
            Group.objects.get_or_create(name=name)[0].permissions.set(permissions.rows(codenames))
        starting = guardrails.STARTING_POLICY
        PolicyNode.objects.create(name=starting["name"], **PolicyNode.fields_from(starting))
        content = publishing.draft_content()
        publishing.publish(content, actor="secondkey", note="The starting policy")
