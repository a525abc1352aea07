"""Describe a JSON value without giving any of it away."""

from typing import Any

from pydantic_core import to_json

from dockyard.runtime.core.content import Json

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
    kind = _KINDS.get(type(value), "null")
    shape: Json = {"kind": kind, "bytes": size}
    if kind == "object" and "properties" in schema:
        shape["fields"] = [*filter(value.__contains__, schema["properties"])]
    elif kind in ("object", "array"):
        shape["len"] = len(value)
    return shape


def size_of(value: Any) -> int:
    return len(to_json(value))
