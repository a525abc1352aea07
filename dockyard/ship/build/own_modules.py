"""Every module of the project's that the package imports must be in the package."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.resolve.handlers.modules import parse_quietly
from dockyard.ship.build.requirements import PYPROJECT


def require_own_modules(files: dict[str, bytes], folders: list[Path]) -> None:
    """Refuse a package that imports a module of the project's which it does not hold.

    A module that is left behind would otherwise fail only where the package is deployed.
    """
    packed = {path.partition("/")[0].partition(".")[0] for path in files}
    for path, source in files.items():
        for name, line in _imported(source) if path.endswith(".py") else ():
            places = (folder / name for folder in folders if name not in packed)
            if any(
                place.with_suffix(".py").exists() or any(place.glob("*.py")) for place in places
            ):
                message = (
                    f"`{path}` imports `{name}` on line {line}, which the project's wheel lacks"
                )
                hint = "Move it into the package, or add it to the wheel's settings."
                raise Blocked(report("build/failed", message, PYPROJECT, hint))


def _imported(source: bytes) -> Iterator[tuple[str, int]]:
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(parse_quietly(source)):
            if isinstance(node, ast.Import):
                yield from ((alias.name.partition(".")[0], node.lineno) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                yield node.module.partition(".")[0], node.lineno
