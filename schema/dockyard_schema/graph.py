"""The typed graph: each contract's type as nodes, so that a generator need not read JSON Schema.

In JSON, a node's `kind` says which of these classes it is.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from dockyard_schema.basics import Position

ScalarKind = Literal["string", "integer", "number", "boolean", "null", "any", "never"]


@dataclass(frozen=True, kw_only=True)
class Node:
    """What every kind of type has."""

    constraints: dict[str, Any] = field(default_factory=dict)
    """The JSON Schema keywords that the node's other fields do not express, such as `minimum`."""
    examples: tuple[Any, ...] = ()
    """The examples that fit the type."""


@dataclass(frozen=True)
class Scalar(Node):
    """A value with no parts. `any` takes every JSON value, and `never` takes none."""

    kind: ScalarKind
    format: str | None = None
    """Such as `date-time` or `uuid`."""
    content: "Type | None" = None
    """For a string that holds JSON, the type of what it holds."""


@dataclass(frozen=True)
class Member:
    """One value of an enum."""

    value: Any
    name: str | None = None
    """Its name in the Python enum. Null for a plain value in a `Literal`."""
    description: str | None = None
    enum: str | None = None
    """In a `Literal` or a map's keys: the entry of `app.types` that it is a member of, if any."""


@dataclass(frozen=True)
class Enum(Node):
    """One of a fixed set of values: a Python enum or a `Literal`."""

    members: tuple[Member, ...]
    kind: Literal["enum"] = "enum"

    @property
    def of(self) -> str | None:
        """The named enum that all the members come from, as in `Literal[Colour.RED]`."""
        enums = {member.enum for member in self.members}
        return enums.pop() if len(enums) == 1 else None


@dataclass(frozen=True)
class Field:
    name: str
    """Its name in JSON."""
    python_name: str
    """Its name in the Python class, which differs if it has an alias."""
    type: "Type"
    required: bool
    has_default: bool = False
    default: Any = None
    """As JSON. It means nothing unless `has_default`."""
    description: str | None = None
    deprecated: bool = False
    source: Position | None = None
    """Null for a field from outside the project."""


@dataclass(frozen=True)
class Object(Node):
    """A model, a dataclass or a TypedDict."""

    fields: tuple[Field, ...]
    extra: "Type | None" = None
    """The type of the keys' values beyond `fields`, if the object declares any."""
    closed: bool = False
    """Whether a key beyond `fields` is refused."""
    kind: Literal["object"] = "object"


@dataclass(frozen=True)
class Map(Node):
    """An object with any number of keys, which are always strings in JSON."""

    keys: "Type"
    values: "Type"
    kind: Literal["map"] = "map"


@dataclass(frozen=True)
class List(Node):
    """A list or a set. A set has the constraint `uniqueItems`."""

    item: "Type"
    kind: Literal["list"] = "list"


@dataclass(frozen=True)
class Tuple(Node):
    """A list with a type for each position."""

    items: tuple["Type", ...]
    required: int
    """How many of the `items` must be there."""
    rest: "Type | None" = None
    """The type of any further items. Null if there may be none."""
    defaults: tuple[Any, ...] = ()
    """For each item that is not required, its default as JSON, or null if it has none."""
    kind: Literal["tuple"] = "tuple"


@dataclass(frozen=True)
class Case:
    """One value of a union's tag, and the arm that it selects."""

    value: Any
    type: "Type"


@dataclass(frozen=True)
class Tag:
    """The discriminator of a union."""

    name: str
    """The JSON name of the field that tells the arms apart."""
    cases: tuple[Case, ...]


@dataclass(frozen=True)
class Union(Node):
    """Any one of its arms. `X | None` is a union with a `null` arm."""

    arms: tuple["Type", ...]
    tag: Tag | None = None
    """Null unless the contract declares a discriminator. A `null` arm has no case."""
    kind: Literal["union"] = "union"

    @property
    def nullable(self) -> bool:
        """Whether one of the arms is `null`."""
        return any(arm.kind == "null" for arm in self.arms)

    @property
    def without_null(self) -> "Type":
        """`X` for `X | None`, and otherwise the union of the arms that are not `null`."""
        arms = tuple(arm for arm in self.arms if arm.kind != "null")
        return arms[0] if len(arms) == 1 else Union(arms, self.tag, constraints=self.constraints)


@dataclass(frozen=True)
class Intersection(Node):
    """All of its parts at once. Only a schema that was written by hand has one."""

    parts: tuple["Type", ...]
    kind: Literal["intersection"] = "intersection"


@dataclass(frozen=True)
class Reference(Node):
    """A use of a named type."""

    name: str
    """Its entry in `app.types`."""
    kind: Literal["reference"] = "reference"


Type = Scalar | Enum | Object | Map | List | Tuple | Union | Intersection | Reference


@dataclass(frozen=True)
class Generic:
    """What a named type such as `Page[Berth]` was made from."""

    ref: str
    """The generic Python type, as `package.module.Page`."""
    arguments: tuple[Type, ...]


def nodes_in(node: Type) -> Iterator[Type]:
    """Yield `node` and every type inside it, without following references."""
    yield node
    inner: tuple[Type | None, ...] = ()
    match node:
        case Scalar():
            inner = (node.content,)
        case Object():
            inner = (*(member.type for member in node.fields), node.extra)
        case Map():
            inner = (node.keys, node.values)
        case List():
            inner = (node.item,)
        case Tuple():
            inner = (*node.items, node.rest)
        case Union():
            inner = node.arms
        case Intersection():
            inner = node.parts
    for child in filter(None, inner):
        yield from nodes_in(child)


def reachable(names: Iterable[str], uses: Callable[[str], Iterable[str]]) -> list[str]:
    """These names and all that they use, directly or not, sorted."""
    reached = set(names)
    pending = list(reached)
    while pending:
        for used in uses(pending.pop()):
            if used not in reached:
                reached.add(used)
                pending.append(used)
    return sorted(reached)
