"""Turn a call's arguments into its input type. The published schema decides what is accepted."""

import json
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, reduce
from operator import getitem
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, from_json

from dockyard.runtime.contracts.core_schema import Node, core_schema_of, rewrite
from dockyard.runtime.contracts.violations import ContractViolation, encode
from dockyard_schema.ir import Schema
from dockyard_schema.problems import Problem, ValuePath, format_path
from dockyard_schema.validation import Checker
from dockyard_schema.walk import alternatives


class ArgumentsReader:
    def __init__(self, python_type: Any, schema: Schema) -> None:
        self._checker = Checker(schema)
        self._core_schema: Any = None if python_type is None else core_schema_of(python_type)

    def read(self, arguments: dict[str, Any]) -> Any:
        """The validated input, or None for a tool without one."""
        encoded = encode(arguments)
        if not self._checker.accepts(arguments):
            encoded = encode(self._repaired(from_json(encoded)))
        if self._core_schema is None:
            return None
        with suppress(ValidationError):
            return self._exact_validator.validate_json(encoded)
        # The shape is known to be right, so strictness can only refuse JSON for being JSON.
        try:
            return self._validator.validate_json(encoded, strict=False)
        except ValidationError as error:
            raise ContractViolation(_describe(error)) from None

    @cached_property
    def _validator(self) -> SchemaValidator:
        return SchemaValidator(rewrite(self._core_schema, _decode), _use_prebuilt=False)

    @cached_property
    def _exact_validator(self) -> SchemaValidator:
        """Closed like the schema, so that a union never picks an arm that would drop a field."""
        closed = rewrite(self._core_schema, lambda node: _decode(_close(node)))
        return SchemaValidator(closed, _use_prebuilt=False)

    def _repaired(self, arguments: dict[str, Any]) -> dict[str, Any]:
        while problems := self._checker.problems(arguments):
            mendable = {problem.path for problem in problems if _may_be_a_habit(problem)}
            if not sum(self._repair(arguments, path) for path in mendable):
                raise ContractViolation(problems)
        return arguments

    def _repair(self, arguments: dict[str, Any], path: ValuePath) -> bool:
        """Undo two habits of hosts: null for an omitted field, and JSON sent inside a string."""
        parent: Any = reduce(getitem, path[:-1], arguments)  # type: ignore[arg-type]
        value = parent[path[-1]]
        if value is None and _is_optional_property(path, self._checker.schema):
            del parent[path[-1]]
            return True
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
            with suppress(ValueError):
                parent[path[-1]] = from_json(value)
                return True
        return False


def _may_be_a_habit(problem: Problem) -> bool:
    return bool(problem.path) and problem.kind in ("type", "choice")


def _is_optional_property(path: ValuePath, root: Schema) -> bool:
    parents = alternatives(root, root)
    for step in path[:-1]:
        members = {id(member): member for parent in parents if (member := _member(parent, step))}
        parents = [arm for member in members.values() for arm in alternatives(member, root)]
    return any(
        path[-1] in parent.get("properties", ()) and path[-1] not in parent.get("required", ())
        for parent in parents
    )


def _member(parent: Schema, step: str | int) -> Schema | None:
    if isinstance(step, int):
        positions = parent.get("prefixItems", ())
        return positions[step] if step < len(positions) else parent.get("items")
    member: Schema | None = parent.get("properties", {}).get(step)
    return member or parent.get("additionalProperties")


def _describe(error: ValidationError) -> list[str]:
    return [
        f"`{format_path(fault['loc'])}`: {fault['msg']}" if fault["loc"] else fault["msg"]
        for fault in error.errors(include_url=False, include_input=False)
    ]


def _close(node: Node) -> Node:
    if node["type"] in ("model", "dataclass", "typed-dict"):
        node["config"] = {"extra_fields_behavior": "forbid"} | node.get("config", {})
    return node


def _decode(node: Node) -> Node:
    """Teach the validator two JSON forms that pydantic does not read."""
    if node["type"] == "bytes":
        return _preceded_by(_from_base64, node)
    if (keys := node.get("keys_schema", {})).get("type") == "literal":
        by_text = {json.dumps(key): key for key in keys["expected"] if isinstance(key, int | None)}
        node["keys_schema"] = _preceded_by(lambda text: by_text.get(text, text), keys)
    return node


def _preceded_by(decode: Callable[[Any], Any], node: Node) -> Node:
    function = {"type": "no-info", "function": decode}
    named = {"ref": node.pop("ref")} if "ref" in node else {}
    return {"type": "function-before", "function": function, "schema": node} | named


def _from_base64(value: Any) -> Any:
    return b64decode(value, validate=True) if isinstance(value, str) else value
