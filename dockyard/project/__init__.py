"""What the commands do to a project: find it, create it, add to it, serve it."""
