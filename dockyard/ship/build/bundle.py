"""An MCP bundle (.mcpb). A host installs it with a click, and runs it with uv."""

from email.utils import parseaddr

import tomlkit

from dockyard.ship.build.archive import zipped
from dockyard.ship.build.carried import runtime_files
from dockyard.ship.build.contents import Contents
from dockyard_schema.basics import json_text

_ENTRY_POINT = "server/__main__.py"


def make_bundle(contents: Contents) -> bytes:
    app, metadata = contents.app, contents.metadata
    python = str(metadata.get("Requires-Python", ">=3.11"))
    author = metadata.get("Author") or parseaddr(str(metadata.get("Author-email", "")))[0]
    manifest = {
        "manifest_version": "0.4",
        "name": app.name,
        "display_name": app.title or app.name,
        "version": app.version,
        "description": app.description or app.title or app.name,
        "author": {"name": str(author or app.title or app.name)},
        **({"homepage": app.website_url} if app.website_url else {}),
        "server": {
            "type": "uv",
            "entry_point": _ENTRY_POINT,
            "mcp_config": {
                "command": "uv",
                "args": ["run", "--directory", "${__dirname}", _ENTRY_POINT],
            },
        },
        "tools": [{"name": tool.name, "description": tool.description or ""} for tool in app.tools],
        "compatibility": {"runtimes": {"python": python}},
    }
    project = {"name": "bundle", "version": "0", "requires-python": python}
    generated = {
        "manifest.json": json_text(manifest),
        "pyproject.toml": tomlkit.dumps(
            {"project": project | {"dependencies": contents.always_required}}
        ),
        _ENTRY_POINT: f'from {contents.module} import app\n\napp.run(transport="stdio")\n',
    }
    sources = sorted((contents.files | runtime_files()).items())
    return zipped(
        {path: text.encode() for path, text in generated.items()}
        | {f"server/{path}": content for path, content in sources}
    )
