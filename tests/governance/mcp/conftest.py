from tests.governance.mcp.clients import gateway_url  # noqa: F401
