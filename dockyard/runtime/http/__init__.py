"""Everything about HTTP that is not MCP: guards, bearer tokens, routes, listeners and workers."""
