"""The MCP server: memory as tools, for a host that speaks the Model Context Protocol."""
