"""The text of `registry.py`, and of the `__init__.py` that exports its app."""

from dockyard.plugin import HEADER, App
from dockyard_generators.python.descriptor import FORMAT_VERSION
from dockyard_generators.python.loaders import Loaders

INITIALIZER = f'''\
# {HEADER}
"""The server, ready to serve: `app.run()`, or `app.asgi()` to mount it."""

from .registry import app

__all__ = ["app"]
'''
_OPENING = f'''\
# {HEADER}
# isort: skip_file
"""Binds each name in the manifest to its handler and its types.

A loader runs on first use, so the server starts without importing your code.
A type checker reports here any handler that disagrees with the manifest.
"""

from pathlib import Path

'''


def registry(app: App) -> str:
    loaders = Loaders(app)
    arguments = ['Path(__file__).with_name("descriptor.json")', f"format_version={FORMAT_VERSION}"]
    for section, functions in loaders.sections.items():
        if entries := "".join(f'        "{name}": {held},\n' for name, held in functions.items()):
            arguments.append(f"{section}={{\n{entries}    }}")
    if app.runtime.lifespan:
        arguments.append("lifespan=_lifespan")
    listed = "".join(f"    {argument},\n" for argument in arguments)
    parts = [_OPENING + loaders.runtime_import(), *loaders.functions, f"app = App(\n{listed})\n"]
    return "\n\n\n".join(parts)
