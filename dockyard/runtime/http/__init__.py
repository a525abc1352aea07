"""The Streamable HTTP transport: guards, `/mcp`, the other routes, listeners and workers."""
