"""MCP over any transport: a request becomes an `Exchange`, which the `Server` answers."""
