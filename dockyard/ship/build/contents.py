"""What goes into every artifact: the project's own wheel, less what must not ship."""

import json
import posixpath
import re
from dataclasses import dataclass
from email import message_from_bytes, policy
from email.message import Message
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from build import BuildException, ProjectBuilder
from packaging.requirements import Requirement

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.base.project import Project
from dockyard.resolve.serving import generated_server
from dockyard.ship.build.own_modules import require_own_modules
from dockyard.ship.build.programs import run_module
from dockyard.ship.build.requirements import PYPROJECT, local_packages, requirements_of
from dockyard_schema.basics import json_text
from dockyard_schema.ir import App

_CACHE = re.compile(r"(^|/)(__pycache__|\.dockyard|\.git|\.venv|\.\w+_cache)/|\.pyc$")
_ENV_FILE = re.compile(r"(^|/)\.env|\.env$", re.IGNORECASE)
_STORE = re.compile(rb"SQLite format 3\x00.*dockyard_migrations", re.DOTALL)


@dataclass(frozen=True)
class Contents:
    """All that an artifact of any format is made from."""

    app: App
    module: str
    """The module that exports `app`."""
    files: dict[str, bytes]
    """By their path in an installation."""
    left_out: list[str]
    wheel_name: str
    dist_info: str
    dist_info_files: dict[str, bytes]
    metadata: Message
    requirements: list[str]
    """Of the project, and of the runtime that it carries. None is Dockyard."""

    @property
    def always_required(self) -> list[str]:
        return [wanted for wanted in self.requirements if "extra ==" not in wanted]

    @property
    def entry_point(self) -> str:
        return f"{self.module}:app.main"


def gather(project: Project, app: App, *, with_local_packages: bool = False) -> Contents:
    """`with_local_packages` takes in the dependencies that are folders on this machine."""
    wheel_name, files = _project_wheel(project.root)
    dist_info, metadata = _metadata_in(files)
    inside = [path for path in files if path.startswith(f"{dist_info}/")]
    dist_info_files = {path.partition("/")[2]: files.pop(path) for path in inside}
    left_out, requirements = _private(files, project.root), []
    packages = [(project.root, metadata)]
    for root, described in packages:
        local = local_packages(described, root) if with_local_packages else {}
        requirements += requirements_of(described, root, local)
        for folder in local.values():
            if folder not in dict(packages):
                name, more = _project_wheel(folder)
                # The name of a wheel with compiled code keeps the pex to this machine.
                wheel_name = wheel_name if name.endswith("-any.whl") else name
                left_out += {*_private(more, folder), *_private(more, project.root)}
                files |= more
                packages.append((folder, _metadata_in(more)[1]))
    files = {p: content for p, content in files.items() if not (p in left_out or _CACHE.search(p))}
    server = generated_server(project)
    files |= _served_files(project.root, app, server.module.replace(".", "/"), files)
    require_own_modules(files, list(map(Path, server.import_paths)))
    return Contents(
        app=app,
        module=server.module,
        files=files,
        left_out=[path for path in left_out if path not in files],
        wheel_name=wheel_name,
        dist_info=dist_info,
        dist_info_files=dist_info_files,
        metadata=metadata,
        requirements=list(dict.fromkeys(requirements)),
    )


def _metadata_in(files: dict[str, bytes]) -> tuple[str, Message]:
    """A wheel's .dist-info folder, and the metadata there."""
    dist_info = next(path for path in files if path.endswith(".dist-info/WHEEL")).partition("/")[0]
    return dist_info, message_from_bytes(files[f"{dist_info}/METADATA"], policy=policy.SMTPUTF8)


def _project_wheel(root: Path) -> tuple[str, dict[str, bytes]]:
    """Build the project's wheel with its own backend, so that its settings hold."""
    try:
        has_backend = all(map(_is_installed, ProjectBuilder(root).build_system_requires))
    except BuildException as error:
        raise Blocked(
            report("build/failed", f"the project cannot be built: {error}", PYPROJECT)
        ) from None
    with TemporaryDirectory(prefix="dockyard-") as scratch:
        # Without isolation nothing is downloaded, so the usual project builds offline.
        options = ["--wheel", "--outdir", scratch, *["--no-isolation"] * has_backend]
        run_module("build", [*options, str(root)], "the project's wheel cannot be built", PYPROJECT)
        [path] = Path(scratch).glob("*.whl")
        with ZipFile(path) as wheel:
            return path.name, {n: wheel.read(n) for n in wheel.namelist() if not n.endswith("/")}


def _is_installed(wanted: str) -> bool:
    requirement = Requirement(wanted)
    found = distributions(name=requirement.name)
    return any(installed.version in requirement.specifier for installed in found)


def _served_files(root: Path, app: App, folder: str, shipped: dict[str, bytes]) -> dict[str, bytes]:
    """All that the descriptor refers to, whatever the backend's settings and git ignore."""
    if f"{folder}/registry.py" not in shipped:
        message = f"the project's wheel lacks `{folder}/registry.py`"
        hint = f"List `{app.package_dir}` among its packages, and let git keep the generated files."
        raise Blocked(report("build/failed", message, PYPROJECT, hint))
    out = app.outputs["python"]
    descriptor = json.loads((root / out / "descriptor.json").read_bytes())
    served = {}

    def take(relative: str) -> None:
        served[posixpath.normpath(f"{folder}/{relative}")] = (root / out / relative).read_bytes()

    for tool in descriptor.get("tools", ()):
        for schema in (tool["input_schema"], tool.get("output_schema")):
            if isinstance(schema, str):
                take(schema)
    for ui_app in descriptor.get("apps", ()):
        bundle = ui_app["bundle"]
        take(bundle)
        for asset in (root / out / posixpath.dirname(bundle) / "assets").rglob("*.*"):
            take(f"{posixpath.dirname(bundle)}/assets/{asset.name}")
    for resource, declared in zip(descriptor.get("resources", ()), app.resources, strict=True):
        if declared.file and posixpath.normpath(declared.file).startswith(f"{app.package_dir}/"):
            take(resource["file"])
        elif declared.file:
            resource["file"] = f"files/{declared.name}/{posixpath.basename(declared.file)}"
            served[f"{folder}/{resource['file']}"] = (root / declared.file).read_bytes()
    return served | {f"{folder}/descriptor.json": json_text(descriptor).encode()}


def _private(files: dict[str, bytes], root: Path) -> list[str]:
    """The files that must not ship: env files under any name, and stores with their journals."""
    settings = {path.read_bytes() for path in root.glob(".env*") if path.is_file()} - {b""}
    stores = {path for path, content in files.items() if _STORE.match(content)}
    return [
        path
        for path, content in files.items()
        if _ENV_FILE.search(path)
        or content in settings
        or re.sub("-(wal|shm)$", "", path) in stores
    ]
