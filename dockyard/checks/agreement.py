"""Cross-check the TypeScript against the schemas, for the tools that have not passed already."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.memo import is_marked, mark
from dockyard.checks.crosscheck import ToolSchemas, cross_check
from dockyard.emit.gather import Gathering
from dockyard.resolve.child.aside import Aside
from dockyard_schema.ir import App, Contract, NamedType, Schema, Tool
from dockyard_schema.walk import referenced_name, walk

_USUAL_TYPESCRIPT = "web/src/generated/contracts.ts"
_TOOLS_WORTH_A_PROCESS = 50

_Read = Callable[[str], bytes | None]


class Agreement:
    """Made as soon as the two are planned, since it may work while other generators run."""

    def __init__(self, planned: Gathering) -> None:
        self._planned, app = planned, planned.app
        self._folder = folder = app.outputs.get("typescript")
        self._path = _inside(folder, "contracts.ts") if folder else _USUAL_TYPESCRIPT
        # What a built-in writes for a type depends on that type alone, so a pass stays valid.
        is_built_in = all(
            n in planned.built_in for n in app.outputs if n in ("typescript", "jsonschema")
        )
        self._keeps_passes = bool(folder) and is_built_in
        self._unproven = [
            tool
            for tool in app.tools
            if not (
                self._keeps_passes and is_marked(("agrees", tool.name), tool.input, tool.output)
            )
        ]
        is_long = self._keeps_passes and len(self._unproven) >= _TOOLS_WORTH_A_PROCESS
        self._aside = Aside(lambda: not self._of_the_plan()) if is_long else None

    def close(self) -> None:
        if self._aside:
            self._aside.abandon()

    def early_findings(self) -> list[Diagnostic]:
        return [] if self._aside else self.findings()

    def late_findings(self) -> list[Diagnostic]:
        """Those of a long check, which only a fault in a built-in generator can fail."""
        return self.findings() if self._aside else []

    def findings(self, *, on_disk: bool = False) -> list[Diagnostic]:
        """`on_disk` is for files that may differ from the plan."""
        planned, path = self._planned, self._path
        if path not in planned.files:
            message = f"the generator `typescript` did not write `{path}`"
            return [report("drift/typescript-unreadable", message, path)] if self._folder else []
        if on_disk:
            return _check(planned.app, planned.inputs.read(path), path, planned.inputs.read)
        found = [] if self._aside and self._aside.has_passed() else self._of_the_plan()
        for tool in self._unproven if self._keeps_passes and not found else ():
            mark(("agrees", tool.name), tool.input, tool.output)
        return found

    def _of_the_plan(self) -> list[Diagnostic]:
        planned, app, path = self._planned, self._planned.app, self._path
        if len(self._unproven) < len(app.tools) / 2:
            types = tuple(_reached(self._unproven, app))
            part = replace(app, tools=tuple(self._unproven), types=types)
            excerpt = Gathering(planned.manifest, part, [], planned.inputs)
            excerpt.run(planned.built_in["typescript"])
            if not _check(part, excerpt.content_of(path), path, planned.content_of):
                return []
        return _check(app, planned.content_of(path), path, planned.content_of)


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
