"""Cross-check the TypeScript against the schemas, for the tools that have not passed already."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from dockyard.cache.memo import is_marked, mark
from dockyard.checks.crosscheck import ToolSchemas, cross_check
from dockyard.codes import report
from dockyard.diagnostics import Diagnostic
from dockyard.emit.gather import Gathering
from dockyard_schema.ir import App, Contract, NamedType, Schema, Tool
from dockyard_schema.walk import referenced_name, walk

_USUAL_TYPESCRIPT = "web/src/generated/contracts.ts"

_Read = Callable[[str], bytes | None]


def disagreements(planned: Gathering, *, on_disk: bool) -> list[Diagnostic]:
    """`on_disk` is for files that may differ from the plan."""
    app = planned.app
    folder = app.outputs.get("typescript")
    path = _inside(folder, "contracts.ts") if folder else _USUAL_TYPESCRIPT
    if path not in planned.files:
        message = f"the generator `typescript` did not write `{path}`"
        return [report("drift/typescript-unreadable", message, path)] if folder else []
    read = planned.inputs.read if on_disk else planned.content_of
    if on_disk or not planned.built_in.keys() >= app.outputs.keys() & {"typescript", "jsonschema"}:
        return _check(app, read(path), path, read)

    # A built-in's text for a type depends on that type alone, so an excerpt shows it as it is.
    suspects = [t for t in app.tools if not is_marked(("agrees", t.name), t.input, t.output)]
    if folder and len(suspects) < len(app.tools) / 2:
        part = replace(app, tools=tuple(suspects), types=tuple(_reached(suspects, app)))
        excerpt = Gathering(planned.manifest, part, [], planned.inputs)
        excerpt.run(planned.built_in["typescript"])
        is_suspect = bool(_check(part, excerpt.content_of(path), path, read))
    else:
        is_suspect = True
    found = _check(app, read(path), path, read) if is_suspect else []
    for tool in suspects if folder and not found else ():
        mark(("agrees", tool.name), tool.input, tool.output)
    return found


def _check(app: App, typescript: bytes | None, path: str, read: _Read) -> list[Diagnostic]:
    folder = app.outputs.get("jsonschema")

    def schema(tool: Tool, usage: str, contract: Contract | None, resolved: Schema) -> Schema:
        """One that is missing or is not JSON is reported as stale; the IR's stands in for it."""
        content = folder and read(_inside(folder, f"{tool.name}.{usage}.json"))
        if not content or (contract and content == contract.schema_text.encode()):
            return resolved
        try:
            found: Any = json.loads(content)
        except (ValueError, RecursionError):
            return resolved
        return found if isinstance(found, dict) else resolved

    tools = {
        tool.name: ToolSchemas(
            schema(tool, "input", tool.input, tool.input_schema),
            schema(tool, "output", tool.output, tool.output.schema) if tool.output else None,
        )
        for tool in app.tools
    }
    return [] if typescript is None else cross_check(typescript, path, tools)


def _reached(tools: Sequence[Tool], app: App) -> Iterator[NamedType]:
    unreached = {named.name: named for named in app.types}
    pending = [contract.name for t in tools for contract in (t.input, t.output) if contract]
    while pending:
        if named := unreached.pop(pending.pop(), None):
            yield named
            pending += filter(None, map(referenced_name, walk(named.schema)))


def _inside(folder: str, name: str) -> str:
    return f"{folder}/{name}".removeprefix("./")
