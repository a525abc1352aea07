"""The typed graph as TypeScript types."""

import json
from collections.abc import Iterable

from dockyard.plugin import App, NamedType, graph

from .syntax import doc_comment, literal, property_name

_PRIMITIVES = {
    "any": "unknown",
    "boolean": "boolean",
    "integer": "number",
    "never": "never",
    "null": "null",
    "number": "number",
    "string": "string",
}
_LINE_WIDTH = 80

Arms = list[str]
"""The arms of a union type. Most types have one."""


class TypeWriter:
    def __init__(self, app: App) -> None:
        self._app = app

    def declaration(self, named: NamedType) -> str:
        comment = doc_comment(named.description, tags=["@deprecated"] * named.deprecated)
        arms = self._arms(named.type, "")
        if isinstance(named.type, graph.Object) and named.type.fields:
            return f"{comment}export interface {named.name} {arms[0]}"
        head = f"export type {named.name} ="
        if len(line := f"{head} {' | '.join(arms)};") <= _LINE_WIDTH or len(arms) == 1:
            return comment + line
        return comment + "\n  | ".join([head, *self._arms(named.type, "    ")]) + ";"

    def _type(self, node: graph.Type, indent: str) -> str:
        return " | ".join(self._arms(node, indent))

    def _operand(self, node: graph.Type, indent: str) -> str:
        return _grouped(self._arms(node, indent))

    def _arms(self, node: graph.Type, indent: str) -> Arms:
        match node:
            case graph.Scalar():
                return [_PRIMITIVES[node.kind]]
            case graph.Reference():
                return [node.name]
            case graph.Object():
                return [self._object(node, indent)]
            case graph.List():
                return [f"{self._operand(node.item, indent)}[]"]
            case graph.Union():
                return _joined(self._arms(arm, indent) for arm in node.arms)
            case graph.Enum():
                return _joined([literal(member.value)] for member in node.members)
            case graph.Map():
                return [self._map(node, indent)]
            case graph.Tuple():
                return [self._tuple(node, indent)]
            case graph.Intersection():
                return _intersected([self._arms(part, indent) for part in node.parts])

    def _object(self, node: graph.Object, indent: str) -> str:
        if not node.fields:
            values = node.extra and self._type(node.extra, indent)
            return f"{{ [key: string]: {values} }}" if values else "Record<string, never>"
        inner = indent + "  "
        members = [
            f"{_comment(field, inner)}{inner}{property_name(field.name)}"
            f"{'' if field.required else '?'}: {self._type(field.type, inner)};\n"
            for field in node.fields
        ]
        if node.extra:
            # An index signature also covers the named members, so it cannot be narrower.
            members.append(f"{inner}[key: string]: unknown;\n")
        return f"{{\n{''.join(members)}{indent}}}"

    def _map(self, node: graph.Map, indent: str) -> str:
        values = self._type(node.values, indent)
        if self._is_finite(node.keys):
            return f"{{ [key in {self._type(node.keys, indent)}]?: {values} }}"
        return f"{{ [key: string]: {values} }}"

    def _is_finite(self, keys: graph.Type) -> bool:
        keys = self._app.resolve(keys)
        if isinstance(keys, graph.Union):
            return all(map(self._is_finite, keys.arms))
        return isinstance(keys, graph.Enum)

    def _tuple(self, node: graph.Tuple, indent: str) -> str:
        members = [self._type(item, indent) for item in node.items[: node.required]]
        members += (f"{self._operand(item, indent)}?" for item in node.items[node.required :])
        if node.rest:
            members.append(f"...{self._operand(node.rest, indent)}[]")
        return f"[{', '.join(members)}]"


def _joined(unions: Iterable[Arms]) -> Arms:
    arms = list(dict.fromkeys([arm for union in unions for arm in union]))
    return ["unknown"] if "unknown" in arms else arms


def _intersected(parts: list[Arms]) -> Arms:
    parts = [part for part in parts if part != ["unknown"]] or [["unknown"]]
    return parts[0] if len(parts) == 1 else [f"({' & '.join(map(_grouped, parts))})"]


def _grouped(arms: Arms) -> str:
    return arms[0] if len(arms) == 1 else f"({' | '.join(arms)})"


def _comment(field: graph.Field, indent: str) -> str:
    tags = ["@deprecated"] * field.deprecated
    if field.default is not None:
        tags.append(f"@default {json.dumps(field.default)}")
    return doc_comment(field.description, indent, tags)
