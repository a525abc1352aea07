"""A local host for one MCP server. The page drives it; this side relays, guards and serves."""
