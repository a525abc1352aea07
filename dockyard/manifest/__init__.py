"""Read, check and edit `dockyard.app.yaml`."""

MANIFEST = "dockyard.app.yaml"
