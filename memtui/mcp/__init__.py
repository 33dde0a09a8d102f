"""The MCP server, derived from the tools."""
