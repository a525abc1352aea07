"""Read a uv workspace: its members, and the packages that a project takes from folders."""

import tomllib
from pathlib import Path
from typing import Any


def workspace_of(root: Path) -> tuple[Path, list[Path]]:
    """The workspace that a project belongs to, and its members. Without one, the project itself."""
    for folder in (root, *root.parents):
        if (listed := uv_settings(folder).get("workspace")) is not None:
            found, excluded = (
                {path for pattern in listed.get(key, ()) for path in _matches(folder, pattern)}
                for key in ("members", "exclude")
            )
            members = [folder, *sorted(found - excluded)]
            return (folder, members) if root in members else (root, [root])
    return root, [root]


def uv_settings(folder: Path) -> dict[str, Any]:
    return dict(settings_of(folder).get("tool", {}).get("uv", {}))


def settings_of(folder: Path) -> dict[str, Any]:
    """A folder's pyproject.toml; empty if it has none that can be read."""
    try:
        return tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def _matches(folder: Path, pattern: str) -> list[Path]:
    is_glob = any(sign in pattern for sign in "*?[") and not Path(pattern).is_absolute()
    return [path.resolve() for path in (folder.glob(pattern) if is_glob else [folder / pattern])]
