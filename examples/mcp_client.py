"""List the gateway's tools and read a claim, with the official MCP SDK.

Start `secondkey demo`, set SECONDKEY_URL and SECONDKEY_TOKEN, then: python examples/mcp_client.py
"""

import asyncio
import os

from mcp import Client
from mcp.client.oauth import BearerAuth


async def main() -> None:
    url, token = os.environ["SECONDKEY_URL"], os.environ["SECONDKEY_TOKEN"]
    async with Client(f"{url}/mcp", auth=BearerAuth(token)) as client:
        print(*(tool.name for tool in (await client.list_tools()).tools))
        print((await client.call_tool("get_claim", {"claim_id": "501"})).structured_content)
        payment = await client.call_tool(
            "propose_claim_pay",
            {"claim_id": "501", "amount": 900},
            meta={"secondkey/reason": "The repair invoice matches the assessment."},
        )
        print(payment.structured_content["outcome"], payment.structured_content["note"])


asyncio.run(main())
