"""`dockyard build`: a project as a wheel, a pex or an MCP bundle."""
