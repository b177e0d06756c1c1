"""The sidebar's sections for managers. The settings import this, so it loads no model."""

from typing import Any

from django.urls import reverse_lazy


def _item(title: str, icon: str, url: str, codename: str = "") -> dict[str, Any]:
    return {
        "title": title,
        "icon": icon,
        "link": reverse_lazy(url),
        "permission": lambda request: (
            not codename or request.user.has_perm(f"governance.{codename}")
        ),
    }


def _list(title: str, icon: str, model: str, codename: str = "") -> dict[str, Any]:
    return _item(title, icon, f"admin:governance_{model}_changelist", codename or f"view_{model}")


SECTIONS: list[dict[str, Any]] = [
    {
        "title": "Policy",
        "items": [
            _list("Policies", "policy", "policynode"),
            _list("Roles", "badge", "role"),
            _list("Class files", "account_tree", "classfile"),
            _list("Draft", "edit_note", "draft", "view_policynode"),
            _list("Try a call", "science", "trial", "view_policynode"),
            _list("Replay", "replay", "replay", "add_replay"),
            _list("Releases", "history", "release"),
            _list("Ontology", "schema", "ontologysource"),
            _list("Proxied tools", "hub", "proxiedtool"),
        ],
    },
    {
        "title": "Access",
        "items": [
            _list("Agents", "smart_toy", "agent"),
            _list("Queues", "stacks", "queue"),
            _item("People", "person", "admin:auth_user_changelist", "grant_rights"),
            _item("Groups", "group", "admin:auth_group_changelist", "grant_rights"),
            _item("My authenticator", "phonelink_lock", "authenticator"),
        ],
    },
]
