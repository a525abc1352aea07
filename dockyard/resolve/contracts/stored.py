"""The IR's contracts and named types, each unpacked from its part's answer when it is read."""

import json
import marshal
from functools import cached_property
from typing import Any

from dockyard.cache.facts import digest_text
from dockyard.cache.memo import Shelf, Stamped
from dockyard.resolve.contracts.shapes import Answer, Details, Outline
from dockyard_schema.basics import Position, Schema
from dockyard_schema.ir import App, Contract, NamedType
from dockyard_schema.walk import reference_to

# The IR is frozen.
_set = object.__setattr__


class LinkedPart:
    """An answer, with the name and the usage that each of its types has in the project."""

    def __init__(
        self,
        answer: Answer,
        outlines: list[Outline],
        names: list[str],
        usages: list[str],
        shelf: Shelf,
    ) -> None:
        self.names, self.shelf = names, shelf
        self.stamp = digest_text([answer["stamp"], names, usages])[:24]
        self._packed, self._outlines = answer["details"], outlines

    @cached_property
    def _details(self) -> Details:
        details: Details = marshal.loads(self._packed)
        return details

    def schema(self, index: int) -> Schema:
        """Its references are renamed in the JSON text, which is far quicker than walking it."""
        encoded, _, _ = self._details[index]
        for used in set(self._outlines[index].uses):
            # JSON holds no zero byte, so what is renamed cannot be taken for another's key.
            renamed = _reference(self.names[used]).replace(b":", b":\0", 1)
            encoded = encoded.replace(_reference(self._outlines[used].key), renamed)
        schema: Schema = json.loads(encoded.replace(b"\0", b""))
        return schema

    def places(self, index: int) -> tuple[Position | None, dict[str, Position]]:
        _, source, fields = self._details[index]
        return source and Position(*source), {name: Position(*at) for name, at in fields.items()}


def _reference(name: str) -> bytes:
    return f'"$ref":"{reference_to(name)}"'.encode()


class StoredContract(Contract, Stamped):
    description: str | None
    _text: str

    def __init__(
        self, ref: str, usage: str, entry: tuple[int, str | None, str], part: LinkedPart
    ) -> None:
        index, description, text = entry
        _set(self, "ref", ref)
        _set(self, "name", part.names[index])
        stamp = f"{part.stamp}{usage}{ref}"
        vars(self).update(description=description, _text=text, shelf=part.shelf, stamp=stamp)

    @property
    def schema_text(self) -> str:
        return self._text

    @cached_property
    def schema(self) -> Schema:
        schema: Schema = json.loads(self._text)
        return schema


class StoredType(NamedType, Stamped):
    _index: int
    _part: LinkedPart

    def __init__(self, ref: str, usage: str, index: int, part: LinkedPart) -> None:
        _set(self, "name", part.names[index])
        _set(self, "ref", ref)
        _set(self, "usage", usage)
        stamp = f"{part.stamp}{index}"
        vars(self).update(_index=index, _part=part, shelf=part.shelf, stamp=stamp)

    @cached_property
    def schema(self) -> Schema:
        return self._part.schema(self._index)

    @property
    def description(self) -> Any:
        return self.schema.get("description")

    @property
    def source(self) -> Position | None:
        return self._part.places(self._index)[0]

    @cached_property
    def field_sources(self) -> dict[str, Position]:
        return self._part.places(self._index)[1]


class StoredApp(App, Stamped):
    """Its stamp covers all but the schemas and the types."""
