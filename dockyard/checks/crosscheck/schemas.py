"""Read a JSON Schema as a shape. It may have been edited by hand, so nothing in it is trusted."""

from typing import Any, TypeVar
from urllib.parse import unquote

from dockyard.checks.crosscheck.shapes import (
    BOOLEAN,
    NEVER,
    NULL,
    NUMBER,
    REST,
    STRING,
    UNKNOWN,
    Intersections,
    Shape,
    Slot,
    Slots,
    Structure,
    Unreadable,
    atoms,
    literal,
    primitive_of,
    property_names,
    union,
)
from dockyard_schema.basics import Schema

_T = TypeVar("_T")

_PRIMITIVES = {
    "boolean": BOOLEAN,
    "integer": NUMBER,
    "null": NULL,
    "number": NUMBER,
    "string": STRING,
}
_COMBINING = frozenset({"$ref", "allOf", "anyOf", "const", "enum", "not", "oneOf"})
_OF_OBJECTS = frozenset({"additionalProperties", "patternProperties", "properties"})
_OF_ARRAYS = frozenset({"items", "prefixItems"})
_KIND_WORDS: dict[type, str] = {dict: "an object", int: "an integer", list: "a list"}


def read_schema(root: object, inlined: dict[str, Shape]) -> Shape:
    """The shape of a schema.

    `inlined` is kept between calls, so that a type inlined in many schemas is read once.
    """
    return _SchemaReader(root, inlined).follow("#")


class _SchemaReader:
    def __init__(self, root: object, inlined: dict[str, Shape]) -> None:
        self._root = root
        self._inlined = inlined
        self._referring: dict[str, Shape] = {}
        self._followed: dict[str, Shape | None] = {}
        self._intersections = Intersections()

    def follow(self, reference: object) -> Shape:
        if not isinstance(reference, str) or reference.partition("/")[0] != "#":
            raise Unreadable(f"`$ref` {reference!r} does not point into the same schema")
        if reference not in self._followed:
            self._followed[reference] = None
            self._followed[reference] = self._read(self._target_of(reference))
        if (shape := self._followed[reference]) is None:
            raise Unreadable(f"`$ref` {reference!r} is defined as itself")
        return shape

    def _target_of(self, reference: str) -> object:
        target: Any = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                name = step.replace("~1", "/").replace("~0", "~")
                target = target[int(name) if isinstance(target, list) else name]
        except (LookupError, TypeError, ValueError):
            raise Unreadable(f"`$ref` {reference!r} points at nothing") from None
        return target

    def _read_member(self, schema: object) -> Shape:
        text = repr(schema)
        # A reference means something else in another schema.
        known = self._referring if "$ref" in text else self._inlined
        if text not in known:
            known[text] = self._read(schema)
        return known[text]

    def _read(self, schema: object) -> Shape:
        if not isinstance(schema, dict):
            if isinstance(schema, bool):
                return UNKNOWN if schema else NEVER
            raise Unreadable(f"{schema!r:.40} stands where a schema should")
        if _COMBINING.isdisjoint(schema):
            return self._read_type(schema)
        if schema.get("not") in ({}, True):
            return NEVER

        parts = [self.follow(schema["$ref"])] if "$ref" in schema else []
        if "const" in schema:
            parts.append(_value_shape(schema["const"]))
        if "enum" in schema:
            parts.append(union(map(_value_shape, _keyword(schema, "enum", list))))
        for keyword in ("anyOf", "oneOf"):
            if keyword in schema:
                parts.append(union([self._read(arm) for arm in _keyword(schema, keyword, list)]))
        if "allOf" in schema:
            parts += [self._read(part) for part in _keyword(schema, "allOf", list)]
        combined = parts[0] if len(parts) == 1 else self._intersections.of(parts)

        typed = self._read_type(schema)
        if typed is UNKNOWN:
            return combined
        if combined != UNKNOWN and _OF_OBJECTS.isdisjoint(schema) and _OF_ARRAYS.isdisjoint(schema):
            return _of_same_kinds(combined, typed)
        return self._intersections.of((combined, typed))

    def _read_type(self, schema: Schema) -> Shape:
        declared = schema.get("type")
        if isinstance(declared, str):
            return _PRIMITIVES.get(declared) or self._read_structure(declared, schema)
        if "type" in schema:
            names = map(str, _keyword(schema, "type", list))
            return union(_PRIMITIVES.get(n) or self._read_structure(n, schema) for n in names)
        return self._read_structure("object", schema) if "properties" in schema else UNKNOWN

    def _read_structure(self, declared: str, schema: Schema) -> Shape:
        if declared == "object":
            return Structure(lambda: self._members(schema)).shape
        if declared == "array":
            return Structure(lambda: self._positions(schema), is_array=True).shape
        raise Unreadable(f"{declared!r:.40} is not a JSON type")

    def _members(self, schema: Schema) -> Slots:
        required = _keyword(schema, "required", list)
        if not all(isinstance(name, str) for name in required):
            raise Unreadable("`required` must be a list of names")
        needed = set(required)
        members: Slots = {
            name: Slot(self._read_member(member), name not in needed)
            for name, member in _keyword(schema, "properties", dict).items()
        }

        others = list(_keyword(schema, "patternProperties", dict).values())
        if schema.get("additionalProperties", False) is not False:
            others.append(schema["additionalProperties"])
        elif _OF_OBJECTS.isdisjoint(schema):
            others.append(True)
        if not others:
            return members

        values = union([self._read(other) for other in others])
        if members:
            # TypeScript makes every member fit the index signature, so that can say nothing more.
            return members | {REST: Slot(UNKNOWN, True)}
        names = property_names(self._read(schema.get("propertyNames", True)))
        if names is None:
            return {REST: Slot(values, True)}
        return {name: Slot(values, True) for name in names}

    def _positions(self, schema: Schema) -> Slots:
        most = _keyword(schema, "maxItems", int) if "maxItems" in schema else None
        fixed = _keyword(schema, "prefixItems", list)
        least = _keyword(schema, "minItems", int)
        positions: Slots = {
            index: Slot(self._read(item), index >= least) for index, item in enumerate(fixed)
        }
        if most != len(fixed):
            positions[REST] = Slot(self._read(schema.get("items", True)), True)
        return positions


def _keyword(schema: Schema, keyword: str, kind: type[_T]) -> _T:
    """The keyword's value, or an empty one of its kind where it is absent."""
    if keyword not in schema:
        return kind()
    value = schema[keyword]
    if not isinstance(value, kind):
        raise Unreadable(f"`{keyword}` must be {_KIND_WORDS[kind]}")
    return value


def _value_shape(value: Any) -> Shape:
    if isinstance(value, dict):
        return Structure(lambda: {k: Slot(_value_shape(v)) for k, v in value.items()}).shape
    if isinstance(value, list):
        return Structure(
            lambda: {index: Slot(_value_shape(item)) for index, item in enumerate(value)},
            is_array=True,
        ).shape
    try:
        return atoms(literal(value))
    except OverflowError:
        raise Unreadable("a number is too large for TypeScript") from None


def _of_same_kinds(shape: Shape, kinds: Shape) -> Shape:
    """The part of a union, or of a list of values, that a `type` beside it still allows."""
    containers = {arm.is_array for arm in kinds.arms}
    return Shape(
        frozenset(atom for atom in shape.atoms if primitive_of(atom) in kinds.atoms),
        tuple(arm for arm in shape.arms if arm.is_array in containers),
    )
