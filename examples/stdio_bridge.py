"""The MCP SDK's client, speaking to the gateway through `secondkey-client mcp`.

Needs SECONDKEY_URL, and in SECONDKEY_TOKEN an adjuster of the claims project.
"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

BRIDGE = StdioServerParameters(
    command=sys.executable,
    args=["-m", "secondkey_client", "mcp"],
    env={name: os.environ[name] for name in ("SECONDKEY_URL", "SECONDKEY_TOKEN")},
)


async def main() -> None:
    async with Client(BRIDGE) as client:
        print(*(tool.name for tool in (await client.list_tools()).tools))
        print((await client.call_tool("get_claim", {"claim_id": "501"})).content[0].text)


asyncio.run(main())
