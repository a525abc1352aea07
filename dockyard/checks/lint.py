"""Warnings about what makes a tool hard for a model or a host."""

from collections.abc import Iterator

from pydantic_core import to_json

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.store import Cache
from dockyard.resolve.catalog import Catalog, Unit
from dockyard.resolve.results import checked
from dockyard_schema.ir import App, Contract, NamedType, Schema, Tool
from dockyard_schema.walk import union_arms

_LARGE_SCHEMA_BYTES = 32 * 1024
_GIVES_A_TYPE = {"type", "$ref", "enum", "const", "allOf", "not", "properties"}


def lint(catalog: Catalog, cache: Cache) -> list[Diagnostic]:
    return checked("lint", ("tool", "type"), _lint_one, catalog, cache)


def _lint_one(app: App, unit: Unit) -> Iterator[Diagnostic]:
    kind, name = unit
    if kind == "type":
        yield from _untyped(app.types_by_name[name])
    else:
        yield from _undescribed(app.tools_by_name[name], app)
        yield from _too_large(app.tools_by_name[name])


def _too_large(tool: Tool) -> Iterator[Diagnostic]:
    for usage, contract in (("input", tool.input), ("output", tool.output)):
        if contract and (size := len(to_json(contract.schema))) > _LARGE_SCHEMA_BYTES:
            message = f"the {usage} schema of `{tool.name}` is {size // 1024} KiB"
            hint = "Hosts put schemas in the model's context. Split the tool, or trim its types."
            yield report("lint/large-schema", message, tool.source, hint)


def _untyped(named: NamedType) -> Iterator[Diagnostic]:
    for field, schema in named.schema.get("properties", {}).items():
        if _is_untyped(schema) and field in named.field_sources:
            message = f"`{field}` is untyped, so neither a model nor TypeScript knows its shape"
            hint = "Replace `Any` with a type, or annotate what its serializer returns."
            yield report("lint/untyped", message, named.field_sources[field], hint)


def _undescribed(tool: Tool, app: App) -> Iterator[Diagnostic]:
    if not tool.description:
        message = f"the tool `{tool.name}` has no description, so a model must guess its purpose"
        hint = "Add `description`, or give its input model a docstring."
        yield report("lint/no-description", message, tool.source, hint)
    if tool.input:
        named = app.types_by_name[tool.input.name]
        if bare := _undescribed_fields(tool.input, named):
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
