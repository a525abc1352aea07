"""Decide which occurrences of types are the same type."""

from collections.abc import Hashable, Iterable, Sequence


def group(looks: Sequence[Hashable], uses: Sequence[Sequence[int]]) -> list[list[int]]:
    """Group the indexes of those that look alike and use like types, keeping their order."""
    groups = _by_equality(looks)
    while True:
        numbers = [0] * len(looks)
        for number, members in enumerate(groups):
            for member in members:
                numbers[member] = number
        refined = _by_equality(
            (number, *[numbers[other] for other in used])
            for number, used in zip(numbers, uses, strict=True)
        )
        if len(refined) == len(groups):
            return groups
        groups = refined


def _by_equality(values: Iterable[Hashable]) -> list[list[int]]:
    groups: dict[Hashable, list[int]] = {}
    for index, value in enumerate(values):
        groups.setdefault(value, []).append(index)
    return list(groups.values())
