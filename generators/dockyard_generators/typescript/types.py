"""JSON Schema as TypeScript types."""

import json
from collections.abc import Iterable

from dockyard.plugin import (
    NamedType,
    Schema,
    alternatives,
    options_of,
    referenced_name,
    types_of,
    union_arms,
)
from dockyard_generators.typescript.syntax import doc_comment, literal, property_name

_PRIMITIVES = {
    "boolean": "boolean",
    "integer": "number",
    "null": "null",
    "number": "number",
    "string": "string",
}
_SHAPE_KEYWORDS = {"type", "enum", "const", "anyOf", "oneOf", "allOf", "items", "prefixItems"}
_SHAPE_KEYWORDS |= {"properties", "required", "additionalProperties", "propertyNames"}
_COMBINING = {"$ref", "not", "enum", "const", "anyOf", "oneOf", "allOf"}
_NOTHING: Schema = {"not": {}}
_LINE_WIDTH = 80

Union = list[str]
"""The arms of a union type. Most have one."""


class _Definitions:
    """Stands in for `$defs`, so that only the schemas that are looked up get unpacked."""

    def __init__(self, types: Iterable[NamedType]) -> None:
        self._types = {named.name: named for named in types}

    def __getitem__(self, name: str) -> Schema:
        return self._types[name].schema


class TypeWriter:
    def __init__(self, types: Iterable[NamedType]) -> None:
        self._root: Schema = {"$defs": _Definitions(types)}

    def declaration(self, named: NamedType) -> str:
        schema = named.schema
        comment = doc_comment(named.description, tags=["@deprecated"] * _is_deprecated(schema))
        arms = self._union(schema, "")
        if schema.get("properties") and len(arms) == 1 and arms[0].startswith("{"):
            return f"{comment}export interface {named.name} {arms[0]}"
        head = f"export type {named.name} ="
        if len(line := f"{head} {' | '.join(arms)};") <= _LINE_WIDTH or len(arms) == 1:
            return comment + line
        return comment + "\n  | ".join([head, *self._union(schema, "    ")]) + ";"

    def _type(self, schema: Schema, indent: str) -> str:
        return " | ".join(self._union(schema, indent))

    def _operand(self, schema: Schema, indent: str) -> str:
        return _grouped(self._union(schema, indent))

    def _union(self, schema: Schema, indent: str) -> Union:
        if _COMBINING.isdisjoint(schema) and isinstance(name := schema.get("type"), str):
            return self._of_type(name, schema, indent)
        if "$ref" in schema:
            name = str(referenced_name(schema))
            if _SHAPE_KEYWORDS.isdisjoint(schema):
                return [name]
            siblings = {keyword: value for keyword, value in schema.items() if keyword != "$ref"}
            return self._union(self._root["$defs"][name] | siblings, indent)
        if schema.get("not") == {} or schema.get("enum") == []:
            return ["never"]
        if options := options_of(schema):
            return _joined([[literal(option)] for option in options])
        parts = [self._union(part, indent) for part in schema.get("allOf", ())]
        if arms := union_arms(schema):
            parts.append(_joined([self._union(arm, indent) for arm in arms]))
        parts = [part for part in parts if part != ["unknown"]]
        if not parts or "properties" in schema:
            own = _joined([self._of_type(name, schema, indent) for name in _types(schema)])
            parts.insert(0, own)
        return parts[0] if len(parts) == 1 else [f"({' & '.join(map(_grouped, parts))})"]

    def _of_type(self, name: str, schema: Schema, indent: str) -> Union:
        if name == "object":
            return [self._object(schema, indent)]
        return [self._array(schema, indent) if name == "array" else _PRIMITIVES[name]]

    def _array(self, schema: Schema, indent: str) -> str:
        positions = schema.get("prefixItems", [])
        rest = schema.get("items", {})
        is_closed = schema.get("maxItems") == len(positions) or rest == _NOTHING
        repeated = f"{self._operand(rest, indent)}[]"
        if not positions and not is_closed:
            return repeated
        required = schema.get("minItems", 0)
        members = [self._type(position, indent) for position in positions[:required]]
        members += (f"{self._operand(position, indent)}?" for position in positions[required:])
        return f"[{', '.join(members if is_closed else [*members, f'...{repeated}'])}]"

    def _object(self, schema: Schema, indent: str) -> str:
        values = list(schema.get("patternProperties", {}).values())
        if isinstance(others := schema.get("additionalProperties"), dict):
            values.append(others)
        if properties := schema.get("properties"):
            inner = indent + "  "
            required = set(schema.get("required", ()))
            members = [
                f"{_comment(held, inner)}{inner}{property_name(name)}"
                f"{'' if name in required else '?'}: {self._type(held, inner)};\n"
                for name, held in properties.items()
            ]
            # An index signature also covers the named members, so it cannot be narrower.
            members += [f"{inner}[key: string]: unknown;\n"] * bool(values)
            return f"{{\n{''.join(members)}{indent}}}"
        if not values and ("properties" in schema or others is False):
            return "Record<string, never>"
        value = " | ".join(_joined([self._union(held, indent) for held in values]))
        keys = schema.get("propertyNames", {})
        if all(map(options_of, alternatives(keys, self._root))):
            return f"{{ [key in {self._type(keys, indent)}]?: {value} }}"
        return f"{{ [key: string]: {value} }}"


def _types(schema: Schema) -> list[str]:
    return types_of(schema) or ["object"] * ("properties" in schema)


def _joined(unions: list[Union]) -> Union:
    arms = list(dict.fromkeys(arm for union in unions for arm in union))
    return ["unknown"] if not arms or "unknown" in arms else arms


def _grouped(union: Union) -> str:
    return union[0] if len(union) == 1 else f"({' | '.join(union)})"


def _is_deprecated(schema: Schema) -> bool:
    return bool(schema.get("deprecated"))


def _comment(schema: Schema, indent: str) -> str:
    tags = ["@deprecated"] * _is_deprecated(schema)
    if schema.get("default") is not None:
        tags.append(f"@default {json.dumps(schema['default'])}")
    return doc_comment(schema.get("description"), indent, tags)
