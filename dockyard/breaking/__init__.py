"""Find the changes since a git ref that break a server's callers."""

from dockyard.breaking.baseline import Baseline
from dockyard.breaking.check import breaking_changes

__all__ = ["Baseline", "breaking_changes"]
