"""Say where, and how, a TypeScript shape differs from its schema's."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from dockyard.checks.crosscheck.equivalence import Groups, look_of
from dockyard.checks.crosscheck.shapes import BOOLEAN, REST, Shape, Slot, Structure, literal

_MOST_SHOWN = 6
_MOST_CANDIDATES = 50


class Difference(NamedTuple):
    path: str
    in_typescript: str
    in_schema: str
    offset: int | None


def differences(typescript: Slot, schema: Shape, path: str, groups: Groups) -> Iterator[Difference]:
    """Each difference once, under the shortest path that leads to it."""
    pending = deque([(path, typescript.shape, schema, typescript.offset)])
    seen: set[tuple[Structure, int]] = set()
    while pending:
        path, written, wanted, offset = pending.popleft()
        extra = _arms_not_in(written, wanted, groups)
        lacking = _arms_not_in(wanted, written, groups)
        pairs = _pair_up(extra, lacking)
        if written.atoms != wanted.atoms or not len(pairs) == len(extra) == len(lacking):
            sides = _describe(written, wanted, extra), _describe(wanted, written, lacking)
            yield Difference(path, *sides, offset)

        for ours, theirs in pairs:
            if (ours, groups[theirs]) in seen:
                continue
            seen.add((ours, groups[theirs]))
            for key in ours.slots | theirs.slots:
                one, other = ours.slots.get(key), theirs.slots.get(key)
                inner = path + _step(key, ours.is_array)
                place = (one and one.offset) or ours.offset or offset
                if one and other:
                    if one.optional != other.optional:
                        yield Difference(inner, _presence(one), _presence(other), place)
                    pending.append((inner, one.shape, other.shape, place))
                else:
                    sides = _describe_slot(one), _describe_slot(other)
                    yield Difference(inner, *sides, place)


def _arms_not_in(shape: Shape, other: Shape, groups: Groups) -> list[Structure]:
    matched = {groups[arm] for arm in other.arms}
    return list({groups[arm]: arm for arm in shape.arms if groups[arm] not in matched}.values())


def _pair_up(ours: list[Structure], theirs: list[Structure]) -> list[tuple[Structure, Structure]]:
    """Guess which arm of one union was meant to be which arm of the other."""
    by_look: dict[Hashable, deque[Structure]] = defaultdict(deque)
    for arm in theirs:
        by_look[look_of(arm)].append(arm)
    pairs, unpaired = [], []
    for arm in ours:
        if twins := by_look.get(look_of(arm)):
            pairs.append((arm, twins.popleft()))
        else:
            unpaired.append(arm)

    left = [arm for twins in by_look.values() for arm in twins]
    for arm in unpaired:
        likeness = {
            other: _likeness(arm, other)
            for other in left[:_MOST_CANDIDATES]
            if other.is_array == arm.is_array
        }
        if likeness:
            nearest = max(likeness, key=likeness.__getitem__)
            left.remove(nearest)
            pairs.append((arm, nearest))
    return pairs


def _likeness(one: Structure, other: Structure) -> int:
    shared = one.slots.keys() & other.slots.keys()
    return sum(1 + (one.slots[key].shape.atoms == other.slots[key].shape.atoms) for key in shared)


def _step(key: str | int, is_array: bool) -> str:
    if key == REST:
        return "[]" if is_array else "[key]"
    if isinstance(key, int):
        return f"[{key}]"
    return f".{key}" if key.replace("-", "_").isidentifier() else f"[{literal(key)}]"


def _presence(slot: Slot) -> str:
    return "optional" if slot.optional else "required"


def _describe_slot(slot: Slot | None) -> str:
    return _describe(slot.shape, slot.shape, ()) if slot else "absent"


def _describe(shape: Shape, other: Shape, unmatched: Sequence[Structure]) -> str:
    """A short spelling of `shape`. If it must be cut, what `other` lacks is kept."""
    words = [_outline(arm) for arm in dict.fromkeys((*unmatched, *shape.arms))]
    words += _atom_words(shape)
    if len(words) > _MOST_SHOWN:
        shared = other.atoms | {_outline(arm) for arm in other.arms}
        words = [*sorted(words, key=shared.__contains__)[:_MOST_SHOWN], "..."]
    return f"`{' | '.join(words) or 'never'}`"


def _atom_words(shape: Shape) -> list[str]:
    words = shape.atoms
    if words >= BOOLEAN.atoms:
        words = words - BOOLEAN.atoms | {"boolean"}
    return sorted(words, key=lambda word: (word == "null", word))


def _outline(structure: Structure) -> str:
    slots = structure.slots
    if not structure.is_array:
        members = [_outline_member(key, slot) for key, slot in slots.items()]
        return f"{{ {_shortened(members)} }}" if members else "{}"
    if slots.keys() == {REST}:
        return f"Array<{_outline_item(slots[REST])}>"
    items = ["..." if key == REST else _outline_item(slot) for key, slot in slots.items()]
    return f"[{_shortened(items)}]"


def _outline_member(key: str | int, slot: Slot) -> str:
    if key == REST:
        return "[key: string]"
    is_tag = len(slot.shape.atoms) == 1 and min(slot.shape.atoms).startswith('"')
    name = _step(key, is_array=False).removeprefix(".")
    return f"{name}: {min(slot.shape.atoms)}" if is_tag else name


def _outline_item(slot: Slot) -> str:
    words = dict.fromkeys("[...]" if arm.is_array else "{...}" for arm in slot.shape.arms)
    return _shortened([*words, *_atom_words(slot.shape)], " | ") or "never"


def _shortened(words: list[str], separator: str = ", ") -> str:
    return separator.join(words if len(words) <= _MOST_SHOWN else [*words[:_MOST_SHOWN], "..."])
