"""Run the user's code in a child process, where it can print, exit, hang or crash."""

CANNOT_WRITE = 74
"""The exit status of a child that had no room for its results."""
