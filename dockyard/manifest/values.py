"""Give nodes their values. The schema says what is wanted, so `name: no` stays text."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.manifest.nodes import Node
from dockyard_schema.basics import Schema
from dockyard_schema.problems import ValuePath, types_of
from dockyard_schema.walk import alternatives

_NULLS = {"", "~", "null", "Null", "NULL"}
_BOOLEANS = {"true": True, "false": False}
_BOOLEAN_WORDS = _BOOLEANS | {"yes": True, "on": True, "no": False, "off": False}
_INTEGER = re.compile(r"[-+]?[0-9](_?[0-9]){0,99}")
_FLOAT = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_ANYTHING: Schema = {}


@dataclass
class ValueReader:
    """Turns nodes into plain data, and notes the node of each key and value."""

    schema: Schema
    keys: dict[ValuePath, Node] = field(default_factory=dict)
    nodes: dict[ValuePath, Node] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    _wanted: dict[tuple[int, bool], Schema] = field(default_factory=dict)

    def read(self, node: Node, schema: Schema, path: ValuePath = ()) -> Any:
        self.nodes[path] = node
        wanted = self._fitting_arm(schema, node.is_mapping)
        if node.is_mapping:
            return self._read_mapping(node, wanted, path)
        if node.is_sequence:
            items = wanted.get("items", _ANYTHING)
            return [self.read(item, items, (*path, n)) for n, item in enumerate(node.children)]
        return _scalar(str(node.text), types_of(wanted)) if node.is_bare else node.text

    def _fitting_arm(self, schema: Schema, is_mapping: bool) -> Schema:
        key = id(schema), is_mapping
        if key not in self._wanted:
            arms = alternatives(schema, self.schema)
            fitting = (arm for arm in arms if ("object" in types_of(arm)) == is_mapping)
            self._wanted[key] = next(fitting, arms[0])
        return self._wanted[key]

    def _read_mapping(self, node: Node, wanted: Schema, path: ValuePath) -> dict[str, Any]:
        declared = wanted.get("properties", {})
        others = wanted.get("additionalProperties") or _ANYTHING
        mapping = {}
        for name, (key, value) in self._entries(node).items():
            self.keys[(*path, name)] = key
            is_null = value.is_bare and value.text in _NULLS
            is_required_text = name in wanted.get("required", ()) and value.text != ""
            if not (name in declared and is_null) or is_required_text:
                mapping[name] = self.read(value, declared.get(name, others), (*path, name))
        return mapping

    def _entries(self, mapping: Node) -> dict[str, tuple[Node, Node]]:
        """A mapping's own keys, then those that `<<` merges in."""
        own: dict[str, tuple[Node, Node]] = {}
        merged: dict[str, tuple[Node, Node]] = {}
        for key, value in mapping.pairs():
            if key.text is None:
                hint = "Put quotes round text that starts with a brace or a bracket."
                self._fault("syntax", "a key must be text, not a list or a mapping", key, hint)
            elif key.is_bare and key.text == "<<":
                for source in value.children if value.is_sequence else [value]:
                    if source.is_mapping:
                        merged = self._entries(source) | merged
                    else:
                        self._fault("syntax", "`<<` can merge only mappings", source)
            elif key.text in own:
                lines = f"lines {own[key.text][0].position.line} and {key.position.line}"
                self._fault("duplicate-key", f"`{key.text}` is given twice, on {lines}", key)
            else:
                own[key.text] = key, value
        return merged | own

    def _fault(self, kind: str, message: str, node: Node, hint: str | None = None) -> None:
        self.diagnostics.append(report(f"manifest/{kind}", message, node.position, hint))


def _scalar(text: str, wanted: list[str]) -> Any:
    if "string" in wanted:
        return text
    booleans = _BOOLEAN_WORDS if "boolean" in wanted else _BOOLEANS
    if text.lower() in booleans:
        return booleans[text.lower()]
    if text in _NULLS:
        return None
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text) and math.isfinite(float(text)):
        return int(float(text)) if "integer" in wanted and float(text) % 1 == 0 else float(text)
    return text
