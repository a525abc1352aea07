"""In the child: pack one part's shapes as an answer, with each type in it once."""

import marshal
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from hashlib import sha256

from pydantic_core import to_json

from dockyard.base.diagnostics import Diagnostic
from dockyard.resolve.contracts.grouping import group
from dockyard.resolve.contracts.shapes import Answer, Details, Outline, Shape, Wanted
from dockyard_schema.basics import Schema, json_text

# The version of marshal whose bytes depend on the values alone, not on which are one object.
_UNSHARED = 2


def pack(
    shapes: Mapping[Wanted, Shape],
    faults: Mapping[Wanted, Sequence[Diagnostic]],
    diagnostics: Sequence[Diagnostic],
) -> Answer:
    occurrences = [(wanted, key) for wanted, shape in shapes.items() for key in shape["types"]]
    places = {occurrence: place for place, occurrence in enumerate(occurrences)}
    forms = _Forms()
    looks, uses = [], []
    for wanted, key in occurrences:
        definition = shapes[wanted]["types"][key]
        looks.append((wanted[0], key, forms.digest(key, definition["schema"])))
        uses.append([places[wanted, used] for used in definition["uses"]])
    groups = group(looks, uses)
    numbers = {member: number for number, members in enumerate(groups) for member in members}

    types = []
    details: Details = []
    for first, *_ in groups:
        wanted, key = occurrences[first]
        shape = shapes[wanted]
        definition, owner = shape["types"][key], shape["types"][shape["root"]]["label"]
        used = [numbers[place] for place in uses[first]]
        usage, _, form = looks[first]
        types.append(tuple(Outline(key, definition["label"], usage, form, used, owner)))
        fields = {_plain(name): place for name, place in definition["fields"].items()}
        details.append((to_json(definition["schema"]), definition["source"], fields))
    contracts = {
        wanted: (
            numbers[places[wanted, shape["root"]]],
            (text := shape["published"].get("description")) and _plain(text),
            json_text(shape["published"]),
        )
        for wanted, shape in shapes.items()
    }
    unplaced = [(schema, [*fields]) for schema, _, fields in details]
    return {
        "contracts": contracts,
        "types": types,
        "details": marshal.dumps(details),
        "stamp": sha256(marshal.dumps((contracts, types, unplaced), _UNSHARED)).hexdigest(),
        "faults": {wanted: [*map(asdict, found)] for wanted, found in faults.items() if found},
        "diagnostics": [*map(asdict, diagnostics)],
    }


class _Forms:
    """Digests schemas. A shared type comes up again for each contract, and comparing is quicker."""

    def __init__(self) -> None:
        self._known: defaultdict[str, list[tuple[Schema, bytes]]] = defaultdict(list)

    def digest(self, key: str, schema: Schema) -> bytes:
        for known, digest in self._known[key]:
            if known == schema:
                return digest
        digest = sha256(to_json(_open_form(schema))).digest()
        self._known[key].append((schema, digest))
        return digest


def _plain(text: str) -> str:
    """An alias or a description may be of a subclass, such as a `StrEnum`."""
    return str.__str__(text)


def _open_form(schema: Schema) -> Schema:
    """Being closed does not make an input another type than the same output."""
    if schema.get("additionalProperties") is not False:
        return schema
    return {k: value for k, value in schema.items() if k != "additionalProperties"}
