"""The files of web/ that are written once, and are then the user's."""

import json
from collections.abc import Sequence
from pathlib import Path

import dockyard_templates
from dockyard.base.templates import render_template

_FOLDER = Path(dockyard_templates.__file__).with_name("additions") / "web"


def setup_files(app_name: str) -> dict[str, bytes]:
    """What a project needs before it can have a Svelte App, by path in the project."""
    package = render_template(_FOLDER / "package.json.jinja", name=app_name)
    return {
        "web/package.json": package.encode(),
        "web/tsconfig.json": (_FOLDER / "tsconfig.json").read_bytes(),
    }


def starter_view(app_id: str, tool_names: Sequence[str]) -> bytes:
    """A view for web/src/apps/ that shows any tool's result, whichever tools come later."""
    return render_template(
        _FOLDER / "view.svelte.jinja",
        app_id=app_id,
        title=json.dumps(app_id.replace("-", " ").replace("_", " ").strip().capitalize()),
        example=json.dumps(tool_names[0] if tool_names else "a_tool"),
    ).encode()
