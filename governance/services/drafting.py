"""What an editor does to the draft in the console. Nothing here changes what is in force."""

import re
from typing import Any

import yaml
from django.contrib.auth.models import User
from django.db import transaction

import guardrails
from governance.audit import log
from governance.digests import digest_of
from governance.errors import Refusal
from governance.models import DRAFT_MODELS, PolicyNode, Proposal
from governance.release import Content, policy_document
from governance.services import loading, permissions, publishing
from governance.services.publishing import Change
from guardrails.rules import FALLBACK

Value = dict[str, Any]

FILE_KINDS = ("policy", "role", "setting")
_VERBS = {"added": "add", "changed": "change", "removed": "delete"}
_MAX_AUDITED_VALUES = 10


def current(kind: str, name: str) -> Value | None:
    row = DRAFT_MODELS[kind]._default_manager.filter(name=name).first()
    return row.value if row else None


@transaction.atomic
def save(kind: str, name: str, value: Value, *, actor: User, was: str = "", seen: str = "") -> None:
    """Add an entry, or replace the one called `was`, whose value had the digest `seen`."""
    publishing.lock_draft()
    before = _unchanged(kind, was, seen) if was else None
    if name == was:
        _apply([Change(kind, name, before, value)], actor, "draft.edited")
    elif current(kind, name) is not None:
        raise Refusal("conflict", f'There is already a {kind} called "{name}".')
    else:
        renamed = [Change(kind, was, before, None)] if was else []
        _apply([*renamed, Change(kind, name, None, value)], actor, "draft.edited")


@transaction.atomic
def remove(kind: str, name: str, *, actor: User, seen: str) -> None:
    publishing.lock_draft()
    _apply([Change(kind, name, _unchanged(kind, name, seen), None)], actor, "draft.edited")


@transaction.atomic
def discard(*, actor: User, seen: str, only: int | None = None) -> None:
    """Undo the changes whose fingerprint is `seen`, or the one at the position `only`."""
    publishing.lock_draft()
    changes = publishing.difference(publishing.active_content(), publishing.draft_content())
    if publishing.fingerprint(changes) != seen:
        raise Refusal("conflict", "The draft changed after you opened it. Check it again.")
    chosen = changes if only is None else changes[only : only + 1]
    _apply([Change(c.kind, c.name, c.after, c.before) for c in chosen], actor, "draft.discarded")


def liftable(proposal: Proposal) -> list[tuple[dict[str, Any], str]]:
    """The holds that an exception can lift, each with its policy's type; "" for the fallback."""
    holds = [hold for hold in proposal.held_for if hold.get("target")]
    named = PolicyNode.objects.filter(name__in={hold["policy"] for hold in holds})
    types = {FALLBACK: "", **dict(named.values_list("name", "policy_type"))}
    return [(hold, types[hold["policy"]]) for hold in holds if hold["policy"] in types]


@transaction.atomic
def add_exceptions(patterns: list[tuple[str, str]], *, actor: User, proposal: Proposal) -> None:
    """Each pair is a policy's name, or "" for the fallback, and what it should leave alone."""
    publishing.lock_draft()
    changes = []
    for name in dict.fromkeys(name for name, _ in patterns):
        mine = list(dict.fromkeys(pattern for policy, pattern in patterns if policy == name))
        if not name:
            keys = [f"fallback:{pattern}" for pattern in mine]
            changes += [
                Change("setting", k, current("setting", k), {"setting": None}) for k in keys
            ]
            continue
        if (before := current("policy", name)) is None:
            raise Refusal("conflict", f'The draft no longer has the policy "{name}".')
        after = before | {"except": list(dict.fromkeys(before["except"] + mine))}
        guardrails.check_policy({"name": name, **after})
        changes.append(Change("policy", name, before, after))
    # Two rows: every auditor reads the edit, but only the queue's people learn of the proposal.
    if _apply(changes, actor, "draft.edited"):
        log.record("exception.drafted", actor=actor, proposal=proposal)


def import_file(text: str, name: str, *, actor: User, replace: bool = False) -> list[Change]:
    """Merge a policy file by name. `replace` also removes what the file lacks."""
    incoming = loading.content_of_file(guardrails.read_policy_text(text, name))
    with transaction.atomic():
        publishing.lock_draft()
        draft = publishing.draft_content()
        merged = draft | {k: incoming[k] if replace else draft[k] | incoming[k] for k in FILE_KINDS}
        return _apply(publishing.difference(draft, merged), actor, "draft.imported", file=name)


def _unchanged(kind: str, name: str, seen: str) -> Value:
    value = current(kind, name)
    if value is None or digest_of(value) != seen:
        raise Refusal(
            "conflict",
            f"Someone changed this {kind} after you opened it. "
            "Open it again in a new tab to see how it stands.",
        )
    return value


def _apply(changes: list[Change], actor: User, event: str, **data: Any) -> list[Change]:
    changes = [change for change in changes if change.before != change.after]
    for kind, verb in {(change.kind, _VERBS[change.verb]) for change in changes}:
        # The ontology has no form; an editor can only discard a loaded change to it.
        needed = f"{verb}_{DRAFT_MODELS[kind]._meta.model_name}"
        permissions.require(actor, "change_policynode" if kind == "ontology" else needed)
    if changes:
        publishing.write_draft(changes)
        publishing.note_edits(changes, actor)
        # An edit that is never published is in no release, so its values are kept here.
        small = [c for c in changes if c.kind in FILE_KINDS][:_MAX_AUDITED_VALUES]
        values = [{"name": c.name, "before": c.before, "after": c.after} for c in small]
        log.record(event, actor=actor, **publishing.summary(changes), values=values, **data)
    return changes


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_PLAIN = re.compile(r"(?!(?i:true|false|null)$)[A-Za-z/][\w ./*-]*", re.ASCII)


def _text(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    # PyYAML would leave 1e3 and tRue bare, which our reader takes for a number and a boolean.
    style = None if _PLAIN.fullmatch(text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _text)
_DEFAULTS = guardrails.check_policy({"name": "-", "target": "-"}) | {"name": "", "target": []}


def export(content: Content) -> str:
    """A policy file that loads to the same policies, roles and settings."""
    document = policy_document(content)
    document["policies"] = [
        {key: value for key, value in policy.items() if value != _DEFAULTS[key]}
        for policy in document["policies"]
    ]
    if not document["fallback"]["except"]:
        del document["fallback"]
    sections = {key: value for key, value in document.items() if value or key == "policies"}
    return yaml.dump(sections, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
