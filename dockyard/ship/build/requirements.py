"""What an artifact depends on. All of it must be there to install on another machine."""

import re
from collections.abc import Container
from email.message import Message
from pathlib import Path
from typing import Any, NoReturn

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.base.workspace import settings_of, uv_settings, workspace_of
from dockyard.ship.build.carried import runtime_requirements

PYPROJECT = "pyproject.toml"

_LOCAL_OR_SECRET = re.compile(r"(\w+\+)?(file:|https?://[^/]*@|\w+://[^/]*:[^/]*@)|[./]")


def local_packages(metadata: Message, root: Path) -> dict[Requirement, Path]:
    """The requirements that `tool.uv.sources` takes from the workspace or a folder."""
    sources = _sources(root)
    found: dict[Requirement, Path] = {}
    for requirement in map(Requirement, metadata.get_all("Requires-Dist", [])):
        name = canonicalize_name(requirement.name)
        if name != "dockyard" and not (requirement.marker or requirement.extras):
            match sources.get(name):
                case _, {"workspace": True}:
                    members = {_name_of(folder): folder for folder in workspace_of(root)[1]}
                    if name in members:
                        found[requirement] = members[name]
                case base, {"path": str(path)} if (base / path / PYPROJECT).exists():
                    found[requirement] = (base / path).resolve()
    return found


def _name_of(folder: Path) -> str:
    return canonicalize_name(settings_of(folder).get("project", {}).get("name", ""))


def _sources(root: Path) -> dict[str, tuple[Path, Any]]:
    """Each package's source, with the folder that names it. A member has its workspace's too."""
    return {
        canonicalize_name(name): (folder, source)
        for folder in (workspace_of(root)[0], root)
        for name, source in uv_settings(folder).get("sources", {}).items()
    }


def requirements_of(metadata: Message, root: Path, carried: Container[Requirement]) -> list[str]:
    """The project's requirements, less those that are carried, with the runtime's for Dockyard."""
    redirected = _sources(root)
    kept: list[str] = []
    usual = list(runtime_requirements(()))
    for requirement in map(Requirement, metadata.get_all("Requires-Dist", [])):
        name = canonicalize_name(requirement.name)
        is_optional = "extra ==" in str(requirement.marker)
        if requirement in carried:
            continue
        if name == "dockyard":
            condition = f"; {requirement.marker}" if requirement.marker else ""
            added = (one for one in runtime_requirements(requirement.extras) if one not in usual)
            kept += (one + condition for one in added)
        elif _LOCAL_OR_SECRET.match(requirement.url or ""):
            _refuse(f"the dependency `{name}` is named by a local path, or with credentials")
        elif name in redirected and not is_optional:
            _refuse(f"`tool.uv.sources` does not travel, so `{name}` would be sought on an index")
        else:
            kept.append(str(requirement))
    return list(dict.fromkeys([*kept, *usual]))


def _refuse(message: str) -> NoReturn:
    hint = (
        "Name it in `dependencies` by a version, or by a URL that holds no secret. "
        "A pex can also carry a package of the workspace."
    )
    raise Blocked(report("build/failed", message, PYPROJECT, hint))
