"""Make the artifacts of one format, each with its checksum beside it."""

from collections.abc import Callable, Iterator
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Literal

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked, Diagnostic
from dockyard.base.project import MANIFEST
from dockyard.emit.write import write_files
from dockyard.ship.build.bundle import make_bundle
from dockyard.ship.build.contents import Contents
from dockyard.ship.build.pex import TARGETS, make_pex
from dockyard.ship.build.wheel import make_wheel

Format = Literal["wheel", "pex", "mcpb"]


def make_artifacts(
    contents: Contents, kind: Format, folder: Path, *, cross_compile: bool
) -> Iterator[Path | Diagnostic]:
    """Yield each artifact as it is written. One that fails is a diagnostic, and the rest go on."""
    for name, make in _recipes(contents, kind, cross_compile).items():
        try:
            content = make()
        except Blocked as failure:
            yield from failure.diagnostics
            continue
        checksum = f"{sha256(content).hexdigest()}  {name}\n".encode()
        write_files(folder, {name: content, f"{name}.sha256": checksum})
        if kind == "pex":
            (folder / name).chmod(0o755)
        yield folder / name


def _recipes(
    contents: Contents, kind: Format, cross_compile: bool
) -> dict[str, Callable[[], bytes]]:
    stem = f"{contents.app.name}-{contents.app.version}"
    if kind == "wheel":
        return {contents.wheel_name: partial(make_wheel, contents)}
    if kind == "mcpb":
        if "stdio" not in contents.app.runtime.transports:
            message = "a bundle is run over stdio, which `runtime.transports` does not list"
            raise Blocked(report("build/failed", message, MANIFEST))
        return {f"{stem}.mcpb": partial(make_bundle, contents)}
    if cross_compile:
        return {f"{stem}-{target}.pex": partial(make_pex, contents, target) for target in TARGETS}
    return {f"{stem}.pex": partial(make_pex, contents, None)}
