"""The runtime beside the SDK's `MCPServer` and FastMCP."""
