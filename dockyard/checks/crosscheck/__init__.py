"""Check that the TypeScript on disk says what the schemas on disk say.

This shares no code with the TypeScript generator, so a fault there cannot hide itself here.
"""

from dockyard.checks.crosscheck.tools import ToolSchemas, cross_check

__all__ = ["ToolSchemas", "cross_check"]
