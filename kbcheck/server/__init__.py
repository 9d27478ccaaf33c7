"""The fleet as a set of MCP tools."""
