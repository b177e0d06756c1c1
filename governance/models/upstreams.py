"""Tools of proxied MCP servers."""
