"""Read a file through a proxied filesystem server, and ask to write a copy of it.

Set the server up as docs/proxy.md shows, set SECONDKEY_URL and SECONDKEY_TOKEN, then:
python examples/mcp_proxy.py FILE
"""

import asyncio
import os
import sys

from mcp import Client
from mcp.client.oauth import BearerAuth


async def main(path: str) -> None:
    gateway = f"{os.environ['SECONDKEY_URL']}/mcp"
    async with Client(gateway, auth=BearerAuth(os.environ["SECONDKEY_TOKEN"])) as client:
        read = await client.call_tool("mcp__files__read_text_file", {"path": path})
        print(text := read.content[0].text)
        if not read.is_error:
            copy = {"path": f"{path}.copy", "content": text}
            reply = (await client.call_tool("mcp__files__write_file", copy)).structured_content
            print(reply.get("outcome") or reply["message"], reply.get("proposal_id", ""))


asyncio.run(main(sys.argv[1]))
