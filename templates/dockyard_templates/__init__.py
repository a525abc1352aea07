"""Templates: whole projects for `dockyard new`, and the pieces that `dockyard add` writes."""
