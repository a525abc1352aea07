"""What the child process makes of one contract. It crosses to the parent, and into the cache."""

from typing import Literal, TypedDict

from dockyard_schema.basics import Schema

Usage = Literal["input", "output"]

Place = tuple[str, int, int]
"""A `Position` as JSON can carry it."""


class Definition(TypedDict):
    """A named type. Its schema refers to others by their keys in `Shape.types`."""

    label: str
    schema: Schema
    uses: list[str]
    source: Place | None
    fields: dict[str, Place]


class Shape(TypedDict):
    root: str
    types: dict[str, Definition]
    published: Schema
