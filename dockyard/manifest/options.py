"""Check each generator's `options` against the `options_schema` that it declares."""

from collections.abc import Iterator
from typing import Any

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked, Diagnostic
from dockyard.base.strict_json import NotJson, parse_json
from dockyard.cache.inputs import Inputs
from dockyard.manifest.includes import leads_outside
from dockyard.manifest.model import Entry, Manifest
from dockyard_schema.basics import Position
from dockyard_schema.problems import ValuePath


def check_options(manifest: Manifest, inputs: Inputs) -> None:
    """Raise `Blocked` if any generator's options do not fit their schema."""
    faults = [
        fault
        for path, generator in manifest.entries("generators")
        if "options_schema" in generator and generator.get("enabled", True)
        for fault in _faults(manifest, path, generator, inputs)
    ]
    if faults:
        raise Blocked(*faults)


def _faults(
    manifest: Manifest, path: ValuePath, generator: Entry, inputs: Inputs
) -> Iterator[Diagnostic]:
    # Only here, since jsonschema loads slowly and few projects come this way.
    from dockyard_schema.client_validation import all_problems, schema_fault

    schema, where = generator["options_schema"], manifest.at(*path, "options_schema")
    if isinstance(schema, str):
        schema = _read_schema(schema, where, inputs)
    if reason := schema_fault(schema):
        message = f"`options_schema` is not self-contained JSON Schema 2020-12: {reason}"
        yield report("generator/options", message, where)
        return
    for problem in all_problems(schema, generator.get("options", {})):
        message = f"in the options of `{generator['name']}`, {problem}"
        yield report("generator/options", message, manifest.at_key(*path, "options", *problem.path))


def _read_schema(file: str, where: Position, inputs: Inputs) -> Any:
    if leads_outside(file, inputs) or (content := inputs.read(file)) is None:
        message = f"`{file}` is not a file in the project"
        raise Blocked(report("generator/options", message, where))
    try:
        return parse_json(content)
    except NotJson as error:
        where = Position(file, error.line, error.column)
        message = f"this schema is not valid JSON: {error}"
        raise Blocked(report("generator/options", message, where)) from None
