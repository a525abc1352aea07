"""A manifest that has been read: its values, and where each one stands."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from dockyard.manifest.names import dotted, python_name
from dockyard.manifest.nodes import Node
from dockyard_schema.ir import Position
from dockyard_schema.problems import ValuePath

Entry = dict[str, Any]


@dataclass(frozen=True)
class Manifest:
    data: Entry
    keys: dict[ValuePath, Node]
    nodes: dict[ValuePath, Node]

    @property
    def package(self) -> str:
        package: str = self.data.get("package") or self.data["name"].replace("-", "_")
        return package

    @property
    def quality(self) -> Entry:
        quality: Entry = self.data.get("quality", {})
        return quality

    def entries(self, section: str) -> Iterator[tuple[ValuePath, Entry]]:
        """Each item of a top-level list, with its path."""
        for index, entry in enumerate(self.data.get(section, ())):
            yield (section, index), entry

    def handler_of(self, entry: Entry) -> str:
        """The handler of a tool, prompt or resource."""
        default = f"{self.package}.handlers.{python_name(entry['name'])}"
        return dotted(entry.get("handler", default))

    def at(self, *path: str | int) -> Position:
        """Where a value stands or, if it was left out, the nearest thing that holds it."""
        while path not in self.nodes:
            path = path[:-1]
        return self.nodes[path].position

    def at_key(self, *path: str | int) -> Position:
        return self.keys[path].position if path in self.keys else self.at(*path)
