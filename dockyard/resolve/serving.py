"""Where a project's generated server is, for the commands that start it."""

from dataclasses import dataclass

from dockyard.base.codes import report
from dockyard.base.diagnostics import CannotRun
from dockyard.base.project import Project
from dockyard.cache.inputs import Inputs
from dockyard.manifest import parse
from dockyard.manifest.layout import layout_of
from dockyard.manifest.model import Manifest
from dockyard.resolve.handlers.modules import Modules


@dataclass(frozen=True)
class GeneratedServer:
    module: str
    """The module that exports `app`, such as `harbour.generated`."""
    import_paths: list[str]
    """The absolute folders that must lead `sys.path` for it to be imported."""


def read_manifest(project: Project) -> Manifest:
    return parse.read_manifest(Inputs(project.root))


def generated_server(project: Project) -> GeneratedServer:
    """Find the project's generated server.

    Raises `Blocked` for a broken manifest, and `CannotRun` if nothing is generated yet.
    """
    inputs = Inputs(project.root)
    manifest = parse.read_manifest(inputs)
    layout = layout_of(manifest, inputs)
    module = layout.generated_module
    if not Modules(layout.import_paths, inputs).get(module):
        message = f"`{module}` does not exist, so there is nothing to serve"
        raise CannotRun(report("drift/missing", message, None, "Run `dockyard generate`."))
    return GeneratedServer(module, [str(project.root / path) for path in layout.import_paths])
