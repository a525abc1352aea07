"""Find the changes since a git ref that break a server's callers."""

from dockyard.checks.breaking.check import breaking_changes

__all__ = ["breaking_changes"]
