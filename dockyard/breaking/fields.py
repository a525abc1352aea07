"""Name a field by its path, and find the line that declares it."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from dockyard.breaking.alternatives import bare, json_text
from dockyard.breaking.claims import FieldPath, Step, Tag, Within
from dockyard_schema.ir import NamedType, Position, Schema
from dockyard_schema.problems import options_of
from dockyard_schema.walk import reference_to, referenced_name, union_arms, walk

_Place = tuple[Schema, NamedType | None]


def name_field(side: str, path: FieldPath) -> str:
    """Name a field for a message, such as `input.shapes[].radius` (where `kind` is `"circle"`)."""
    written, notes = side, []
    for step in path:
        if isinstance(step, Tag):
            notes.append(f"`{step.name}` is `{step.value}`")
        elif isinstance(step, str):
            written += f".{step}"
        elif step is not Within.KEYS:
            written += step.value if isinstance(step, Within) else f"[{step}]"
    subject = f"a key of `{written}`" if Within.KEYS in path else f"`{written}`"
    return f"{subject} (where {' and '.join(notes)})" if notes else subject


def declaration_of(
    type_name: str, path: FieldPath, types: Mapping[str, NamedType]
) -> Position | None:
    """Where the last property on `path` is declared, if the project declares it."""
    places = list(_expand([({"$ref": reference_to(type_name)}, None)], types))
    position = None
    for step in path:
        if isinstance(step, Tag):
            places = [place for place in places if _may_hold(place[0], step)]
            continue
        places = [(inner, owner) for held, owner in places for inner in _inside(held, step)]
        if isinstance(step, str):
            sources = (owner.field_sources.get(step) for _, owner in places if owner)
            position = next(filter(None, sources), None)
        places = list(_expand(places, types))
    return position


def form_at(root: Schema, path: FieldPath) -> str:
    """What a published schema says of a field, as text that annotations do not change."""
    definitions = root.get("$defs", {})

    def reached(schemas: list[Schema], inner: Callable[[Schema], Iterable[Schema]]) -> list[Schema]:
        found = {id(schema): schema for schema in schemas}
        for schema in (pending := list(schemas)):
            fresh = {id(each): each for each in inner(schema) if id(each) not in found}
            found |= fresh
            pending += fresh.values()
        return list(found.values())

    def target(schema: Schema) -> list[Schema]:
        return _schemas([definitions.get(referenced_name(schema))])

    def arms(schema: Schema) -> list[Schema]:
        return _schemas([*target(schema), *union_arms(schema), *schema.get("allOf", ())])

    places = [root]
    for step in path:
        if not isinstance(step, Tag):
            places = [inner for held in reached(places, arms) for inner in _inside(held, step)]
    used = reached(places, lambda schema: (each for part in walk(schema) for each in target(part)))
    return json_text(list(map(bare, used)))


def _expand(places: list[_Place], types: Mapping[str, NamedType]) -> Iterator[_Place]:
    pending, seen = places[::-1], set()
    while pending:
        schema, owner = pending.pop()
        yield schema, owner
        if (name := referenced_name(schema)) and name in types and name not in seen:
            seen.add(name)
            pending.append((types[name].schema, types[name]))
        parts = _schemas([*union_arms(schema), *schema.get("allOf", ())])
        pending += ((part, owner) for part in reversed(parts))


def _inside(schema: Schema, step: Step) -> list[Schema]:
    if isinstance(step, str):
        return _schemas([schema.get("properties", {}).get(step)])
    if isinstance(step, int):
        return _schemas(schema.get("prefixItems", [])[step : step + 1] or [schema.get("items")])
    if step is Within.ITEMS:
        return _schemas([schema.get("items")])
    patterned = schema.get("patternProperties", {}).values()
    return _schemas([schema.get("additionalProperties"), *patterned])


def _may_hold(schema: Schema, tag: Tag) -> bool:
    options = [option for held in _inside(schema, tag.name) for option in options_of(held)]
    return not options or tag.value in map(json_text, options)


def _schemas(held: Iterable[object]) -> list[Schema]:
    return [each for each in held if isinstance(each, dict)]
