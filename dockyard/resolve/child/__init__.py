"""Run the user's code in a child process, where it can print, exit, hang or crash."""

import sys

CANNOT_WRITE = 74
"""The exit status of a child that had no room for its results."""

CAN_FORK = sys.platform == "linux"
"""Elsewhere `fork` is absent, or unsafe."""
