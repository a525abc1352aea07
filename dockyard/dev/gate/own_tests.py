"""The `pytest` category."""

import os
import signal
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from dockyard.base.async_process import spawn, stop
from dockyard.base.diagnostics import Blocked, CannotRun, Diagnostic
from dockyard.base.project import Project
from dockyard.dev.gate.results import Outcome
from dockyard.resolve.serving import generated_server

_NO_TESTS = 5
_TEARDOWN_SECONDS = 5
_QUOTED_LINES = 8


async def run_pytest(project: Project, scratch: Path, store_url: str) -> Outcome:
    if find_spec("pytest") is None:
        hint = "Install pytest beside Dockyard, or pass `--skip pytest`."
        missing = Diagnostic(code="test/cannot-run", message="pytest is not installed", hint=hint)
        return Outcome("pytest", "it could not run", [missing])
    report = scratch / "pytest.xml"
    # Only the older family of report gives each test's file and line.
    options = ["-q", f"--junitxml={report}", "-o", "junit_family=xunit1", "--rootdir=."]
    settings = {"DOCKYARD_STORE_URL": store_url}
    with suppress(Blocked, CannotRun):  # The `contract` category says why.
        paths = [*generated_server(project).import_paths, os.environ.get("PYTHONPATH")]
        settings["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    command = [sys.executable, "-m", "pytest", *options, "--color=no"]
    process = await spawn(command, project.root, os.environ | settings)
    try:
        output, _ = await process.communicate(b"")
    finally:
        if process.returncode is None:
            # As after Ctrl-C, pytest tears its fixtures down.
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
        await stop(process, _TEARDOWN_SECONDS)
    lines = output.decode(errors="replace").strip().splitlines() or ["it printed nothing"]
    if process.returncode == _NO_TESTS:
        return Outcome("pytest", lines[-1].strip("= "), is_skipped=True)
    found = _failures(report) if report.exists() else []
    if not found and (process.returncode or not report.exists()):
        message = f"pytest ended with status {process.returncode}"
        hint = "\n".join(lines[-_QUOTED_LINES:])
        found = [Diagnostic(code="test/pytest", message=message, hint=hint)]
    return Outcome("pytest", lines[-1].strip("= "), found)


def _failures(report: Path) -> list[Diagnostic]:
    return [
        Diagnostic(
            code="test/pytest",
            message=f"`{case.get('name')}` failed: {_reason(failure)}",
            path=case.get("file", "").replace("\\", "/") or None,
            line=int(case.attrib["line"]) + 1 if "line" in case.attrib else None,
        )
        for case in ElementTree.parse(report).iter("testcase")
        for failure in case
        if failure.tag in ("failure", "error")
    ]


def _reason(failure: ElementTree.Element) -> str:
    marked = (line[1:].strip() for line in (failure.text or "").splitlines() if line[:2] == "E ")
    return next(marked, failure.get("message", ""))
