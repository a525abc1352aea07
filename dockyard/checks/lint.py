"""Warnings about what makes a tool hard for a model or a host."""

from collections.abc import Iterator

from pydantic_core import to_json

from dockyard.codes import report
from dockyard.diagnostics import Diagnostic
from dockyard_schema.ir import App, NamedType, Schema, Tool
from dockyard_schema.walk import union_arms

_LARGE_SCHEMA_BYTES = 32 * 1024
_GIVES_A_TYPE = {"type", "$ref", "enum", "const", "allOf", "not", "properties"}


def lint(app: App) -> Iterator[Diagnostic]:
    types = {named.name: named for named in app.types}
    for tool in app.tools:
        yield from _undescribed(tool, types)
        for usage, contract in (("input", tool.input), ("output", tool.output)):
            if contract and (size := len(to_json(contract.schema))) > _LARGE_SCHEMA_BYTES:
                message = f"the {usage} schema of `{tool.name}` is {size // 1024} KiB"
                hint = (
                    "Hosts put schemas in the model's context. Split the tool, or trim its types."
                )
                yield report("lint/large-schema", message, tool.source, hint)
    for named in app.types:
        for field, source in named.field_sources.items():
            if _is_untyped(named.schema.get("properties", {}).get(field, {"not": {}})):
                message = f"`{field}` is untyped, so neither a model nor TypeScript knows its shape"
                hint = "Replace `Any` with a type, or annotate what its serializer returns."
                yield report("lint/untyped", message, source, hint)


def _undescribed(tool: Tool, types: dict[str, NamedType]) -> Iterator[Diagnostic]:
    if not tool.description:
        message = f"the tool `{tool.name}` has no description, so a model must guess its purpose"
        hint = "Add `description`, or give its input model a docstring."
        yield report("lint/no-description", message, tool.source, hint)
    if tool.input:
        named = types[tool.input.name]
        properties = tool.input.schema.get("properties", {})
        if bare := [
            name for name in named.field_sources if not _is_described(properties.get(name))
        ]:
            message = f"`{named.name}` does not describe {', '.join(f'`{name}`' for name in bare)}"
            hint = "Put a docstring under each field, or use `Field(description=...)`."
            yield report("lint/no-description", message, named.field_sources[bare[0]], hint)


def _is_described(schema: Schema | None) -> bool:
    return schema is None or any("description" in arm for arm in (schema, *union_arms(schema)))


def _is_untyped(schema: Schema) -> bool:
    if arms := union_arms(schema):
        return any(map(_is_untyped, arms))
    members = (schema.get(keyword) for keyword in ("items", "additionalProperties"))
    holds_untyped = any(isinstance(member, dict) and _is_untyped(member) for member in members)
    return holds_untyped or _GIVES_A_TYPE.isdisjoint(schema)
