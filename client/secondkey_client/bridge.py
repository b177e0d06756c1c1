"""MCP on stdin and stdout, relayed to the gateway's `/mcp`, which keeps no sessions."""

import base64
import json
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

from secondkey_client import jsontext
from secondkey_client.errors import BadArguments, SecondkeyError
from secondkey_client.transport import MAX_CONNECTIONS, Transport, body_of, failure

MAX_LINE = 4 * 2**20  # The gateway's limit on a body.
_PARSE_ERROR, _INVALID_REQUEST, _SERVER_ERROR = -32700, -32600, -32000
_VERSION = "io.modelcontextprotocol/protocolVersion"
_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_FIT_FOR_A_HEADER = re.compile(r"(?!=\?base64\?)[!-~]([ -~]*[!-~])?")

Message = dict[str, Any]


class Bridge:
    def __init__(self, http: Transport, out: BinaryIO) -> None:
        self._http, self._out = http, out
        self._writing = threading.Lock()
        self._negotiated: str | None = None
        self._awaited: set[str | int] = set()

    def serve(self, lines: BinaryIO) -> None:
        """Until the input ends and every request has its answer."""
        with ThreadPoolExecutor(MAX_CONNECTIONS) as pool:
            while line := lines.readline(MAX_LINE + 1):
                if len(line) > MAX_LINE:
                    self._refuse_long(line, lines)
                elif line.strip():
                    try:
                        received = jsontext.loads(line)
                    except ValueError as error:
                        self._write(_error(None, _PARSE_ERROR, f"Not valid JSON: {error}."))
                        continue
                    # Here and not on a thread, so that a cancellation cannot overtake its request.
                    for message in received if isinstance(received, list) else [received]:
                        self._track(message)
                    pool.submit(self._answer, received)

    def _refuse_long(self, start: bytes, lines: BinaryIO) -> None:
        """Clients put a request's id first or last. Without it, the caller would wait for ever."""
        end = start
        while not end.endswith(b"\n") and (more := lines.readline(MAX_LINE)):
            end = end[-200:] + more
        member = rb'"id"\s*:\s*(-?[1-9][0-9]{0,18}|0|"[\w.:-]*")\s*'
        found = re.match(rb"\s*\{[^{]*?" + member + b",", start[:200]) or re.search(
            member + rb"\}\s*$", end[-200:]
        )
        text = f"A message may be at most {MAX_LINE // 2**20} MB. Nothing was done."
        self._write(_error(found and jsontext.loads(found[1]), _INVALID_REQUEST, text))

    def _track(self, message: Any) -> None:
        if not _is_call(message):
            return
        if "id" in message:
            self._awaited.add(message["id"])
        elif message["method"] == "notifications/cancelled":
            cancelled = _object(message, "params").get("requestId")
            if isinstance(cancelled, str | int):
                self._awaited.discard(cancelled)

    def _answer(self, received: Any) -> None:
        if isinstance(received, list) and received:  # A batch, as revision 2025-03-26 allows.
            if replies := [reply for message in received if (reply := self._reply(message))]:
                self._write(b"[" + b",".join(replies) + b"]")
        elif reply := self._reply(received):
            self._write(reply)

    def _reply(self, message: Any) -> bytes | None:
        if not _is_call(message):
            if isinstance(message, dict) and message.keys() & {"result", "error"}:
                return None  # A response, though the gateway never asks anything.
            return _error(None, _INVALID_REQUEST, "This is not a JSON-RPC request.")
        if "id" not in message:
            return None  # Without a session, a notification can change nothing at the gateway.
        if message["id"] not in self._awaited:
            return None
        try:
            reply = self._relay(message)
        except BadArguments as error:
            reply = _error(message["id"], _INVALID_REQUEST, str(error))
        except Exception as error:
            cause = str(error) if isinstance(error, SecondkeyError) else type(error).__name__
            print(f"secondkey-client: {cause}", file=sys.stderr)
            advice = (
                "The call may or may not have arrived. Do not work around this: try later, and "
                "check proposal_status before you repeat an action."
            )
            reply = _error(message["id"], _SERVER_ERROR, f"{cause} {advice}")
        wanted = message["id"] in self._awaited
        self._awaited.discard(message["id"])
        return reply if wanted else None

    def _relay(self, message: Message) -> bytes:
        response = self._http.send("POST", "/mcp", jsontext.dumps(message), self._headers(message))
        reply = body_of(response)
        if reply.get("jsonrpc") == "2.0" and isinstance(reply.get("error"), dict):
            # A refusal at the door, such as for the token, has no id.
            return jsontext.dumps(reply | {"id": message["id"]})
        if response.status_code != 200 or "result" not in reply or reply.get("id") != message["id"]:
            raise failure(response)
        if message["method"] == "initialize":
            self._negotiated = _object(reply, "result").get("protocolVersion")
        # As it came, with every digit. In JSON, a line break can only be white space.
        return response.content.replace(b"\n", b" ").replace(b"\r", b" ")

    def _headers(self, message: Message) -> dict[str, str]:
        method, params = message["method"], _object(message, "params")
        agreed = None if method == "initialize" else self._negotiated
        mirrored = {
            "MCP-Protocol-Version": _object(params, "_meta").get(_VERSION, agreed),
            "Mcp-Method": method,
            "Mcp-Name": params.get(_NAMED_BY[method]) if method in _NAMED_BY else None,
        }
        headers = {name: _header(text) for name, text in mirrored.items() if isinstance(text, str)}
        return headers | {"Accept": "application/json, text/event-stream"}

    def _write(self, line: bytes) -> None:
        with self._writing:
            self._out.write(line + b"\n")
            self._out.flush()


def _is_call(message: Any) -> bool:
    return (
        isinstance(message, dict)
        and isinstance(message.get("method"), str)
        and type(message.get("id", 0)) in (str, int)
    )


def _object(parent: Message, key: str) -> Message:
    child = parent.get(key)
    return child if isinstance(child, dict) else {}


def _header(text: str) -> str:
    if _FIT_FOR_A_HEADER.fullmatch(text):
        return text
    return f"=?base64?{base64.b64encode(text.encode()).decode()}?="


def _error(request_id: Any, code: int, text: str) -> bytes:
    error = {"code": code, "message": text}
    return json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}).encode()
