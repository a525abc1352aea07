"""Read, check and edit `dockyard.app.yaml`."""
