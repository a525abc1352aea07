"""Make the tag required in each arm of a tagged union, as pydantic needs it despite a default.

Other contracts may share an arm and use it alone, so nothing here is changed in place.
"""

from dockyard.resolve.contracts import defaults
from dockyard.resolve.contracts.records import Definition, RequiredTags
from dockyard_schema.basics import Schema
from dockyard_schema.walk import map_children, referenced_name, union_arms


def with_tags(arm: Schema, tags: tuple[str, ...], required_tags: list[RequiredTags]) -> Schema:
    """`arm` with its tags required. The types that it refers to are added to `required_tags`."""
    if (key := referenced_name(arm)) is not None:
        required_tags.append((key, tags))
    if inner := union_arms(arm):
        keyword = "anyOf" if arm.get("anyOf") else "oneOf"
        if (changed := [with_tags(each, tags, required_tags) for each in inner]) != inner:
            arm = arm | {keyword: changed}
    properties = arm.get("properties", {})
    if not (present := properties.keys() & tags):
        return arm
    required = present.union(arm.get("required", ()))
    bare = {tag: {k: v for k, v in properties[tag].items() if k != "default"} for tag in present}
    listed = [name for name in properties if name in required]
    return arm | {"properties": properties | bare, "required": listed}


def require_tags(types: dict[str, Definition]) -> dict[str, Definition]:
    """A contract's types, with the tags required in every arm of its tagged unions."""
    pending = [demand for definition in types.values() for demand in definition["required_tags"]]
    met: set[RequiredTags] = set()
    changed = dict(types)
    while pending:
        if (demand := pending.pop()) not in met:
            met.add(demand)
            key, tags = demand
            tagged = with_tags(changed[key]["schema"], tags, pending)
            changed[key] = _with_schema(changed[key], tagged)
    if changed == types:
        return types
    return {
        key: _with_schema(definition, _without_unfit_defaults(definition["schema"], changed))
        for key, definition in changed.items()
    }


def _with_schema(definition: Definition, schema: Schema) -> Definition:
    return {**definition, "schema": schema}


def _without_unfit_defaults(schema: Schema, types: dict[str, Definition]) -> Schema:
    """Drop each default that no longer fits, as one that holds an arm without its tag."""
    kept = map_children(schema, lambda child: _without_unfit_defaults(child, types))
    if isinstance(kept.get("default"), dict | list) and not defaults.fits(kept, types):
        del kept["default"]
    return kept
