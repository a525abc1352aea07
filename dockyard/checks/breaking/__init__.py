"""Find the changes since a git ref that break a server's callers."""

from dockyard.checks.breaking.baseline import Baseline
from dockyard.checks.breaking.check import breaking_changes

__all__ = ["Baseline", "breaking_changes"]
