"""The checks that judge a project without affecting what is generated."""

from collections.abc import Collection, Iterator

from dockyard.cache.inputs import Inputs
from dockyard.checks.contract_tests import untested_tools
from dockyard.checks.fixtures import faulty_fixtures
from dockyard.checks.lint import lint
from dockyard.checks.spec import spec_violations
from dockyard.codes import report
from dockyard.diagnostics import Diagnostic
from dockyard.emit.paths import unsafe_because
from dockyard.manifest.model import Manifest
from dockyard_schema.ir import App


def gates(
    app: App, manifest: Manifest, generated: Collection[str], inputs: Inputs
) -> Iterator[Diagnostic]:
    yield from lint(app)
    yield from faulty_fixtures(app, generated, inputs)
    if manifest.quality.get("require_contract_tests"):
        yield from untested_tools(app, manifest.at_key("quality", "require_contract_tests"), inputs)
    if manifest.quality.get("require_spec_compliance"):
        yield from spec_violations(app, manifest)


def unservable_files(manifest: Manifest, inputs: Inputs) -> Iterator[Diagnostic]:
    for path, resource in manifest.entries("resources"):
        if (file := resource.get("file")) is not None:
            file = file.removeprefix("./")
            reason = unsafe_because(file)
            if not reason and not inputs.stays_inside(file):
                reason = "a symbolic link leads out of the project"
            if not reason and not (inputs.exists(file) and (inputs.root / file).is_file()):
                reason = "there is no such file in the project"
            if reason:
                message = f"`{file}` cannot be served: {reason}"
                yield report("manifest/invalid-value", message, manifest.at(*path, "file"))
