"""`Idempotency-Key` on tool calls: the same key and call get the first reply again."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from governance.audit import log
from governance.digests import digest_of
from governance.errors import Refusal
from governance.models import RUN_BY_WORKER, IdempotentCall
from governance.services import tools
from governance.services.agents import Principal
from governance.services.proposing import KEY_LIFETIME

# Longer than any call takes, so a key with no reply by then belonged to a gateway that died.
ABANDONED_AFTER = timedelta(seconds=90)
# A read is harmless to repeat, while a stored copy would outlive the right to see it.
_ASK_AGAIN = {"read": True}


def call_once(
    principal: Principal, tool: str, arguments: dict[str, Any], *, reason: str, key: str
) -> tools.Reply:
    row = _reserve(principal, key, digest_of(tool, arguments))
    if row.reply == _ASK_AGAIN:
        return tools.call(principal, tool, arguments, reason=reason)
    if row.reply:
        log.record("call.replayed", actor=principal.agent, tool=tool)
        if "refusal" in row.reply:
            code, message, extra = row.reply["refusal"]
            refusal = Refusal(code, message, **extra)
            refusal.audited = True
            raise refusal
        return tools.Reply(**row.reply)
    mine = IdempotentCall.objects.filter(pk=row.pk)
    try:
        reply = tools.call(principal, tool, arguments, reason=reason, key=key)
    except Refusal as refusal:
        if refusal.status == 429 or refusal.status >= 500:
            mine.delete()  # Nothing was done, and trying again may work.
        else:
            mine.update(reply={"refusal": [refusal.code, refusal.message, refusal.extra]})
        raise
    acts = reply.status == 202 and reply.body["kind"] in RUN_BY_WORKER
    mine.update(reply={"body": reply.body, "status": reply.status} if acts else _ASK_AGAIN)
    return reply


@transaction.atomic
def _reserve(principal: Principal, key: str, digest: str) -> IdempotentCall:
    row, created = IdempotentCall.objects.select_for_update().get_or_create(
        agent_id=principal.agent.pk, key=key, defaults={"digest": digest}
    )
    age = timezone.now() - row.started_at
    if created:
        return row
    if age < KEY_LIFETIME:
        if row.digest != digest:
            raise Refusal("idempotency_key_reused", "This key was used for a different call.")
        if row.reply:
            return row
        if age < ABANDONED_AFTER:
            raise Refusal("in_progress", "The first call with this key is still running.")
    row.digest, row.started_at, row.reply = digest, timezone.now(), None
    row.save()
    return row
