"""The catalog of proxied tools: the worker records what it finds, and staff accept changes."""

import json
import re
from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models.functions import Coalesce
from django.utils import timezone

from governance import store
from governance.audit import log
from governance.digests import digest_of
from governance.errors import Refusal
from governance.masking import mask
from governance.models import Kind, Outcome, Proposal
from governance.models.upstreams import PREFIX, ProxiedServer, ProxiedTool
from governance.services import permissions
from governance.upstreams import arguments
from governance.upstreams.config import Declared

ACCEPT = "accept_proxiedtool"
MAX_DEFINITION = 100_000

_ACTOR = "worker"
_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_DEFINING = ("description", "inputSchema", "outputSchema", "annotations")


def definition_of(tool: dict[str, Any]) -> str:
    defining = {key: tool[key] for key in _DEFINING if key in tool}
    return json.dumps(defining, indent=2, sort_keys=True, ensure_ascii=False)


def record_listing(declared: Declared, folders: list[str], tools: list[dict[str, Any]]) -> None:
    """A server's first listing is accepted, since the operator declared it. No later change is."""
    usable, left_out = _sort_out(declared.name, tools)
    with transaction.atomic():
        server = _locked_server(declared.name)
        first = server.first_listed_at is None
        if server.problem:
            log.record("proxy.server_reached", actor=_ACTOR, server=server.name)
        found = {"folders": folders, "left_out": left_out, "problem": ""}
        _update(server, first_listed_at=server.first_listed_at or timezone.now(), **found)
        known = {tool.name: tool for tool in server.tools.select_for_update()}
        for own_name, definition in usable.items():
            name = f"{PREFIX}{server.name}__{own_name}"
            tool = known.pop(name, None) or ProxiedTool(server=server, name=name, listed=False)
            _record_tool(tool, definition, declared.only_reads(own_name), accept=first)
        for tool in known.values():
            _withdraw(tool)


def _sort_out(server: str, tools: list[dict[str, Any]]) -> tuple[dict[str, str], list[str]]:
    names = [tool["name"] for tool in tools]
    usable, left_out = {}, []
    for tool in tools:
        name, definition = tool["name"], definition_of(tool)
        if not (name and _NAME.fullmatch(f"{PREFIX}{server}__{name}")):
            left_out.append(f"{name[:128]!r}: its name is too long, or has other characters")
        elif names.count(name) > 1:
            left_out.append(f"{name}: it is listed twice")
        elif len(definition) > MAX_DEFINITION:
            left_out.append(f"{name}: its definition is over {MAX_DEFINITION:,} characters")
        else:
            try:
                arguments.validator(definition)
                usable[name] = definition
            except ValueError:
                left_out.append(f"{name}: its schema is not valid, or refers to another document")
    return usable, left_out


def _record_tool(tool: ProxiedTool, definition: str, read_only: bool, *, accept: bool) -> None:
    fingerprint = digest_of(definition)
    event = "proxy.tool_changed" if tool.listed else "proxy.tool_listed"
    if accept:
        tool.accepted_definition, tool.accepted_fingerprint = definition, fingerprint
    found = {"fingerprint": fingerprint, "read_only": read_only}
    if _update(tool, definition=definition, listed=True, **found):
        log.record(event, actor=_ACTOR, tool=tool.name, held=tool.held, **found)


def _withdraw(tool: ProxiedTool) -> None:
    if _update(tool, listed=False):
        log.record("proxy.tool_withdrawn", actor=_ACTOR, tool=tool.name)


def _update(row: ProxiedServer | ProxiedTool, **values: Any) -> bool:
    changed = {name: value for name, value in values.items() if getattr(row, name) != value}
    for name, value in changed.items():
        setattr(row, name, value)
    if changed:
        row.save(update_fields=list(changed) if row.pk else None)
    return bool(changed)


def _locked_server(name: str) -> ProxiedServer:
    store.lock(f"{PREFIX}{name}")
    return ProxiedServer.objects.get_or_create(name=name)[0]


@transaction.atomic
def record_problem(name: str, problem: str) -> bool:
    """True if this is news."""
    if news := _update(_locked_server(name), problem=problem):
        log.record("proxy.server_unreachable", actor=_ACTOR, server=name, detail=problem)
    return news


@transaction.atomic
def withdraw_all_but(declared: Collection[str]) -> None:
    for name in ProxiedServer.objects.exclude(name__in=declared).values_list("name", flat=True):
        server = _locked_server(name)
        _update(server, problem="", left_out=[])
        for tool in server.tools.filter(listed=True):
            _withdraw(tool)


@transaction.atomic
def accept(tool_id: int, *, fingerprint: str, user: User) -> ProxiedTool:
    """`fingerprint` is that of the definition which the person was shown."""
    permissions.require(user, ACCEPT)
    tool = ProxiedTool.objects.select_for_update().get(pk=tool_id)
    if fingerprint != tool.fingerprint:
        raise Refusal("conflict", "The tool has changed again. Read the new difference.")
    change = [tool.accepted_fingerprint, fingerprint]
    if not _update(tool, accepted_definition=tool.definition, accepted_fingerprint=fingerprint):
        raise Refusal("conflict", "This definition has already been accepted.")
    log.record("proxy.tool_accepted", actor=user, tool=tool.name, change=change)
    return tool


def purge() -> None:
    """Delete old results, and the arguments of old calls that needed no person."""
    now, proxied = timezone.now(), Proposal.objects.filter(kind=Kind.PROXIED)
    results = proxied.alias(at=Coalesce("finished_at", "decided_at", "created_at")).filter(
        result__isnull=False, at__lt=now - settings.PROXY_RESULT_RETENTION
    )
    allowed = proxied.filter(unattended=True, finished_at__lt=now - settings.CALL_RETENTION)
    for old, change in (
        (results, {"result": None}),
        (allowed.exclude(arguments={}), {"arguments": {}}),
    ):
        while batch := list(old.values_list("pk", flat=True)[:100]):
            Proposal.objects.filter(pk__in=batch).update(**change)


def mask_unanswered() -> None:
    """An allowed call is masked with its answer. This is for those that ended without one.

    It is a chore because a gateway, which can expire or cancel a call, may not write arguments.
    """
    ended = Proposal.objects.filter(kind=Kind.PROXIED, unattended=True, finished_at__isnull=False)
    unanswered = ended.exclude(attempts__outcome__in=[Outcome.APPLIED, Outcome.REFUSED])
    for pk in list(unanswered.exclude(arguments={}).values_list("pk", flat=True)):
        row = Proposal.objects.filter(pk=pk)
        whole = row.values_list("arguments", flat=True).get()
        if (masked := mask(whole)) != whole:
            row.update(arguments=masked)
