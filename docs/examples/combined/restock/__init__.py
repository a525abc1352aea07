"""Stock levels and reorders, in one App."""
