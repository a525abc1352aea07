"""Join the answers of all parts into one set of named types."""

from collections.abc import Mapping

from dockyard.cache.store import Cache
from dockyard.resolve.contracts.grouping import group
from dockyard.resolve.contracts.names import Naming, choose_names
from dockyard.resolve.contracts.shapes import Answer, Outline, Part, Usage
from dockyard.resolve.contracts.stored import LinkedPart, StoredContract, StoredType
from dockyard_schema.ir import NamedType

Use = tuple[str, Usage]
"""A reference, and which way it is used."""


def link(
    answers: Mapping[Part, Answer], cache: Cache
) -> tuple[dict[Use, StoredContract], tuple[NamedType, ...]]:
    outlines: list[Outline] = []
    homes, uses, starts = [], [], {}
    for part, answer in answers.items():
        starts[part] = start = len(outlines)
        outlines += map(Outline._make, answer["types"])
        homes += [part] * len(answer["types"])
        uses += [[start + used for used in outline.uses] for outline in outlines[start:]]
    groups = group([(outline.label, outline.form) for outline in outlines], uses)

    namings, chosen = [], []
    for members in groups:
        first = outlines[members[0]]
        outputs = [member for member in members if outlines[member].usage == "output"]
        is_both = 0 < len(outputs) < len(members)
        namings.append(Naming(first.label, "both" if is_both else first.usage, first.owner))
        chosen.append((outputs or members)[0])
    names, usages = [""] * len(outlines), [""] * len(outlines)
    for members, naming, name in zip(groups, namings, choose_names(namings), strict=True):
        for member in members:
            names[member], usages[member] = name, naming.usage

    parts, contracts = {}, {}
    for part, answer in answers.items():
        own = slice(starts[part], starts[part] + len(answer["types"]))
        parts[part] = linked = LinkedPart(
            answer, outlines[own], names[own], usages[own], cache.shelf(str(part))
        )
        for (usage, name), entry in answer["contracts"].items():
            reference = f"{part[0]}.{name}"
            contracts[reference, usage] = StoredContract(reference, usage, entry, linked)
    types = [
        StoredType(naming.label, naming.usage, n - starts[homes[n]], parts[homes[n]])
        for naming, n in zip(namings, chosen, strict=True)
    ]
    return contracts, tuple(sorted(types, key=lambda named: named.name))
