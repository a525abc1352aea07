"""MCP on the wire. Only this package imports the SDK, and none of its types get out."""
