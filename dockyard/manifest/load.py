"""The manifest for a run of the toolchain: from the cache, unless one of its files has changed."""

from dockyard.base.project import MANIFEST
from dockyard.cache.facts import digest
from dockyard.cache.inputs import Inputs
from dockyard.cache.store import Cache
from dockyard.manifest.model import Manifest


def load_manifest(inputs: Inputs, cache: Cache, source: bytes | None = None) -> Manifest:
    """Read and check the manifest. `source` stands in for its main file. Raises `Blocked`."""
    source = source or inputs.read(MANIFEST) or b""
    if stored := cache.get("manifest", digest(source)):
        return Manifest(*stored)

    # A run that finds it cached need not load YAML.
    from dockyard.manifest.options import check_options
    from dockyard.manifest.parse import read_manifest

    with inputs.recording() as facts:
        manifest = read_manifest(inputs, source)
        check_options(manifest, inputs)
    stored = manifest.sources, manifest.data, manifest.value_places, manifest.key_places
    cache.put("manifest", digest(source), stored, facts)
    return manifest
