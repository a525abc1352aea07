"""Parse, resolve, emit, cross-check; then write (`generate`) or compare (`validate`)."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple

from dockyard.base.diagnostics import Diagnostic
from dockyard.base.project import Project
from dockyard.checks import drift
from dockyard.checks.agreement import Agreement
from dockyard.checks.discovery import with_new_views
from dockyard.checks.gates import gates, missing_files
from dockyard.checks.review import reviewed
from dockyard.emit.apply import applying, exclusively
from dockyard.emit.compare import compare, read_records
from dockyard.emit.gather import Gathering, preload
from dockyard.emit.selection import Selected, select_generators
from dockyard.manifest.layout import layout_of
from dockyard.manifest.load import load_manifest
from dockyard.manifest.model import Manifest
from dockyard.resolve.contracts.assemble import assemble
from dockyard.resolve.contracts.resolve import Resolution
from dockyard.resolve.run import Report, Run
from dockyard_schema.ir import App

_FIRST = ("python", "jsonschema", "typescript")


class Resolved(NamedTuple):
    app: App
    generators: list[Selected]


def parse(run: Run, source: bytes | None = None) -> Manifest:
    manifest = load_manifest(run.inputs, run.cache, source)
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
    with resolving(run, manifest) as result:
        return result()


@contextmanager
def emitted(
    run: Run, manifest: Manifest, resolved: Resolved
) -> Iterator[tuple[Gathering, Agreement]]:
    """The files, and the cross-check of their TypeScript against their schemas."""
    import_paths = layout_of(manifest, run.inputs).import_paths
    planned = Gathering(manifest, resolved.app, import_paths, run.inputs)
    planned.run(*(each for each in resolved.generators if each.name in _FIRST))
    with closing(Agreement(planned)) as agreement:
        planned.run(*(each for each in resolved.generators if each.name not in _FIRST))
        planned.copy_html_apps()
        run.stop_at(*planned.diagnostics)
        yield planned, agreement


def describe(project: Project, *, use_cache: bool = True) -> App:
    """The project's IR. Raises `Blocked`."""
    run = Run(project, use_cache=use_cache)
    return resolve(run, parse(run)).app


def plan(project: Project) -> Gathering:
    """What `generate` would write. Raises `Blocked`."""
    run = Run(project)
    manifest = parse(run)
    with emitted(run, manifest, resolve(run, manifest)) as (planned, _):
        return planned


def validate(run: Run) -> Report:
    manifest = parse(run)
    with resolving(run, manifest) as result:
        handlers = reviewed(manifest, run)
        run.note(*handlers.diagnostics, *handlers.missing)
        recorded = read_records(run.inputs)
        resolved = result()
    with emitted(run, manifest, resolved) as (planned, agreement):
        app, files = planned.app, planned.files
        comparison = compare(files, recorded, run.inputs)
        run.note(*comparison.obstacles, *comparison.unsafe_entries)
        run.note(*drift.staleness(comparison, files, run.inputs))
        run.note(*drift.stray_schemas(app, files, comparison, run.inputs))
        run.note(*gates(app, manifest, files.keys() | comparison.states.keys(), run.inputs))
        run.note(*agreement.findings(on_disk=bool(comparison.states or comparison.obstacles)))
    return Report(run.findings())


def generate(run: Run) -> Report:
    with exclusively(run.project.root) as has_waited:
        if has_waited:
            run.forget()
        manifest = parse(run)
        if discovered := with_new_views(manifest, run.inputs):
            manifest = parse(run, discovered)
        with resolving(run, manifest) as result:
            handlers = reviewed(manifest, run)
            faults = handlers.diagnostics
            run.note(*(d if d.code == "handler/syntax" else _eased(d) for d in faults))
            recorded = read_records(run.inputs)
            resolved = result()
        with emitted(run, manifest, resolved) as (planned, agreement):
            app, files = planned.app, planned.files
            comparison = compare(files, recorded, run.inputs)
            run.stop_at(*run.findings(), *comparison.obstacles, *agreement.early_findings())
            stubs = handlers.stubs_wanted
            with applying(files, comparison, stubs, discovered, run.inputs) as report:
                run.stop_at(*agreement.late_findings())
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
