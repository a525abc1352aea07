"""Run one generator function in this process, for its author's tests."""

import io
from collections import defaultdict
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import zip_longest
from typing import Any

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.emit.driver import Driver, describe, outputs_of, request_for
from dockyard.emit.invoke import invoke
from dockyard.emit.plan import Plan
from dockyard.emit.protocol import File, Generator, Output, Request, Response
from dockyard.emit.runners import run_here
from dockyard.emit.selection import Selected
from dockyard.resolve.catalog import Catalog, Unit
from dockyard.resolve.run import Run

_OUT = "generated"
_LONGEST_QUOTE = 100
_HINTS = {
    "app": "What depends on a schema or on `app.types` belongs in `by_tool` or `by_type`.",
    "tool": "A tool's output may depend on no other tool, and only on the types that it reaches.",
    "type": "A type's output may depend on no tool, and only on the types that it reaches.",
}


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
    # What it prints has been seen once.
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        broken = _broken_promises(generator, selected, catalog) if generated.pieces else []
    return Response(files, plan.diagnostics + broken)


def _broken_promises(
    generator: Generator, selected: Selected, catalog: Catalog
) -> list[Diagnostic]:
    """Ask an incremental generator for each unit alone, and compare with its whole response.

    The tools' faults are reported as one, as are the types', since they mostly have one cause.
    """
    whole = invoke(generator, request_for(selected, catalog))
    faults: defaultdict[str, list[str]] = defaultdict(list)
    for unit, output in outputs_of(whole).items() if whole.incremental else ():
        if fault := _difference(generator, request_for(selected, catalog, [unit]), unit, output):
            faults[unit[0]].append(f"asked only for {describe(unit)}, {fault}")
    broken = []
    for kind, (first, *others) in faults.items():
        message = f"generator `{selected.name}` is not incremental: {first}"
        if others:
            message += f" (and it fails for {len(others)} more in `by_{kind}`)"
        broken.append(report("generator/failed", message, catalog.manifest.at(), _HINTS[kind]))
    return broken


def _difference(
    generator: Generator, request: Request[Any], unit: Unit, expected: Output
) -> str | None:
    """How the output for a unit differs from the expected one; None if it does not."""
    try:
        given = outputs_of(invoke(generator, request)).get(unit, Output())
    except LookupError as error:
        return f"it looked for {error}, which that request does not hold"
    for ours, theirs in zip_longest(expected.files, given.files):
        if ours and theirs and ours.path == theirs.path and ours.content != theirs.content:
            new, old = _first_difference(theirs.content, ours.content)
            return f"it wrote {new!r} in `{ours.path}`, in place of {old!r}"
        if ours != theirs:
            return f"it gave other files, starting at `{(ours or theirs).path}`"
    return None if [*given.diagnostics] == [*expected.diagnostics] else "it gave other diagnostics"


def _first_difference(one: str, other: str) -> tuple[str, str]:
    """The first line at which two texts differ, as each has it, cut to a length for quoting."""
    lines = zip_longest(
        one.splitlines(keepends=True), other.splitlines(keepends=True), fillvalue=""
    )
    first, second = next(pair for pair in lines if pair[0] != pair[1])
    return first[:_LONGEST_QUOTE], second[:_LONGEST_QUOTE]
