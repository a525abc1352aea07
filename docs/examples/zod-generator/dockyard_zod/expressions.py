"""The typed graph as Zod 4 expressions. The user's text is only written through `json.dumps`."""

import json
from typing import Any

from dockyard.plugin import App, NamedType, graph

UNCHECKED = (
    *("allOf", "anyOf", "contains", "dependentRequired", "dependentSchemas", "if", "not"),
    *("oneOf", "patternProperties", "unevaluatedItems", "unevaluatedProperties"),
)
_SCALARS = {
    "any": "z.unknown()",
    "boolean": "z.boolean()",
    "integer": "z.int()",
    "never": "z.never()",
    "null": "z.null()",
    "number": "z.number()",
    "string": "z.string()",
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
_OF_NUMBERS = {
    "minimum": ".gte({})",
    "exclusiveMinimum": ".gt({})",
    "maximum": ".lte({})",
    "exclusiveMaximum": ".lt({})",
    "multipleOf": ".multipleOf({})",
}
_OF_STRINGS = {
    "minLength": ".min({})",
    "maxLength": ".max({})",
    "pattern": '.regex(new RegExp({}, "u"))',
}
_OF_LISTS = {
    "minItems": ".check(z.minLength({}))",
    "maxItems": ".check(z.maxLength({}))",
    "uniqueItems": ".refine((a) => new Set(a.map((v) => JSON.stringify(v))).size === a.length)",
}
_OF_OBJECTS = {
    "minProperties": ".refine((o) => Object.keys(o).length >= {})",
    "maxProperties": ".refine((o) => Object.keys(o).length <= {})",
}
_CHECKS = {
    "integer": _OF_NUMBERS,
    "number": _OF_NUMBERS,
    "string": _OF_STRINGS,
    "list": _OF_LISTS,
    "tuple": _OF_LISTS,
    "object": _OF_OBJECTS,
    "map": _OF_OBJECTS,
}
_CHECKED = {keyword for checks in _CHECKS.values() for keyword in checks}


class ZodWriter:
    def __init__(self, app: App, suffix: str) -> None:
        self._app, self._suffix = app, suffix
        self._declared: set[str] = set()
        self._used_early: set[str] = set()

    def declaration(self, named: NamedType) -> str:
        value = self._expression(named.type)
        self._declared.add(named.name)
        constant, zod_type = named.name + self._suffix, f"z.ZodType<types.{named.name}>"
        if named.name in self._used_early:
            # TypeScript cannot infer a type that refers to itself.
            return f"export const {constant}: {zod_type} = {value};"
        return f"export const {constant} = {value} satisfies {zod_type};"

    def _expression(self, node: graph.Type) -> str:
        return self._unconstrained(node) + "".join(
            check.format(json.dumps(node.constraints[keyword]))
            for keyword, check in _CHECKS.get(node.kind, {}).items()
            if node.constraints.get(keyword, False) is not False
        )

    def _unconstrained(self, node: graph.Type) -> str:
        match node:
            case graph.Scalar(kind="string", format=str(form)) if form in _FORMATS:
                return _FORMATS[form]
            case graph.Scalar():
                return _SCALARS[node.kind]
            case graph.Enum():
                return _enum([member.value for member in node.members])
            case graph.Object():
                return self._object(node)
            case graph.Map():
                return self._record(node)
            case graph.List():
                return f"z.array({self._expression(node.item)})"
            case graph.Tuple():
                return self._tuple(node)
            case graph.Union():
                return self._union(node)
            case graph.Intersection():
                first, *others = map(self._expression, node.parts)
                return first + "".join(f".and({other})" for other in others)
            case graph.Reference():
                return self._reference(node)

    def _reference(self, node: graph.Reference) -> str:
        if not _CHECKED.isdisjoint(node.constraints):
            return self._expression(self._app.resolve(node))
        if node.name in self._declared:
            return node.name + self._suffix
        self._used_early.add(node.name)
        return f"z.lazy(() => {node.name}{self._suffix})"

    def _union(self, node: graph.Union) -> str:
        if node.tag and all(self._is_plain_object(case.type) for case in node.tag.cases):
            arms = ", ".join(self._expression(arm) for arm in node.arms if arm.kind != "null")
            tagged = f"z.discriminatedUnion({json.dumps(node.tag.name)}, [{arms}])"
            return tagged + ".nullable()" * node.nullable
        return _any_of([self._expression(arm) for arm in node.arms])

    def _is_plain_object(self, arm: graph.Type) -> bool:
        """Whether Zod can find the tag in it, which it cannot in a recursive type."""
        if not isinstance(arm, graph.Reference) or arm.name in self._used_early:
            return False
        return arm.name in self._declared and self._app.resolve(arm).kind == "object"

    def _tuple(self, node: graph.Tuple) -> str:
        items = ", ".join(
            self._expression(item) + ".optional()" * (index >= node.required)
            for index, item in enumerate(node.items)
        )
        rest = f", {self._expression(node.rest)}" if node.rest else ""
        return f"z.tuple([{items}]{rest})"

    def _object(self, node: graph.Object) -> str:
        members = "".join(
            f"\n  {property_key(field.name)}: {self._expression(field.type)}"
            f"{'' if field.required else '.optional()'},"
            for field in node.fields
        )
        shape = f"{{{members}\n}}" if members else "{}"
        if node.extra:
            return f"z.object({shape}).catchall({self._expression(node.extra)})"
        return f"z.strictObject({shape})" if node.closed else f"z.object({shape})"

    def _record(self, node: graph.Map) -> str:
        keys = self._app.resolve(node.keys)
        arms = [*map(self._app.resolve, keys.arms)] if isinstance(keys, graph.Union) else [keys]
        values = self._expression(node.values)
        if all(isinstance(arm, graph.Enum) for arm in arms):
            names = [member.value for arm in arms for member in arm.members]
            return f"z.partialRecord({_enum(names)}, {values})"
        return f"z.record({self._expression(keys)}, {values})"


def property_key(name: str) -> str:
    if name == "__proto__":
        # Written any other way, this would set the object's prototype.
        return '["__proto__"]'
    return name if name.isascii() and name.isidentifier() else json.dumps(name)


def _enum(values: list[Any]) -> str:
    if all(isinstance(value, str) for value in values):
        return f"z.enum({json.dumps(values)})"
    return _any_of([_literal(value) for value in values])


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"z.tuple([{', '.join(map(_literal, value))}])"
    if isinstance(value, dict):
        members = ", ".join(f"{property_key(key)}: {_literal(held)}" for key, held in value.items())
        return f"z.strictObject({{ {members} }})"
    return f"z.literal({json.dumps(value)})"


def _any_of(arms: list[str]) -> str:
    return arms[0] if len(arms) == 1 else f"z.union([{', '.join(arms)}])"
