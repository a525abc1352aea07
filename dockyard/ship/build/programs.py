"""Run the packaging tools, which are programs of their own."""

import re
import subprocess
import sys

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked

_NOISE = re.compile(r"^ |WARNING")
_LINES_SHOWN = 8
_LONGEST_LINE = 400


def run_module(module: str, arguments: list[str], failure: str, path: str | None = None) -> None:
    finished = subprocess.run(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    if finished.returncode:
        lines = finished.stdout.decode(errors="replace").strip().splitlines()
        said = [line for line in lines if 0 < len(line) < _LONGEST_LINE and not _NOISE.search(line)]
        raise Blocked(
            report("build/failed", failure, path, "\n".join(said[-_LINES_SHOWN:]) or None)
        )
