"""Run one generator function in this process, for its author's tests."""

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
        if fault := _difference(generator, request_for(selected, catalog, [unit]), unit, output):
            kind, name = unit
            what = "its own `files` and `diagnostics`" if unit == APP else f"the {kind} `{name}`"
            message = f"generator `{selected.name}` is not incremental: asked only for {what}, "
            message += fault
            broken.append(report("generator/failed", message, catalog.manifest.at()))
    return broken


def _difference(
    generator: Generator, request: Request[Any], unit: Unit, expected: Output
) -> str | None:
    """How the output for a unit differs from the expected one; None if it does not."""
    try:
        given = outputs_of(invoke(generator, request)).get(unit, Output())
    except LookupError as error:
        return f"it looked for {error}, which that request does not hold"
    is_same = [*given.files, *given.diagnostics] == [*expected.files, *expected.diagnostics]
    return None if is_same else "it gave other output"
