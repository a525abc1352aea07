"""Project templates: one folder each, rendered by `dockyard new`."""
