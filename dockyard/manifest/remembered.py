"""Parse the manifest only when it has changed, or when a fault needs a position in it."""

from functools import cached_property
from typing import Any

from dockyard.base.project import MANIFEST
from dockyard.cache.facts import digest
from dockyard.cache.store import Cache
from dockyard.manifest.model import Entry, Manifest
from dockyard_schema.basics import Position
from dockyard_schema.problems import ValuePath

_Places = dict[ValuePath, tuple[int, int]]

_DEEPEST_PLACE_KEPT = 2


def read_manifest(source: bytes, cache: Cache) -> Manifest:
    """Raises `Blocked`."""
    if stored := cache.get("manifest", digest(source)):
        return _Remembered(source, *stored)
    manifest = _parse(source)
    shallow = (path for path in manifest.nodes if len(path) <= _DEEPEST_PLACE_KEPT)
    places = {path: (at.line, at.column) for path in shallow for at in [manifest.at(*path)]}
    cache.put("manifest", digest(source), (manifest.data, places), {})
    return manifest


def _parse(source: bytes) -> Manifest:
    from dockyard.manifest.parse import parse_manifest

    return parse_manifest(source)


class _Remembered(Manifest):
    def __init__(self, source: bytes, data: Entry, places: _Places) -> None:
        self.source, self.data, self._places = source, data, places

    def at(self, *path: str | int) -> Position:
        if len(path) > _DEEPEST_PLACE_KEPT:
            return super().at(*path)
        return (
            Position(MANIFEST, *self._places[path]) if path in self._places else self.at(*path[:-1])
        )

    @cached_property
    def _parsed(self) -> Manifest:
        return _parse(self.source)

    def __getattr__(self, name: str) -> Any:
        """The YAML's `keys` and `nodes`."""
        return getattr(self._parsed, name)
