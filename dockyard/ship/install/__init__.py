"""`dockyard install`: register a project with an MCP host on this machine."""
