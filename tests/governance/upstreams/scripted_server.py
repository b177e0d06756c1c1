"""A stdio MCP server whose tools are read from a file, and which logs each call beside it.

It speaks bare JSON-RPC, so that it starts at once and the log holds the very bytes it was sent.
"""

import json
import os
import sys
import time
from pathlib import Path

folder = Path(sys.argv[1])


def call(name, arguments):
    if arguments.get("then") == "stall":
        time.sleep(600)
    if arguments.get("then") == "exit":
        sys.exit(1)
    text = json.dumps(dict(os.environ)) if name == "environment" else arguments.get("text", "done")
    return {
        "content": [{"type": "text", "text": text * arguments.get("times", 1)}],
        "isError": arguments.get("then") == "fail",
    }


for line in sys.stdin:
    message = json.loads(line)
    method, params = message["method"], message.get("params", {})
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "scripted", "version": "1"}}
        reply = {"result": {"protocolVersion": "2025-06-18", **about}}
    elif method == "tools/list":
        tools, at = json.loads((folder / "tools.json").read_text()), int(params.get("cursor", 0))
        more = {"nextCursor": str(at + 2)} if tools[at + 2 :] else {}
        reply = {"result": {"tools": tools[at : at + 2], **more}}
    elif method == "tools/call":
        with (folder / "calls.jsonl").open("a") as log:
            log.write(line)
        reply = {"result": call(params["name"], params["arguments"])}
        if params["arguments"].get("then") == "refuse":
            reply = {"error": {"code": -32602, "message": "no such note"}}
    else:
        reply = {"error": {"code": -32601, "message": "Method not found"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
