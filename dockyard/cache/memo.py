"""Keep what is worked out from a part of the IR for as long as that part stays the same."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar, TypeVarTuple

_Subjects = TypeVarTuple("_Subjects")
_Value = TypeVar("_Value")


class Shelf:
    """What was worked out from one part of the contracts. Only what a run uses is saved again."""

    def __init__(self, stored: dict[Hashable, Any]) -> None:
        self.stored = stored
        self.used: dict[Hashable, Any] = {}
        self.has_grown = False

    def put(self, key: Hashable, value: Any) -> None:
        self.used[key] = self.stored[key] = value
        self.has_grown = True


class Stamped:
    """A part of the IR that can be recognised in a later run."""

    stamp: str
    shelf: Shelf | None = None


def remembered(
    purpose: Hashable, make: Callable[[*_Subjects], _Value], *subjects: *_Subjects
) -> _Value:
    """`make(*subjects)`, or what that gave in an earlier run. It must return plain data.

    A subject is a contract, a named type, the app or None. The result may depend on nothing but
    `purpose`, the subjects and the types that they use; not on a type's line and column, nor on the
    schemas inside the app. Only the built-in generators run where results are kept.
    """
    shelf, key = _place_of(purpose, subjects)
    value: _Value
    if shelf and key in shelf.stored:
        shelf.used[key] = value = shelf.stored[key]
    else:
        value = make(*subjects)
        if shelf:
            shelf.put(key, value)
    return value


def is_marked(purpose: Hashable, *subjects: object) -> bool:
    shelf, key = _place_of(purpose, subjects)
    if not shelf or key not in shelf.stored:
        return False
    shelf.used[key] = True
    return True


def mark(purpose: Hashable, *subjects: object) -> None:
    """Note that the subjects have passed a check."""
    shelf, key = _place_of(purpose, subjects)
    if shelf:
        shelf.put(key, True)


def _place_of(purpose: Hashable, subjects: tuple[object, ...]) -> tuple[Shelf | None, Hashable]:
    shelf, key = None, [purpose]
    for subject in subjects:
        if subject is None:
            key.append(None)
        elif isinstance(subject, Stamped) and subject.shelf:
            shelf = shelf or subject.shelf
            key.append(subject.stamp)
        else:
            return None, None
    return shelf, tuple(key)
