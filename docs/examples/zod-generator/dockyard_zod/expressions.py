"""JSON Schema as Zod 4 expressions. The user's text is only ever written through `json.dumps`."""

import json
from collections.abc import Sequence
from typing import Any

from dockyard.plugin import (
    NamedType,
    Schema,
    alternatives,
    dereference,
    options_of,
    referenced_name,
    types_of,
    union_arms,
)

UNCHECKED = (
    *("contains", "dependentRequired", "dependentSchemas", "if", "not"),
    *("oneOf", "patternProperties", "unevaluatedItems", "unevaluatedProperties"),
)
_PRIMITIVES = {
    "boolean": "z.boolean()",
    "integer": "z.int()",
    "null": "z.null()",
    "number": "z.number()",
}
_FORMATS = {
    "date": "z.iso.date()",
    "date-time": "z.iso.datetime({ offset: true })",
    "email": "z.email()",
    "ipv4": "z.ipv4()",
    "ipv6": "z.ipv6()",
    "uri": "z.url()",
    "uuid": "z.guid()",
}
_NUMBER_CHECKS = {
    "minimum": ".gte({})",
    "exclusiveMinimum": ".gt({})",
    "maximum": ".lte({})",
    "exclusiveMaximum": ".lt({})",
    "multipleOf": ".multipleOf({})",
}
_CHECKS = {
    "integer": _NUMBER_CHECKS,
    "number": _NUMBER_CHECKS,
    "string": {
        "minLength": ".min({})",
        "maxLength": ".max({})",
        "pattern": '.regex(new RegExp({}, "u"))',
    },
    "array": {
        "minItems": ".check(z.minLength({}))",
        "maxItems": ".check(z.maxLength({}))",
        "uniqueItems": ".refine((a) => new Set(a.map((v) => JSON.stringify(v))).size === a.length)",
    },
    "object": {
        "minProperties": ".refine((o) => Object.keys(o).length >= {})",
        "maxProperties": ".refine((o) => Object.keys(o).length <= {})",
    },
}


class ZodWriter:
    def __init__(self, types: Sequence[NamedType], suffix: str) -> None:
        self._root = {"$defs": {named.name: named.schema for named in types}}
        self._suffix = suffix
        self._declared: set[str] = set()
        self._used_early: set[str] = set()

    def declaration(self, named: NamedType) -> str:
        value = self._expression(named.schema)
        self._declared.add(named.name)
        constant, zod_type = named.name + self._suffix, f"z.ZodType<types.{named.name}>"
        if named.name in self._used_early:
            # TypeScript cannot infer a type that refers to itself.
            return f"export const {constant}: {zod_type} = {value};"
        return f"export const {constant} = {value} satisfies {zod_type};"

    def _expression(self, schema: Schema) -> str:
        if name := referenced_name(schema):
            if any(keyword in schema for checks in _CHECKS.values() for keyword in checks):
                return self._expression(dereference(schema, self._root))
            return self._reference(name)
        if schema.get("not") == {}:
            return "z.never()"
        if options := options_of(schema):
            if all(isinstance(option, str) for option in options):
                return f"z.enum({json.dumps(options)})"
            return _union([_literal(option) for option in options])

        parts = [self._expression(part) for part in schema.get("allOf", ())]
        if arms := union_arms(schema):
            parts.append(_union([self._expression(arm) for arm in arms]))
        if types_of(schema) and (not parts or "properties" in schema):
            parts.append(_union([self._of_type(kind, schema) for kind in types_of(schema)]))
        first, *others = parts or ["z.unknown()"]
        return first + "".join(f".and({other})" for other in others)

    def _reference(self, name: str) -> str:
        if name in self._declared:
            return name + self._suffix
        self._used_early.add(name)
        return f"z.lazy(() => {name}{self._suffix})"

    def _of_type(self, kind: str, schema: Schema) -> str:
        match kind:
            case "object":
                base = self._object(schema) if "properties" in schema else self._record(schema)
            case "array":
                base = self._array(schema)
            case "string":
                base = _FORMATS.get(schema.get("format", ""), "z.string()")
            case _:
                base = _PRIMITIVES[kind]
        return base + "".join(
            check.format(json.dumps(schema[keyword]))
            for keyword, check in _CHECKS.get(kind, {}).items()
            if schema.get(keyword, False) is not False
        )

    def _array(self, schema: Schema) -> str:
        rest = self._expression(schema.get("items", {}))
        positions = [
            self._expression(position) + ".optional()" * (index >= schema.get("minItems", 0))
            for index, position in enumerate(schema.get("prefixItems", ()))
        ]
        if schema.get("maxItems") == len(positions) or rest == "z.never()":
            return f"z.tuple([{', '.join(positions)}])"
        return f"z.tuple([{', '.join(positions)}], {rest})" if positions else f"z.array({rest})"

    def _object(self, schema: Schema) -> str:
        members = "".join(
            f"\n  {property_key(name)}: {self._expression(held)}"
            f"{'' if name in schema.get('required', ()) else '.optional()'},"
            for name, held in schema["properties"].items()
        )
        shape = f"{{{members}\n}}" if members else "{}"
        others = schema.get("additionalProperties")
        if isinstance(others, dict):
            return f"z.object({shape}).catchall({self._expression(others)})"
        return f"z.strictObject({shape})" if others is False else f"z.object({shape})"

    def _record(self, schema: Schema) -> str:
        allowed = list(schema.get("patternProperties", {}).values())
        if isinstance(others := schema.get("additionalProperties", None if allowed else {}), dict):
            allowed.append(others)
        values = _union([self._expression(held) for held in allowed])
        keys = alternatives(schema.get("propertyNames", {}), self._root)
        if all(map(options_of, keys)):
            names = [name for key in keys for name in options_of(key)]
            return f"z.partialRecord(z.enum({json.dumps(names)}), {values})"
        written = _union([self._expression(key | {"type": "string"}) for key in keys])
        return f"z.record({written}, {values})"


def property_key(name: str) -> str:
    if name == "__proto__":
        # Written any other way, this would set the object's prototype.
        return '["__proto__"]'
    return name if name.isascii() and name.isidentifier() else json.dumps(name)


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"z.tuple([{', '.join(map(_literal, value))}])"
    if isinstance(value, dict):
        members = ", ".join(f"{property_key(key)}: {_literal(held)}" for key, held in value.items())
        return f"z.strictObject({{ {members} }})"
    return f"z.literal({json.dumps(value)})"


def _union(arms: list[str]) -> str:
    return arms[0] if len(arms) == 1 else f"z.union([{', '.join(arms)}])"
