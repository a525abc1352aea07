"""What an artifact depends on. All of it must be there to install on another machine."""

import re
import tomllib
from email.message import Message
from pathlib import Path
from typing import NoReturn

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.ship.build.carried import runtime_requirements

PYPROJECT = "pyproject.toml"

_LOCAL_OR_SECRET = re.compile(r"(\w+\+)?(file:|https?://[^/]*@|\w+://[^/]*:[^/]*@)|[./]")


def requirements_of(metadata: Message, root: Path) -> list[str]:
    """The project's requirements, with those of the runtime in place of Dockyard."""
    settings = tomllib.loads((root / PYPROJECT).read_text(encoding="utf-8"))
    redirected = set(
        map(canonicalize_name, settings.get("tool", {}).get("uv", {}).get("sources", ()))
    )
    kept: list[str] = []
    usual = list(runtime_requirements(()))
    for requirement in map(Requirement, metadata.get_all("Requires-Dist", [])):
        name = canonicalize_name(requirement.name)
        is_optional = "extra ==" in str(requirement.marker)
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
    hint = "Name it in `dependencies` by a version, or by a URL that holds no secret."
    raise Blocked(report("build/failed", message, PYPROJECT, hint))
