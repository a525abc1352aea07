"""What the child process makes of contracts. An `Answer` crosses to the parent and the cache."""

from typing import Any, Literal, NamedTuple, TypedDict

from dockyard_schema.basics import Schema

Usage = Literal["input", "output"]

Wanted = tuple[Usage, str]
"""Which way a contract is used, and its name in its module."""

Part = tuple[str, int]
"""A module, and which share of its contracts. Only a very large one has more than one."""

Place = tuple[str, int, int]
"""A `Position` as plain data."""

Demand = tuple[str, tuple[str, ...]]
"""The key of an arm of a tagged union, and the tags that it must require."""


class Definition(TypedDict):
    """A named type. Its schema refers to others by their keys in `Shape.types`."""

    label: str
    schema: Schema
    uses: list[str]
    demands: list[Demand]
    size: int
    """How many subschemas it has."""
    source: Place | None
    fields: dict[str, Place]


class Shape(TypedDict):
    """One contract."""

    root: str
    types: dict[str, Definition]
    published: Schema


class Outline(NamedTuple):
    """What linking needs of a type."""

    key: str
    label: str
    usage: Usage
    form: bytes
    """A digest of its schema."""
    uses: list[int]
    """Places in `Answer.types`."""
    owner: str
    """The label of the first contract that reaches it."""


Details = list[tuple[bytes, Place | None, dict[str, Place]]]
"""The rest of each type: its schema as JSON, and where it and its fields are declared."""


class Answer(TypedDict):
    """The contracts of one part. Most runs need few details, so those stay packed."""

    contracts: dict[Wanted, tuple[int, str | None, str]]
    """Each one's place in `types`, its description, and its published schema as JSON."""
    types: list[tuple[Any, ...]]
    """Each `Outline`, as a plain tuple."""
    details: bytes
    stamp: str
    """A digest of all the above but the lines and columns."""
    faults: dict[Wanted, list[dict[str, Any]]]
    """Diagnostics about a contract. One without a place belongs at the reference."""
    diagnostics: list[dict[str, Any]]
