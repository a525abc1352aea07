"""Give types names that are distinct, meaningful and the same on every run."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

# TypeScript's globals and utility types, and the one name that `contracts.ts` adds.
_RESERVED = frozenset(
    """
    Array ArrayBuffer AsyncIterable AsyncIterator Atomics Awaited BigInt Boolean Capitalize
    ConstructorParameters DataView Date Error Exclude Extract Function Generator Infinity
    InstanceType Intl Iterable Iterator JSON Lowercase Map Math NaN NoInfer NonNullable Number
    Object Omit Parameters Partial Pick Promise PropertyKey Proxy Readonly ReadonlyArray
    ReadonlyMap ReadonlySet Record Reflect RegExp Required ReturnType Set String Symbol ThisType
    Tools Uint8Array Uncapitalize Uppercase WeakMap WeakRef WeakSet
    """.split()  # noqa: SIM905
)
_DOTTED_NAME = re.compile(r"[\w.<>]+|[\[,|]")
_PLAIN_LABEL = re.compile(r"(?:\w++\.)*+([A-Z][A-Za-z0-9]*)")
_JOINING_WORDS = {"[": "Of", ",": "And", "|": "Or"}


class Naming(NamedTuple):
    """What a type's name can be made from."""

    label: str
    usage: str = ""
    owner: str = ""
    """The label of the first contract that reaches it."""


def choose_names(types: Sequence[Naming]) -> list[str]:
    """A distinct name for each type: its class's name, with what sets it apart if that is taken."""
    names = [_spell(naming.label) for naming in types]
    if len(set(names) - _RESERVED) == len(names):
        return names
    own_names = list(names)
    for refine in (_by_module, _by_usage, _by_owner):
        for group in _clashes(names):
            refined = refine([types[n] for n in group], names[group[0]])
            for index, name in zip(group, refined, strict=True):
                names[index] = name
    order = sorted(range(len(types)), key=lambda n: (names[n] != own_names[n], types[n].label))
    taken = Counter(_RESERVED)
    for index in order:
        if taken[names[index]]:
            names[index] = _top_package(types[index].label) + names[index]
        while taken[names[index]]:
            taken[names[index]] += 1
            names[index] += str(taken[names[index]])
        taken[names[index]] += 1
    return names


def _clashes(names: list[str]) -> Iterable[list[int]]:
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[name].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _by_module(group: list[Naming], name: str) -> list[str]:
    """`billing.Item` and `shipping.Item` become `BillingItem` and `ShippingItem`."""
    qualifiers = [
        set(_DOTTED_NAME.sub(r"\g<0> ", n.label).replace(".", " ").split()) for n in group
    ]
    common = set.intersection(*qualifiers)
    return [_spell_with(naming.label, lambda part: part not in common) for naming in group]


def _by_usage(group: list[Naming], name: str) -> list[str]:
    if len({naming.usage for naming in group}) == 1:
        return [name] * len(group)
    return [name + naming.usage.removeprefix("both").capitalize() for naming in group]


def _by_owner(group: list[Naming], name: str) -> list[str]:
    if len({naming.owner for naming in group}) == 1:
        return [name] * len(group)
    return [name if n.owner == n.label else _spell(n.owner) + name for n in group]


def _spell(label: str) -> str:
    """`harbour.Page[harbour.Berth]` becomes `PageOfBerth`."""
    if plain := _PLAIN_LABEL.fullmatch(label):
        return plain[1]
    return _spell_with(label, lambda part: False)


def _spell_with(label: str, keeps_qualifier: Callable[[str], bool]) -> str:
    words = []
    for token in _DOTTED_NAME.findall(label):
        *qualifiers, last = token.split(".")
        kept = [part for part in qualifiers if part != "<locals>" and keeps_qualifier(part)]
        words += [*map(_capitalized, kept), _JOINING_WORDS.get(last) or _capitalized(last)]
    name = "".join(words)
    return name if name.isidentifier() else f"Type{name}"


def _capitalized(word: str) -> str:
    return "".join(part[0].upper() + part[1:] for part in re.findall(r"[^\W_]+", word))


def _top_package(label: str) -> str:
    return _capitalized(label.partition(".")[0])
