"""Find the changes since a git ref, or a saved list of tools, that break a server's callers."""

from dockyard.breaking.check import accept, baseline_for, breaking_changes

__all__ = ["accept", "baseline_for", "breaking_changes"]
