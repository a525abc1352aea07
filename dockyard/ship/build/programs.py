"""Run the packaging tools, which are programs of their own."""

import re
import sys

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.base.process import run_program

_NOISE = re.compile(r"^ |WARNING")
_LINES_SHOWN = 8
_LONGEST_LINE = 400


def run_module(module: str, arguments: list[str], failure: str, path: str | None = None) -> None:
    finished = run_program([sys.executable, "-P", "-m", module, *arguments])
    if finished.status:
        lines = finished.text.strip().splitlines()
        said = [line for line in lines if 0 < len(line) < _LONGEST_LINE and not _NOISE.search(line)]
        raise Blocked(
            report("build/failed", failure, path, "\n".join(said[-_LINES_SHOWN:]) or None)
        )
