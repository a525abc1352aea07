"""Serve a project from a child process, and follow its edits."""
