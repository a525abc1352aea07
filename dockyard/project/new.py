"""`dockyard new`: write a project from a template."""

import json
import os
from pathlib import Path
from typing import NoReturn

import dockyard_templates
from dockyard.codes import report
from dockyard.diagnostics import Blocked, CannotRun
from dockyard.emit.write import write_files
from dockyard.manifest.edit import yaml_scalar
from dockyard.manifest.parse import parse_manifest
from dockyard.plugin import render_template
from dockyard.project.locate import Project
from dockyard_schema.problems import closest

_TEMPLATES = Path(dockyard_templates.__file__).with_name("projects")
_PACKAGE_FOLDER = "PACKAGE"
# A repository that was just created on a forge has these already.
_KEPT_IF_PRESENT = {"README.md", ".gitignore", ".gitattributes"}


def create_project(
    name: str, folder: Path, template: str, source: str | None, *, here: bool
) -> Project:
    """`source` is the URL that the project depends on for Dockyard."""
    package = _package_for(name)
    available = sorted(path.name for path in _TEMPLATES.iterdir())
    if template not in available:
        meant = closest(template, available)
        hint = f"Did you mean `{meant}`?" if meant else f"Choose from: {', '.join(available)}."
        _refuse(f"there is no template `{template}`", hint)
    if not here and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        _refuse(
            f"`{folder}` already exists", "Choose another name, or run inside it with `--here`."
        )

    values = {
        "name": name,
        "package": package,
        "title": name.replace("-", " ").replace("_", " ").strip().capitalize(),
        "yaml": yaml_scalar,
        "requirement": source and json.dumps(f"dockyard @ {source}"),
    }
    files = {}
    for path in sorted((_TEMPLATES / template).rglob("*.jinja")):
        target = path.relative_to(_TEMPLATES / template).as_posix().removesuffix(".jinja")
        target = target.replace(_PACKAGE_FOLDER, package)
        if not os.path.lexists(folder / target):
            files[target] = render_template(path, **values).encode()
        elif target not in _KEPT_IF_PRESENT:
            _refuse(f"`{folder / target}` already exists", "Nothing of yours is overwritten.")
    write_files(folder.resolve(), files)
    return Project(folder.resolve())


def _package_for(name: str) -> str:
    try:
        return parse_manifest(f"name: {yaml_scalar(name)}\nversion: 0.1.0\n".encode()).package
    except Blocked as blocked:
        _refuse(blocked.diagnostics[0].message, "Choose another name.")


def _refuse(message: str, hint: str) -> NoReturn:
    raise CannotRun(report("project/refused", message, None, hint))
