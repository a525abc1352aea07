"""Warnings about what makes a tool hard for a model or a host."""

from collections.abc import Iterator

from pydantic_core import to_json

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.memo import remembered
from dockyard_schema.ir import App, Contract, NamedType, Schema, Tool
from dockyard_schema.walk import union_arms

_LARGE_SCHEMA_BYTES = 32 * 1024
_GIVES_A_TYPE = {"type", "$ref", "enum", "const", "allOf", "not", "properties"}


def lint(app: App) -> Iterator[Diagnostic]:
    types = {named.name: named for named in app.types}
    for tool in app.tools:
        yield from _undescribed(tool, types)
        for usage, contract in (("input", tool.input), ("output", tool.output)):
            if contract and (size := _size_if_large(contract)):
                message = f"the {usage} schema of `{tool.name}` is {size // 1024} KiB"
                hint = (
                    "Hosts put schemas in the model's context. Split the tool, or trim its types."
                )
                yield report("lint/large-schema", message, tool.source, hint)
    for named in app.types:
        for field in remembered("untyped", _untyped_fields, named):
            message = f"`{field}` is untyped, so neither a model nor TypeScript knows its shape"
            hint = "Replace `Any` with a type, or annotate what its serializer returns."
            yield report("lint/untyped", message, named.field_sources[field], hint)


def _size_if_large(contract: Contract) -> int:
    """Without its indents. Most are small even with them."""
    if len(contract.schema_text.encode()) <= _LARGE_SCHEMA_BYTES:
        return 0
    size = remembered("size", lambda contract: len(to_json(contract.schema)), contract)
    return size if size > _LARGE_SCHEMA_BYTES else 0


def _untyped_fields(named: NamedType) -> list[str]:
    properties = named.schema.get("properties", {})
    untyped = (name for name, schema in properties.items() if _is_untyped(schema))
    return [name for name in untyped if name in named.field_sources]


def _undescribed(tool: Tool, types: dict[str, NamedType]) -> Iterator[Diagnostic]:
    if not tool.description:
        message = f"the tool `{tool.name}` has no description, so a model must guess its purpose"
        hint = "Add `description`, or give its input model a docstring."
        yield report("lint/no-description", message, tool.source, hint)
    if tool.input:
        named = types[tool.input.name]
        if bare := remembered("undescribed", _undescribed_fields, tool.input, named):
            message = f"`{named.name}` does not describe {', '.join(f'`{name}`' for name in bare)}"
            hint = "Put a docstring under each field, or use `Field(description=...)`."
            yield report("lint/no-description", message, named.field_sources[bare[0]], hint)


def _undescribed_fields(contract: Contract, named: NamedType) -> list[str]:
    return [
        name
        for name, schema in contract.schema.get("properties", {}).items()
        if "description" not in schema
        and not any("description" in arm for arm in union_arms(schema))
        and name in named.field_sources
    ]


def _is_untyped(schema: Schema) -> bool:
    if schema.get("type") in ("string", "integer", "number", "boolean"):
        return False
    if arms := union_arms(schema):
        return any(map(_is_untyped, arms))
    for keyword in ("items", "additionalProperties"):
        if isinstance(member := schema.get(keyword), dict) and _is_untyped(member):
            return True
    return _GIVES_A_TYPE.isdisjoint(schema)
