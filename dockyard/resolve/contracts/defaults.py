"""Decide which defaults may be published. A host may send one back, and anyone may read it."""

from collections.abc import Iterator

from dockyard.resolve.contracts.records import Definition
from dockyard_schema.basics import Schema
from dockyard_schema.validation import Checker
from dockyard_schema.walk import referenced_name, union_arms, walk

_TYPE_NAMES = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
_CANNOT_REFUSE = {"type", "default", "description", "title", "examples", "anyOf"}


def is_secret(schema: Schema, types: dict[str, Definition]) -> bool:
    if schema["default"] is None:
        return False
    schemas = [schema, *(types[key]["schema"] for key in _reachable(schema, types))]
    return any(part.get("writeOnly") for held in schemas for part in walk(held))


def fits(schema: Schema, types: dict[str, Definition]) -> bool:
    default = schema["default"]
    type_name = _TYPE_NAMES.get(type(default))
    # Most defaults are plain scalars, which need no validator.
    for arm in union_arms(schema) or [schema]:
        if type_name and arm.get("type") == type_name and {*arm, *schema} <= _CANNOT_REFUSE:
            return True
    definitions = {key: types[key]["schema"] for key in _reachable(schema, types)}
    try:
        return Checker(schema | {"$defs": definitions}).accepts(default)
    except ValueError:
        # An invalid schema is reported as a whole.
        return True


def _reachable(schema: Schema, types: dict[str, Definition]) -> Iterator[str]:
    keys = list(dict.fromkeys(filter(None, map(referenced_name, walk(schema)))))
    seen = set(keys)
    for key in keys:
        yield key
        fresh = set(types[key]["uses"]) - seen
        seen |= fresh
        keys += fresh
