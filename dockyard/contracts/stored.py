"""The IR's contracts and named types, each unpacked from its module's answer when it is read."""

import marshal
from functools import cached_property
from typing import Any

from pydantic_core import from_json

from dockyard.cache.facts import digest_text
from dockyard.cache.memo import Shelf, Stamped
from dockyard.contracts.shapes import Answer, Details
from dockyard_schema.basics import Position, Schema
from dockyard_schema.ir import App, Contract, NamedType
from dockyard_schema.walk import reference_to

_set = object.__setattr__


class LinkedModule:
    """An answer, with the name and the usage that each of its types has in the project."""

    def __init__(self, answer: Answer, names: list[str], usages: list[str], shelf: Shelf) -> None:
        self.names, self.shelf = names, shelf
        self.stamp = digest_text([answer["stamp"], names, usages])[:24]
        self._answer = answer

    @cached_property
    def details(self) -> Details:
        details: Details = marshal.loads(self._answer["details"])
        return details

    def schema(self, index: int) -> Schema:
        outlines, encoded = self._answer["types"], self.details[index][0]
        for used in set(outlines[index][4]):
            encoded = encoded.replace(_reference(outlines[used][0]), self._marked_references[used])
        schema: Schema = from_json(encoded.replace(b"\0", b""))
        return schema

    @cached_property
    def _marked_references(self) -> list[bytes]:
        """A zero byte, which JSON never holds, keeps a name from being taken for another's key."""
        return [_reference(name).replace(b":", b":\0", 1) for name in self.names]


def _reference(name: str) -> bytes:
    return f'"$ref":"{reference_to(name)}"'.encode()


class StoredContract(Contract, Stamped):
    def __init__(
        self, ref: str, usage: str, entry: tuple[int, str | None, str], module: LinkedModule
    ) -> None:
        _set(self, "ref", ref)
        _set(self, "name", module.names[entry[0]])
        vars(self).update(entry=entry, shelf=module.shelf, stamp=f"{module.stamp}{usage}{ref}")

    entry: tuple[int, str | None, str]

    @property
    def description(self) -> str | None:
        return self.entry[1]

    @property
    def schema_text(self) -> str:
        return self.entry[2]

    @cached_property
    def schema(self) -> Schema:
        schema: Schema = from_json(self.schema_text)
        return schema


class StoredType(NamedType, Stamped):
    def __init__(self, ref: str, usage: str, index: int, module: LinkedModule) -> None:
        _set(self, "name", module.names[index])
        _set(self, "ref", ref)
        _set(self, "usage", usage)
        vars(self).update(
            index=index, module=module, shelf=module.shelf, stamp=f"{module.stamp}{index}"
        )

    index: int
    module: LinkedModule

    @cached_property
    def schema(self) -> Schema:
        return self.module.schema(self.index)

    @property
    def description(self) -> Any:
        return self.schema.get("description")

    @property
    def source(self) -> Position | None:
        place = self.module.details[self.index][1]
        return Position(*place) if place else None

    @cached_property
    def field_sources(self) -> dict[str, Position]:
        places = self.module.details[self.index][2]
        return {name: Position(*place) for name, place in places.items()}


class StoredApp(App, Stamped):
    """Its stamp covers all but the schemas and the types."""
