"""MCP over streamable HTTP: the tools of the REST API, through the same services."""
