"""Decide which structures are the same type, for all of them at once.

Structures that look alike start in one group, and a group is split until its members' slots lead
to the same groups. Nothing recurses, and sharing, cycles and the order of a union cost nothing.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable

from dockyard.checks.crosscheck.shapes import Shape, Structure

Groups = dict[Structure, int]


class Graph:
    """Every structure that the shapes added so far can reach."""

    def __init__(self) -> None:
        self._reached: dict[Structure, None] = {}

    def add(self, shape: Shape) -> None:
        """Read all that `shape` reaches. If some of it is unreadable, none of it is added."""
        found: dict[Structure, None] = {}
        pending = list(shape.arms)
        while pending:
            structure = pending.pop()
            if structure not in found and structure not in self._reached:
                found[structure] = None
                for slot in structure.slots.values():
                    pending += slot.shape.arms
        self._reached |= found

    def groups(self) -> Groups:
        """A number for each structure, which two share exactly when they are the same type."""
        looks: dict[Hashable, int] = {}
        groups = {each: looks.setdefault(look_of(each), len(looks)) for each in self._reached}
        sizes = Counter(groups.values())
        links = {
            structure: held
            for structure in self._reached
            if (held := [(key, s.shape.arms) for key, s in structure.slots.items() if s.shape.arms])
        }
        holders: dict[Structure, list[Structure]] = defaultdict(list)
        for holder, held in links.items():
            for _, arms in held:
                for arm in arms:
                    holders[arm].append(holder)

        group_of = groups.__getitem__
        unsettled = set(links)
        while unsettled:
            splits: dict[int, dict[Hashable, list[Structure]]] = defaultdict(dict)
            for structure in unsettled:
                leads_to = [(key, frozenset(map(group_of, arms))) for key, arms in links[structure]]
                splits[groups[structure]].setdefault(frozenset(leads_to), []).append(structure)
            unsettled = set()
            for group, split in splits.items():
                leaving = sorted(split.values(), key=len)
                if sum(map(len, leaving)) == sizes[group]:
                    leaving.pop()
                for members in leaving:
                    new_group = len(sizes)
                    sizes[new_group] = len(members)
                    sizes[group] -= len(members)
                    for member in members:
                        groups[member] = new_group
                        unsettled.update(holders.get(member, ()))
        return groups


def look_of(structure: Structure) -> Hashable:
    """All that can be seen of a structure without entering the structures in it."""
    slots = structure.slots.items()
    return structure.is_array, frozenset(
        [(key, optional, atoms, not arms) for key, ((atoms, arms), optional, _) in slots]
    )
