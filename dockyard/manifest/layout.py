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
    # A package that is yet to be made belongs beside its parent.
    steps = [folder.rsplit("/", depth)[0] for depth in range(folder.count("/") + 1)]
    places = ((prefix, prefix + step) for step in steps for prefix in ("src/", ""))
    prefix = next((prefix for prefix, path in places if inputs.exists(path)), "")
    module = manifest.python_folder(prefix + folder).removeprefix(prefix).replace("/", ".")
    return Layout(prefix + folder, ["src", "."] if prefix else ["."], module)
