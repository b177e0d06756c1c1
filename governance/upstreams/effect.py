"""A proxied call as an effect: sent once, to the very tool that the proposal is pinned to."""

from typing import Any

from django.conf import settings

from governance import store
from governance.digests import digest_of
from governance.effects.table import Effect, Result
from governance.errors import Refusal
from governance.models import Outcome, Proposal
from governance.models.upstreams import PREFIX, ProxiedTool
from governance.services import proxied_catalog, proxied_tools
from governance.upstreams import arguments, discovery
from governance.upstreams.credentials import NotSent, Unreachable
from secondkey_common import jsontext

MAX_RESULT = 2**20
_KEPT_CHARACTERS = MAX_RESULT // 8  # JSON can spend six bytes on one.


def prepare(proposal: Proposal, tool: ProxiedTool) -> Effect:
    server = tool.server.name
    own_name = tool.name.removeprefix(f"{PREFIX}{server}__")
    try:
        if not (upstream := discovery.declarations.current().get(server)):
            raise Unreachable("this worker has no declaration of it")
        store.release_connection()
        # The catalog can be half a minute old, and a server may have changed meanwhile.
        tools = upstream.connection.list_tools(settings.EFFECT_TIMEOUT)
    except Unreachable as cause:
        raise proxied_tools.unreachable(server, cause) from None
    live = [digest_of(proxied_catalog.definition_of(t)) for t in tools if t["name"] == own_name]
    if live != [tool.accepted_fingerprint]:
        upstream.record(tools)
        raise proxied_tools.held(tool.name)
    if upstream.connection.filled.folders != tool.server.folders:
        upstream.record(tools)
        raise Refusal("unavailable", "The server's folders changed; the call is judged again.")
    # No body is kept with the attempt: the digest already pins the arguments.
    return Effect("", lambda _: _send(upstream, own_name, proposal.arguments))


def _send(upstream: discovery.Upstream, tool: str, values: dict[str, Any]) -> Result:
    # An error proves nothing about a tool that can act. Only the operator can say that it cannot.
    failed = Outcome.REFUSED if upstream.server.only_reads(tool) else Outcome.NO_ANSWER
    try:
        sent = arguments.sendable(values)
        result = upstream.connection.call(tool, sent, settings.EFFECT_TIMEOUT)
    except NotSent:
        return Result(Outcome.NOT_SENT, "the connection to the server was closed")
    except TimeoutError:
        return Result(failed, f"the tool did not answer within {settings.EFFECT_TIMEOUT} s")
    except Exception as error:
        return Result(failed, f"the server gave no usable answer ({type(error).__name__})")
    if result.get("isError"):
        return Result(failed, "the tool reported an error", value=_kept(result))
    return Result(Outcome.APPLIED, "the tool answered", value=_kept(result))


def _kept(result: dict[str, Any]) -> dict[str, Any]:
    kept: dict[str, Any] = {
        key: result[key] for key in ("content", "structuredContent", "isError") if key in result
    }
    if len(jsontext.dumps(kept)) <= MAX_RESULT:
        return kept
    texts = "\n".join(block["text"] for block in result["content"] if block["type"] == "text")
    notice = f"[Secondkey: the result was over {MAX_RESULT // 2**20} MB. This is only its start.]"
    return {
        "content": [{"type": "text", "text": text} for text in (notice, texts[:_KEPT_CHARACTERS])],
        "isError": kept.get("isError", False),
        "truncated": True,
    }
