"""The project's dependency on Dockyard names its source, since the name alone is another's."""

import re
from collections.abc import Iterator

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs

_PYPROJECT = "pyproject.toml"
_BARE = re.compile(r"dockyard(?![\w.-])[^@]*", re.IGNORECASE)


def bare_dependency(inputs: Inputs) -> Iterator[Diagnostic]:
    """`uv add` moves a dependency's URL to `tool.uv.sources`, which `uv build` leaves out."""
    if b"tool.uv" not in (source := inputs.read(_PYPROJECT) or b""):
        return

    # Only here, since most runs need no TOML.
    import tomllib

    try:
        settings = tomllib.loads(source.decode("utf-8-sig"))
        is_redirected = "dockyard" in settings["tool"]["uv"]["sources"]
        is_bare = any(map(_BARE.fullmatch, settings["project"]["dependencies"]))
    except (ValueError, KeyError, TypeError):
        return
    if is_redirected and is_bare:
        message = "a wheel from `uv build` would require `dockyard` from an index: another project"
        hint = 'Run `uv add --raw "dockyard @ URL"`, or package it with `dockyard build`.'
        yield report("project/bare-dependency", message, _PYPROJECT, hint)
