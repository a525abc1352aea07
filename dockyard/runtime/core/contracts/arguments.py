"""Turn a call's arguments into its input type. The published schema decides what is accepted."""

from contextlib import suppress
from functools import cache, reduce
from operator import getitem
from typing import Any

from pydantic_core import SchemaValidator, ValidationError, from_json

from dockyard.runtime.core.contracts.core_schema import HOLDERS, rewrite
from dockyard.runtime.core.contracts.decoding import with_json_forms
from dockyard.runtime.core.contracts.defaults import with_marked_defaults
from dockyard.runtime.core.contracts.rounding import ROUNDED, rounded_numbers, with_exact_numbers
from dockyard.runtime.core.contracts.violations import ContractViolation, encode
from dockyard_schema.basics import Schema
from dockyard_schema.core import Node, core_schema_of
from dockyard_schema.problems import Problem, ValuePath, format_path
from dockyard_schema.validation import Checker
from dockyard_schema.walk import alternatives

# Pydantic takes everyday values, such as `/wiki/Köln`, that these formats strictly forbid.
_LEFT_TO_PYDANTIC = ("email", "uri")
_EXTRA_FIELD = {"extra_forbidden", "unexpected_keyword_argument"}
_FROM_USER_VALIDATORS = {"assertion_error", "value_error"}


class ArgumentsReader:
    def __init__(self, python_type: Any, schema: Schema) -> None:
        self._checker = Checker(schema, _LEFT_TO_PYDANTIC)
        self._core_schema: Any = None
        if python_type is not None:
            self._core_schema = with_marked_defaults(core_schema_of(python_type))
        self._validator = cache(self._new_validator)

    def read(self, arguments: dict[str, Any], source: bytes = b"") -> Any:
        """The validated input, or None for a tool without one. `source` is the request's JSON."""
        encoded = encode(arguments)
        if not self._checker.accepts(arguments):
            encoded = encode(self._repaired(from_json(encoded)))
        if self._core_schema is None:
            return None
        if rounded := rounded_numbers(source):
            ROUNDED.set(rounded)
        try:
            return self._validate(encoded, bool(rounded))
        except ValidationError as error:
            raise ContractViolation(describe(error)) from None

    def _validate(self, encoded: bytes, has_rounded: bool) -> Any:
        try:
            return self._validator(True, has_rounded).validate_json(encoded)
        except ValidationError as error:
            kinds = {fault["type"] for fault in error.errors()}
            if kinds & _FROM_USER_VALIDATORS:
                raise
        # The shape is known to be right. So any extra field was added by a validator, and
        # strictness can only have refused JSON for being JSON.
        validator = self._validator(not kinds <= _EXTRA_FIELD, has_rounded)
        return validator.validate_json(encoded, strict=False)

    def _new_validator(self, is_closed: bool, has_rounded: bool) -> SchemaValidator:
        """Closed like the schema, a union never picks an arm that would drop a field."""
        schema = rewrite(
            self._core_schema, lambda n: with_json_forms(_close(n) if is_closed else n)
        )
        if has_rounded:
            schema = rewrite(schema, with_exact_numbers)
        return SchemaValidator(schema, _use_prebuilt=False)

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


def describe(error: ValidationError) -> list[str]:
    """Each fault with its field, and without the value."""
    faults = error.errors(include_url=False, include_input=False)
    # The schema has no quarrel with extra fields, so these come from a union's other arms.
    faults = [fault for fault in faults if fault["type"] not in _EXTRA_FIELD] or faults
    return [
        f"`{format_path(fault['loc'])}`: {fault['msg']}" if fault["loc"] else fault["msg"]
        for fault in faults
    ]


def _close(node: Node) -> Node:
    if node["type"] in HOLDERS:
        is_reshaped = node.get("schema", {}).get("type") == "function-before"
        if not is_reshaped:
            node["config"] = {"extra_fields_behavior": "forbid"} | node.get("config", {})
    return node
