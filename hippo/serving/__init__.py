"""The brain for any client: one table of operations, over MCP and over HTTP."""
