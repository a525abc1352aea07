"""`dockyard test`: six categories of checks, and one verdict."""
