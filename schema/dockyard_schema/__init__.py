"""What the toolchain, its plugins and the runtime share: the IR and the published schemas."""

from pathlib import Path


def published_schema(name: str) -> bytes:
    """One of the schemas: `manifest`, `fixture`, `plugin-request`, `plugin-response`, `logbook`."""
    return Path(__file__).with_name(f"{name}.schema.json").read_bytes()
