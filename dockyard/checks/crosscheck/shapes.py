"""The form in which a TypeScript type and a JSON Schema can be compared."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

_MOST_MERGES = 20_000


class Unreadable(Exception):
    """A type or schema that has no shape. `offset` is a byte of the TypeScript source."""

    def __init__(self, reason: str, offset: int | None = None) -> None:
        super().__init__(reason)
        self.offset = offset


class Shape(NamedTuple):
    """A flat union. Its atoms are primitives and literals, spelled as TypeScript would."""

    atoms: frozenset[str] = frozenset()
    arms: tuple["Structure", ...] = ()


class Slot(NamedTuple):
    """A member of an object, or a position of a tuple."""

    shape: Shape
    optional: bool = False
    offset: int | None = None


REST = -1
"""The key of an object's index signature, and of an array's items past its fixed positions."""

Slots = dict[str | int, Slot]


class Structure:
    """An object or an array. Its slots are read on first use, so types may refer to themselves."""

    __slots__ = ("_read", "_slots", "is_array", "offset")

    def __init__(
        self, read: Callable[[], Slots], *, is_array: bool = False, offset: int | None = None
    ) -> None:
        self._read = read
        self._slots: Slots | None = None
        self.is_array = is_array
        self.offset = offset

    @property
    def slots(self) -> Slots:
        if self._slots is None:
            slots = self._read()
            # `never[]` is `[]`, and `Record<string, never>` is an object without members.
            if REST in slots and slots[REST].shape == NEVER and (self.is_array or len(slots) == 1):
                del slots[REST]
            self._slots = slots
        return self._slots

    @property
    def shape(self) -> Shape:
        return Shape(NEVER.atoms, (self,))


def atoms(*names: str) -> Shape:
    return Shape(frozenset(names))


NEVER = atoms()
UNKNOWN = atoms("unknown")
UNDEFINED = atoms("undefined")
STRING = atoms("string")
NUMBER = atoms("number")
BOOLEAN = atoms("true", "false")
NULL = atoms("null")


def literal(value: str | float | None) -> str:
    """The atom of one value. As in JavaScript, `1`, `1.0` and `1e0` are the same number."""
    if value is None or isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return repr(float(value) + 0.0).removesuffix(".0")


def primitive_of(atom: str) -> str:
    """`string` for a string literal, `number` for a number literal, else the atom itself."""
    if atom[0] == '"':
        return "string"
    return "number" if atom[0] in "-0123456789" else atom


def property_names(keys: Shape) -> list[str] | None:
    """The names that a union of literals allows as keys; None for any other shape."""
    if keys.arms or not keys.atoms.isdisjoint(("string", "number", "unknown")):
        return None
    return [json.loads(atom) if atom[0] == '"' else atom for atom in sorted(keys.atoms)]


def union(shapes: Iterable[Shape]) -> Shape:
    found: set[str] = set()
    arms: list[Structure] = []
    for shape in shapes:
        found |= shape.atoms
        arms += shape.arms
    if "unknown" in found:
        return UNKNOWN
    if "string" in found or "number" in found:
        found = {
            atom for atom in found if (wide := primitive_of(atom)) == atom or wide not in found
        }
    return Shape(frozenset(found), tuple(dict.fromkeys(arms)))


class Intersections:
    """Merges shapes. It remembers what each merge was made of, so that recursive ones end."""

    def __init__(self) -> None:
        self._merged: dict[frozenset[Structure], Structure] = {}
        self._parts: dict[Structure, frozenset[Structure]] = {}

    def of(self, shapes: Iterable[Shape]) -> Shape:
        result = UNKNOWN
        for shape in shapes:
            if result == UNKNOWN:
                result = shape
            elif shape != UNKNOWN:
                arms = dict.fromkeys(
                    self._merge(left, right)
                    for left in result.arms
                    for right in shape.arms
                    if left.is_array == right.is_array
                )
                shared = _allowed(result, shape) | _allowed(shape, result)
                result = Shape(shared, tuple(arms))
        return result

    def _merge(self, left: Structure, right: Structure) -> Structure:
        parts = self._parts.get(left, frozenset([left])).union(self._parts.get(right, [right]))
        if parts not in self._merged:
            if len(self._merged) >= _MOST_MERGES:
                raise Unreadable("intersections multiply into too many alternatives", left.offset)
            merged = Structure(
                lambda: self._merge_slots(left.slots, right.slots, left.is_array),
                is_array=left.is_array,
                offset=left.offset,
            )
            self._merged[parts], self._parts[merged] = merged, parts
        return self._merged[parts]

    def _merge_slots(self, left: Slots, right: Slots, is_array: bool) -> Slots:
        def slot_of(side: Mapping[str | int, Slot], key: str | int) -> Slot:
            if key in side:
                return side[key]
            if is_array:
                return Slot(side[REST].shape if REST in side else NEVER, optional=True)
            return Slot(UNKNOWN, optional=True)

        merged: Slots = {}
        for key in left | right:
            one, other = slot_of(left, key), slot_of(right, key)
            shape = self.of((one.shape, other.shape))
            merged[key] = Slot(shape, one.optional and other.optional, one.offset or other.offset)
        return merged


def _allowed(shape: Shape, by: Shape) -> frozenset[str]:
    return frozenset(a for a in shape.atoms if a in by.atoms or primitive_of(a) in by.atoms)
