"""Other MCP servers, offered through the gateway."""
