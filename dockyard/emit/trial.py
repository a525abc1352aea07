"""Run one generator function in this process, for its author's tests."""

from dataclasses import replace
from functools import partial
from typing import Any

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.emit.driver import Driver, outputs_of, request_for
from dockyard.emit.invoke import invoke
from dockyard.emit.plan import Plan
from dockyard.emit.protocol import File, Generator, Output, Request, Response
from dockyard.emit.runners import run_here
from dockyard.emit.selection import Selected
from dockyard.resolve.catalog import APP, Catalog, Unit
from dockyard.resolve.run import Run
from dockyard_schema.ir import Contract, Tool

_OUT = "generated"


def trial_run(
    generator: Generator, options: dict[str, Any], catalog: Catalog, run: Run
) -> Response:
    """The files as they would be written, and the diagnostics as they would be reported."""
    selected = Selected(getattr(generator, "__name__", "generator"), _OUT, options=options)
    generated = Driver(selected, partial(run_here, generator), run).generate(catalog)
    plan = Plan(catalog, [generated], run.inputs)
    files = [
        File(path.removeprefix(selected.prefix), (plan.content_of(path) or b"").decode())
        for path in plan.files
    ]
    broken = _broken_promises(generator, selected, catalog) if generated.pieces else []
    return Response(files, plan.diagnostics + broken)


def _broken_promises(
    generator: Generator, selected: Selected, catalog: Catalog
) -> list[Diagnostic]:
    """Ask an incremental generator for each unit alone, and compare with its whole response."""
    whole = invoke(generator, request_for(selected, catalog))
    broken = []
    for unit, output in outputs_of(whole).items() if whole.incremental else ():
        if not _gives(generator, _narrowest_request(selected, catalog, unit), unit, output):
            what = (
                "its own `files` or `diagnostics` depend on schemas or types"
                if unit == APP
                else f"its output for the {unit[0]} `{unit[1]}` depends on more than that {unit[0]}"
            )
            message = f"generator `{selected.name}` says that it is incremental, but {what}"
            broken.append(report("generator/failed", message, catalog.manifest.at()))
    return broken


def _narrowest_request(selected: Selected, catalog: Catalog, unit: Unit) -> Request[Any]:
    request = request_for(selected, catalog, [unit])
    if unit != APP:
        return request
    tools = tuple(map(_without_schemas, request.app.tools))
    return replace(request, app=replace(request.app, tools=tools, types=()))


def _without_schemas(tool: Tool) -> Tool:
    def emptied(contract: Contract | None) -> Contract | None:
        return contract and replace(contract, schema={})

    return replace(tool, input=emptied(tool.input), output=emptied(tool.output))


def _gives(generator: Generator, request: Request[Any], unit: Unit, expected: Output) -> bool:
    try:
        given = outputs_of(invoke(generator, request)).get(unit, Output())
    except LookupError:
        return False
    return [*given.files, *given.diagnostics] == [*expected.files, *expected.diagnostics]
