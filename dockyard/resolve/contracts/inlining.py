"""Make a contract's published schema. Hosts mishandle `$ref`, so little of it is left."""

from collections import Counter
from collections.abc import Iterator

from dockyard.resolve.contracts.definitions import HAND_WRITTEN
from dockyard.resolve.contracts.names import Naming, choose_names
from dockyard.resolve.contracts.records import Definition
from dockyard_schema.basics import Schema
from dockyard_schema.walk import map_children, reference_to, referenced_name

# Past these, a repeated or deeply nested type stays in `$defs`.
_MOST_SUBSCHEMAS = 1000
_MOST_NESTED_TYPES = 12
_SCALAR_TYPES = ("string", "integer", "number", "boolean", "null")


def publish(root: str, types: dict[str, Definition]) -> Schema:
    if not types[root]["uses"]:
        return types[root]["schema"]
    order, recursive = _leaves_first(root, types)
    kept = recursive | {key for key in types if key.startswith(HAND_WRITTEN)}
    _keep_deep_types(order, types, kept)
    if _inlined_size(root, order, types, kept) > _MOST_SUBSCHEMAS:
        uses = Counter(used for definition in types.values() for used in definition["uses"])
        kept |= {key for key, count in uses.items() if count > 1}
    names = _names(sorted(kept), types) if kept else {}

    inlined: dict[str, Schema] = {}

    def inline(schema: Schema) -> Schema:
        if schema.get("type") in _SCALAR_TYPES and len(schema) == 1 + ("description" in schema):
            return schema
        changed = map_children(schema, inline)
        if (key := referenced_name(changed)) in kept:
            changed["$ref"] = reference_to(names[key])
        elif key is not None:
            del changed["$ref"]
            return inlined[key] | changed
        return changed

    for key in order:
        inlined[key] = inline(types[key]["schema"]) if types[key]["uses"] else types[key]["schema"]
    definitions = {names[key]: inlined[key] for key in sorted(kept)}
    published = dict(inlined[root])
    # The root is spelled out even where it is recursive.
    for _ in definitions:
        if (name := referenced_name(published)) is not None:
            del published["$ref"]
            published = definitions[name] | published
    return published | {"$defs": definitions} if definitions else published


def _leaves_first(root: str, types: dict[str, Definition]) -> tuple[list[str], set[str]]:
    """Every key after those that it uses, and the keys at which a cycle closes."""
    order: list[str] = []
    recursive: set[str] = set()
    seen = {root}
    open_keys: dict[str, Iterator[str]] = {root: iter(types[root]["uses"])}
    while open_keys:
        key = next(reversed(open_keys))
        if (used := next(open_keys[key], None)) is None:
            del open_keys[key]
            order.append(key)
        elif used in open_keys:
            recursive.add(used)
        elif used not in seen:
            seen.add(used)
            open_keys[used] = iter(types[used]["uses"])
    return order, recursive


def _keep_deep_types(order: list[str], types: dict[str, Definition], kept: set[str]) -> None:
    heights: dict[str, int] = {}
    for key in order[:-1]:
        below = (heights.get(used, 0) for used in types[key]["uses"] if used not in kept)
        heights[key] = 1 + max(below, default=0)
        if heights[key] >= _MOST_NESTED_TYPES:
            kept.add(key)


def _inlined_size(root: str, order: list[str], types: dict[str, Definition], kept: set[str]) -> int:
    sizes: dict[str, int] = {}
    for key in order:
        own = types[key]["size"]
        sizes[key] = own + sum(sizes[used] for used in types[key]["uses"] if used not in kept)
    return sum(sizes[key] for key in kept | {root})


def _names(keys: list[str], types: dict[str, Definition]) -> dict[str, str]:
    chosen = choose_names([Naming(types[key]["label"]) for key in keys])
    written = {key: key.removeprefix(HAND_WRITTEN) for key in keys if key.startswith(HAND_WRITTEN)}
    return dict(zip(keys, chosen, strict=True)) | {
        key: name for key, name in written.items() if name not in chosen
    }
