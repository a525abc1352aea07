"""Adjusted copies of pydantic's core schemas. The user's own classes are never changed."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter
from pydantic.types import EncodedBytes

Node = dict[str, Any]

_CHILDREN = frozenset(
    {
        "arguments_schema",
        "choices",
        "computed_fields",
        "definitions",
        "extras_schema",
        "fields",
        "items_schema",
        "json_schema",
        "keys_schema",
        "lax_schema",
        "python_schema",
        "return_schema",
        "schema",
        "serialization",
        "steps",
        "strict_schema",
        "values_schema",
    }
)


def core_schema_of(python_type: Any) -> Any:
    adapter = TypeAdapter(python_type)
    # Builds a type that `defer_build` or a forward reference left unfinished.
    adapter.rebuild()
    return adapter.core_schema


def rewrite(node: Node, change: Callable[[Node], Node]) -> Any:
    """Copy `node` from the leaves up, passing each copied node through `change`."""
    if encodes_its_own_bytes(node):
        return node
    children = {key: _rewrite_held(node[key], change) for key in _CHILDREN & node.keys()}
    return change(node | children)


def encodes_its_own_bytes(node: Node) -> bool:
    """Whether `node` is `Base64Bytes` or one of its kin, which must not be encoded twice."""
    validator = node["function"]["function"] if node["type"] == "function-after" else None
    return isinstance(getattr(validator, "__self__", None), EncodedBytes)


def _rewrite_held(held: Any, change: Callable[[Node], Node]) -> Any:
    if isinstance(held, list | tuple):
        return type(held)(_rewrite_held(member, change) for member in held)
    if not isinstance(held, dict):
        return held
    if isinstance(held.get("type"), str):
        return rewrite(held, change)
    return {name: _rewrite_held(member, change) for name, member in held.items()}
