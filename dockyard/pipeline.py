"""Parse, resolve, emit, cross-check; then write (`generate`) or compare (`validate`)."""

from dataclasses import dataclass, replace

from dockyard.checks import drift
from dockyard.checks.gates import gates, missing_files
from dockyard.checks.handlers import HandlerReview, review_handlers
from dockyard.contracts.assemble import assemble
from dockyard.contracts.resolve import resolve_contracts
from dockyard.diagnostics import Diagnostic
from dockyard.emit.apply import apply, exclusively
from dockyard.emit.compare import compare
from dockyard.emit.gather import Gathering, PlannedFile
from dockyard.emit.selection import Selected, select_generators
from dockyard.handlers.modules import Modules
from dockyard.manifest import MANIFEST
from dockyard.manifest.model import Manifest
from dockyard.manifest.parse import parse_manifest
from dockyard.project.discovery import with_new_views
from dockyard.project.layout import layout_of
from dockyard.project.locate import Project
from dockyard.project.runs import Report, Run
from dockyard_schema.ir import App


@dataclass(frozen=True)
class Plan:
    app: App
    files: dict[str, PlannedFile]
    diagnostics: list[Diagnostic]


def parse(run: Run, source: bytes | None = None) -> Manifest:
    manifest = parse_manifest(source or run.inputs.read(MANIFEST) or b"")
    run.ignored_codes = manifest.quality.get("ignore", [])
    return manifest


def resolve(run: Run, manifest: Manifest) -> tuple[App, list[Selected]]:
    layout = layout_of(manifest, run.inputs)
    generators, faults = select_generators(manifest, layout.package_dir, run.inputs)
    shapes, findings = resolve_contracts(manifest, layout, run.inputs, run.cache)
    run.stop_at(*faults, *findings, *missing_files(manifest, run.inputs))
    outputs = {generator.name: generator.out for generator in generators}
    return assemble(manifest, shapes, layout.package_dir, outputs), generators


def emit(run: Run, manifest: Manifest) -> Plan:
    app, generators = resolve(run, manifest)
    import_paths = layout_of(manifest, run.inputs).import_paths
    gathering = Gathering(manifest, app, import_paths, run.inputs)
    for generator in generators:
        gathering.run(generator)
    gathering.copy_html_apps()
    run.stop_at(*gathering.diagnostics)
    return Plan(app, gathering.files, run.findings())


def describe(project: Project, *, use_cache: bool = True) -> App:
    """The project's IR. Raises `Blocked`."""
    run = Run(project, use_cache=use_cache)
    return resolve(run, parse(run))[0]


def plan(project: Project) -> Plan:
    """What `generate` would write. Raises `Blocked`."""
    run = Run(project)
    return emit(run, parse(run))


def validate(run: Run) -> Report:
    manifest = parse(run)
    handlers = _review_handlers(run, manifest)
    run.note(*handlers.diagnostics, *handlers.missing())
    planned = emit(run, manifest)
    app, files = planned.app, planned.files
    comparison = compare(files, run.inputs)
    run.note(*comparison.obstacles, *comparison.unsafe_entries)
    run.note(*drift.staleness(comparison, files, run.inputs))
    run.note(*drift.stray_schemas(app, files, comparison, run.inputs))
    run.note(*drift.disagreements(app, files, run.inputs.read))
    run.note(*gates(app, manifest, files.keys() | comparison.states.keys(), run.inputs))
    return Report(run.findings())


def generate(run: Run) -> Report:
    with exclusively(run.project.root):
        manifest = parse(run)
        if discovered := with_new_views(manifest, run.inputs):
            manifest = parse(run, discovered)
        handlers = _review_handlers(run, manifest)
        run.note(*(d if d.code == "handler/syntax" else _eased(d) for d in handlers.diagnostics))
        planned = emit(run, manifest)
        app, files = planned.app, planned.files
        comparison = compare(files, run.inputs)
        read = {path: file.content for path, file in files.items()}.get
        run.stop_at(*run.findings(), *comparison.obstacles, *drift.disagreements(app, files, read))
        report = apply(files, comparison, handlers.stubs_wanted, discovered, run.inputs)
    later = [
        *comparison.unsafe_entries,
        *drift.kept_orphans(comparison),
        *drift.stray_schemas(app, files, comparison, run.inputs),
        *gates(app, manifest, files.keys() | comparison.states.keys(), run.inputs),
    ]
    run.note(*map(_eased, later))
    return replace(report, diagnostics=run.findings())


def _review_handlers(run: Run, manifest: Manifest) -> HandlerReview:
    layout = layout_of(manifest, run.inputs)
    modules = Modules(layout.import_paths, run.inputs)
    return review_handlers(manifest, modules, layout.generated_module)


def _eased(found: Diagnostic) -> Diagnostic:
    """What would block `validate`, but leaves the generated files right, lets `generate` go on."""
    return replace(found, severity="warning")
