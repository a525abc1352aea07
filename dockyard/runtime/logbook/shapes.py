"""Describe a JSON value without giving any of it away."""

from typing import Any

from pydantic_core import to_json

from dockyard.runtime.content import Json

_KINDS = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
}


def shape_of(value: Any, schema: Json, size: int) -> Json:
    """Only the field names that `schema` declares are kept. Any other key is somebody's data."""
    shape: Json = {"kind": _KINDS.get(type(value), "null"), "bytes": size}
    if isinstance(value, dict) and "properties" in schema:
        shape["fields"] = [name for name in schema["properties"] if name in value]
    elif isinstance(value, dict | list):
        shape["len"] = len(value)
    return shape


def size_of(value: Any) -> int:
    return len(to_json(value))
