"""Try a project: serve it and follow its edits, inspect it, and test it."""
