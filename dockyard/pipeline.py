"""Parse, resolve, emit, cross-check; then write (`generate`) or compare (`validate`)."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from dockyard.checks import drift
from dockyard.checks.agreement import disagreements
from dockyard.checks.gates import gates, missing_files
from dockyard.contracts.assemble import assemble
from dockyard.contracts.resolve import Resolution
from dockyard.diagnostics import Diagnostic
from dockyard.emit.apply import apply, exclusively
from dockyard.emit.compare import compare, read_records
from dockyard.emit.gather import Gathering, preload
from dockyard.emit.selection import Selected, select_generators
from dockyard.handlers.review import reviewed
from dockyard.manifest import MANIFEST
from dockyard.manifest.model import Manifest
from dockyard.manifest.remembered import read_manifest
from dockyard.project.discovery import with_new_views
from dockyard.project.layout import layout_of
from dockyard.project.locate import Project
from dockyard.project.runs import Report, Run
from dockyard_schema.ir import App


class Resolved(NamedTuple):
    app: App
    generators: list[Selected]


def parse(run: Run, source: bytes | None = None) -> Manifest:
    manifest = read_manifest(source or run.inputs.read(MANIFEST) or b"", run.cache)
    run.ignored_codes = manifest.quality.get("ignore", [])
    return manifest


@contextmanager
def resolving(run: Run, manifest: Manifest) -> Iterator[Callable[[], Resolved]]:
    """Child processes import the contracts from now until the result is asked for."""
    layout = layout_of(manifest, run.inputs)

    def result() -> Resolved:
        generators, faults = select_generators(manifest, layout.package_dir, run.inputs)
        preload(generators)
        answers, findings = resolution.finish()
        run.stop_at(*faults, *findings, *missing_files(manifest, run.inputs))
        outputs = {generator.name: generator.out for generator in generators}
        app = assemble(manifest, answers, layout.package_dir, outputs, run.cache)
        return Resolved(app, generators)

    with run.contract_jobs as jobs:
        resolution = Resolution(manifest, layout, run, jobs)
        yield result


def resolve(run: Run, manifest: Manifest) -> Resolved:
    with resolving(run, manifest) as resolved:
        return resolved()


def emit(run: Run, manifest: Manifest, resolved: Resolved) -> Gathering:
    import_paths = layout_of(manifest, run.inputs).import_paths
    gathering = Gathering(manifest, resolved.app, import_paths, run.inputs)
    for generator in resolved.generators:
        gathering.run(generator)
    gathering.copy_html_apps()
    run.stop_at(*gathering.diagnostics)
    return gathering


def describe(project: Project, *, use_cache: bool = True) -> App:
    """The project's IR. Raises `Blocked`."""
    run = Run(project, use_cache=use_cache)
    return resolve(run, parse(run)).app


def plan(project: Project) -> Gathering:
    """What `generate` would write. Raises `Blocked`."""
    run = Run(project)
    manifest = parse(run)
    return emit(run, manifest, resolve(run, manifest))


def validate(run: Run) -> Report:
    manifest = parse(run)
    with resolving(run, manifest) as resolved:
        handlers = reviewed(manifest, run)
        run.note(*handlers.diagnostics, *handlers.missing)
        recorded = read_records(run.inputs)
        planned = emit(run, manifest, resolved())
    app, files = planned.app, planned.files
    comparison = compare(files, recorded, run.inputs)
    run.note(*comparison.obstacles, *comparison.unsafe_entries)
    run.note(*drift.staleness(comparison, files, run.inputs))
    run.note(*drift.stray_schemas(app, files, comparison, run.inputs))
    run.note(*disagreements(planned, on_disk=bool(comparison.states or comparison.obstacles)))
    run.note(*gates(app, manifest, files.keys() | comparison.states.keys(), run.inputs))
    return Report(run.findings())


def generate(run: Run) -> Report:
    with exclusively(run.project.root):
        manifest = parse(run)
        if discovered := with_new_views(manifest, run.inputs):
            manifest = parse(run, discovered)
        with resolving(run, manifest) as resolved:
            handlers = reviewed(manifest, run)
            run.note(
                *(d if d.code == "handler/syntax" else _eased(d) for d in handlers.diagnostics)
            )
            recorded = read_records(run.inputs)
            planned = emit(run, manifest, resolved())
        app, files = planned.app, planned.files
        comparison = compare(files, recorded, run.inputs)
        run.stop_at(*run.findings(), *comparison.obstacles, *disagreements(planned, on_disk=False))
        report = apply(files, comparison, handlers.stubs_wanted, discovered, run.inputs)
    later = [
        *comparison.unsafe_entries,
        *drift.kept_orphans(comparison),
        *drift.stray_schemas(app, files, comparison, run.inputs),
        *gates(app, manifest, files.keys() | comparison.states.keys(), run.inputs),
    ]
    run.note(*map(_eased, later))
    return replace(report, diagnostics=run.findings())


def _eased(found: Diagnostic) -> Diagnostic:
    """What would block `validate`, but leaves the generated files right, lets `generate` go on."""
    return replace(found, severity="warning")
