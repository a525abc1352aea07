"""Where a project keeps its Python package."""

from typing import NamedTuple

from dockyard.cache.inputs import Inputs
from dockyard.manifest.model import Manifest


class Layout(NamedTuple):
    package_dir: str
    import_paths: list[str]
    """The folders to import from, relative to the project. The package is in the first."""
    generated_module: str
    """The module that exports `app`."""


def layout_of(manifest: Manifest, inputs: Inputs) -> Layout:
    folder = manifest.package.replace(".", "/")
    prefix = "src/" if inputs.exists(f"src/{folder}") else ""
    module = manifest.python_folder(prefix + folder).removeprefix(prefix).replace("/", ".")
    return Layout(prefix + folder, ["src", "."] if prefix else ["."], module)
