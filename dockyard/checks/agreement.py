"""Cross-check the TypeScript against the schemas, for the tools that have not passed already."""

import os
from collections.abc import Callable, Iterable, Iterator

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.checks.agreement_job import Files, disagreements
from dockyard.emit.driver import Piece
from dockyard.emit.plan import Plan, joined
from dockyard.resolve.catalog import APP, Catalog, Unit
from dockyard.resolve.results import Results
from dockyard.resolve.run import Run

_USUAL_TYPESCRIPT = "web/src/generated/contracts.ts"
_PASSES = "cross-check"
_JOB = "dockyard.checks.agreement_job:run_job"
# Fewer than this are checked sooner than another process can start.
_TOOLS_PER_PROCESS = 250


def cross_check_plan(plan: Plan, run: Run) -> list[Diagnostic]:
    """How the planned TypeScript and the planned schemas disagree."""
    catalog, path = plan.catalog, _typescript_path(plan.catalog)
    if path not in plan.files:
        return _not_written(catalog)
    # A tool's pass holds while the tool, both generators and the files' frames stay the same.
    names = {plan.files[path].generator, "jsonschema"}
    writers = [each for name, each in plan.generated.items() if name in names]
    key = [(writer.edition, writer.pieces.get(APP)) for writer in writers]
    earlier = run.cache.get(_PASSES, key)
    passes = Results(catalog, earlier or {})
    unproven = passes.stale(["tool"])
    if earlier is not None and not unproven:
        return []

    if not _excerpts_agree(plan, path, unproven, run):
        # Only the whole file gives a finding its true line.
        whole = _files(plan.content_of(path) or b"", catalog, catalog.tool_names, plan.content_of)
        if findings := disagreements(whole):
            return findings
    for unit in unproven:
        passes.keep(unit)
    run.cache.put(_PASSES, key, passes.by_unit, {})
    return []


def cross_check_disk(plan: Plan, inputs: Inputs) -> list[Diagnostic]:
    """The same check of the files on disk, for when those differ from the plan."""
    catalog, path = plan.catalog, _typescript_path(plan.catalog)
    if path not in plan.files:
        return _not_written(catalog)
    if (typescript := inputs.read(path)) is None:
        return []
    return disagreements(_files(typescript, catalog, catalog.tool_names, inputs.read))


def _excerpts_agree(plan: Plan, path: str, tools: list[Unit], run: Run) -> bool:
    """Check just these tools, shared out among the cores. False if that does not prove them."""
    is_in_sections = any(_sections(plan, path, [APP]))
    count = max(1, min(os.cpu_count() or 1, len(tools) // _TOOLS_PER_PROCESS))
    if not is_in_sections or (count == 1 and len(tools) == len(plan.catalog.tool_names)):
        return False
    own, *others = (tools[start::count] for start in range(count))
    with run.jobs(_JOB) as jobs:
        if others:
            jobs.warm_up()
            jobs.start([], [_excerpt(plan, path, share) for share in others])
        if disagreements(_excerpt(plan, path, own)):
            return False
        return all(outcome.results == [True] for outcome in jobs.outcomes())


def _excerpt(plan: Plan, path: str, tools: list[Unit]) -> Files:
    """The file's frame, with only the sections of these tools and of the types that they reach."""
    types = [("type", name) for name in plan.catalog.types_reached_from(tools)]
    typescript = joined(_sections(plan, path, [APP, *types, *tools]))
    return _files(typescript, plan.catalog, (name for _, name in tools), plan.content_of)


def _sections(plan: Plan, path: str, units: Iterable[Unit]) -> Iterator[Piece]:
    writer = plan.generated[plan.files[path].generator]
    name = path.removeprefix(writer.selected.prefix)
    pieces = (piece for unit in units for piece in writer.pieces.get(unit, ()))
    return (piece for piece in pieces if piece[0] == name and piece[1] is not None)


def _files(
    typescript: bytes, catalog: Catalog, tools: Iterable[str], read: Callable[[str], bytes | None]
) -> Files:
    folder = catalog.outputs.get("jsonschema")

    def schema(name: str, usage: str) -> tuple[bytes | None, bytes]:
        written = read(_inside(folder, f"{name}.{usage}.json")) if folder else None
        return written, catalog.schema_json(name, usage)

    schemas = {name: (schema(name, "input"), schema(name, "output")) for name in tools}
    return typescript, _typescript_path(catalog), schemas


def _not_written(catalog: Catalog) -> list[Diagnostic]:
    path = _typescript_path(catalog)
    message = f"the generator `typescript` did not write `{path}`"
    is_enabled = "typescript" in catalog.outputs
    return [report("drift/typescript-unreadable", message, path)] if is_enabled else []


def _typescript_path(catalog: Catalog) -> str:
    folder = catalog.outputs.get("typescript")
    return _inside(folder, "contracts.ts") if folder else _USUAL_TYPESCRIPT


def _inside(folder: str, name: str) -> str:
    return f"{folder}/{name}".removeprefix("./")
