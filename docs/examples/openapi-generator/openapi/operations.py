"""Read a tool's `x-http` option, and share its input's fields among path, query and body."""

import re
from typing import Any, NamedTuple

from dockyard.plugin import App, Schema, Tool, graph

_METHODS = ("get", "delete", "post", "put", "patch")
_WITHOUT_BODY = ("get", "delete")


class BadRoute(Exception):
    """A user's mistake in `x-http`."""


class Parameter(NamedTuple):
    field: graph.Field
    location: str
    schema: Schema


class Operation(NamedTuple):
    tool: Tool
    method: str
    path: str
    parameters: list[Parameter]
    body: Schema | None


def operation_of(tool: Tool, http: Any, app: App) -> Operation:
    if not isinstance(http, dict) or http.keys() != {"method", "path"}:
        raise BadRoute("`x-http` must have a `method` and a `path`, and nothing else")
    method, path = str(http["method"]).lower(), str(http["path"])
    if method not in _METHODS:
        raise BadRoute(f"the method must be one of {', '.join(_METHODS).upper()}")
    if not path.startswith("/"):
        raise BadRoute("the path must start with `/`")

    named = app.types_by_name[tool.input.name] if tool.input else None
    while named and isinstance(named.type, graph.Reference):
        named = app.types_by_name[named.type.name]
    is_object = named is not None and isinstance(named.type, graph.Object)
    fields = named.type.fields if is_object else ()
    in_path = set(re.findall(r"\{([^{}]*)\}", path))
    if unknown := in_path - {field.name for field in fields}:
        raise BadRoute(f"its input has no field `{min(unknown)}`")
    if named and not is_object and method in _WITHOUT_BODY:
        raise BadRoute(f"only a model's fields can be the query of a {method.upper()}")

    schemas = named.schema["properties"] if fields else {}
    parameters = [
        Parameter(field, "path" if field.name in in_path else "query", schemas[field.name])
        for field in fields
        if field.name in in_path or method in _WITHOUT_BODY
    ]
    if named is None or method in _WITHOUT_BODY:
        body = None
    elif in_path:
        body = _without(named.schema, in_path)
    else:
        body = {"$ref": f"#/$defs/{named.name}"}
    return Operation(tool, method, path, parameters, body)


def _without(schema: Schema, names: set[str]) -> Schema:
    properties = {name: held for name, held in schema["properties"].items() if name not in names}
    required = [name for name in schema.get("required", ()) if name not in names]
    return schema | {"properties": properties, "required": required}
