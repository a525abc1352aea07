"""Join the shapes of all contracts into one set of named types."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

from dockyard.contracts.names import Naming, choose_names
from dockyard.contracts.resolve import Use
from dockyard.contracts.shapes import Definition, Shape, Usage
from dockyard_schema.ir import Contract, NamedType, Position, Schema
from dockyard_schema.walk import rename_references


@dataclass(slots=True)
class _Occurrence:
    """A type as one contract sees it."""

    definition: Definition
    usage: Usage
    siblings: dict[str, "_Occurrence"] = field(repr=False)
    owner: str
    group: int = 0
    """Shared by the occurrences that are the same type."""


def link(shapes: dict[Use, Shape]) -> tuple[dict[Use, Contract], tuple[NamedType, ...]]:
    occurrences: list[_Occurrence] = []
    roots = {}
    for use in sorted(shapes):
        shape = shapes[use]
        owner = shape["types"][shape["root"]]["label"]
        siblings: dict[str, _Occurrence] = {}
        for key, definition in shape["types"].items():
            siblings[key] = _Occurrence(definition, use[1], siblings, owner)
        occurrences += siblings.values()
        roots[use] = siblings[shape["root"]]

    groups = _group(occurrences)
    namings = [Naming(g[0].definition["label"], _usage(g), g[0].owner) for g in groups]
    names = choose_names(namings)
    types = sorted((_named_type(group, names) for group in groups), key=lambda named: named.name)
    contracts = {
        use: Contract(use[0], names[root.group], shapes[use]["published"])
        for use, root in roots.items()
    }
    return contracts, tuple(types)


def _group(occurrences: list[_Occurrence]) -> list[list[_Occurrence]]:
    """Two occurrences are one type if their schemas are equal, and so are those of all they use."""
    forms: defaultdict[str, list[tuple[Schema, int]]] = defaultdict(list)
    count = 0
    for occurrence in occurrences:
        form = _open_form(occurrence.definition["schema"])
        known = forms[occurrence.definition["label"]]
        occurrence.group = next((group for other, group in known if other == form), count)
        if occurrence.group == count:
            known.append((form, count))
            count += 1
    while True:
        split: defaultdict[tuple[int, ...], list[_Occurrence]] = defaultdict(list)
        for occurrence in occurrences:
            used = (occurrence.siblings[key].group for key in occurrence.definition["uses"])
            split[occurrence.group, *used].append(occurrence)
        for number, group in enumerate(split.values()):
            for occurrence in group:
                occurrence.group = number
        if len(split) == count:
            return list(split.values())
        count = len(split)


def _open_form(schema: Schema) -> Schema:
    """Being closed does not make an input another type than the same output."""
    if schema.get("additionalProperties") is not False:
        return schema
    return {k: value for k, value in schema.items() if k != "additionalProperties"}


def _usage(group: list[_Occurrence]) -> Literal["input", "output", "both"]:
    return "both" if len({member.usage for member in group}) > 1 else group[0].usage


def _named_type(group: list[_Occurrence], names: list[str]) -> NamedType:
    chosen = next((member for member in group if member.usage == "output"), group[0])
    definition, schema = chosen.definition, chosen.definition["schema"]
    if definition["uses"]:
        used = {key: names[chosen.siblings[key].group] for key in definition["uses"]}
        schema = rename_references(schema, used)
    return NamedType(
        name=names[chosen.group],
        ref=definition["label"],
        usage=_usage(group),
        description=schema.get("description"),
        schema=schema,
        source=Position(*definition["source"]) if definition["source"] else None,
        field_sources={name: Position(*place) for name, place in definition["fields"].items()},
    )
