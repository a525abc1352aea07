"""Note which enum each value comes from, where a schema spells values out and refers to no enum.

That is so for `Literal[Colour.RED]`, and for the keys of a map when they are not strings.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any

from dockyard_schema.basics import Schema
from dockyard_schema.core import core_schema_of
from dockyard_schema.problems import options_of

MEMBERS = "x-dockyard-members"
"""Lists the members in a schema. Each has the `repr` of its value there, the key of its enum's
definition, and the `repr` of its value in that."""


def with_literal_members(
    literal: Schema, expected: Sequence[Any], build: Callable[[Any], Schema]
) -> Schema:
    """A `Literal`'s schema, with a note of its members. `build` defines their enums."""
    keys = {}
    for cls in dict.fromkeys(type(value) for value in expected if isinstance(value, Enum)):
        # The members that the `Literal` leaves out need not have a JSON form.
        with suppress(ValueError, TypeError):
            keys[cls] = build(core_schema_of(cls)).get("$ref")
    members = [
        (repr(option), keys[type(value)], repr(option))
        for value, option in zip(expected, options_of(literal), strict=True)
        if keys.get(type(value))
    ]
    return literal | {MEMBERS: members} if members else literal


def with_key_members(keys: Schema, key_type: Schema, enum: str | None) -> Schema:
    """The schema of a map's keys as text, with a note of their members.

    `enum` is the key of the definition `key_type`, if that is an enum's.
    """
    texts = dict(zip(map(repr, options_of(key_type)), options_of(keys), strict=False))
    noted = [(value, enum, value) for value in texts] if enum else key_type.get(MEMBERS, ())
    members = [(repr(texts[value]), key, own) for value, key, own in noted if value in texts]
    return keys | {MEMBERS: members} if members else keys
