"""Where a project keeps its Python package."""

from dataclasses import dataclass

from dockyard.cache.inputs import Inputs


@dataclass(frozen=True)
class Layout:
    package_dir: str
    import_paths: list[str]
    """The folders to import from, relative to the project. The package is in the first."""


def layout_of(package: str, inputs: Inputs) -> Layout:
    folder = package.replace(".", "/")
    if inputs.exists(f"src/{folder}"):
        return Layout(f"src/{folder}", ["src", "."])
    return Layout(folder, ["."])
