"""The `pytest` category."""

import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from dockyard.diagnostics import Diagnostic
from dockyard.project.gate.results import Outcome
from dockyard.project.locate import Project

_NO_TESTS = 5
_QUOTED_LINES = 8


def run_pytest(project: Project, scratch: Path, store_url: str) -> Outcome:
    if find_spec("pytest") is None:
        hint = "Install pytest beside Dockyard, or pass `--skip pytest`."
        missing = Diagnostic(code="test/cannot-run", message="pytest is not installed", hint=hint)
        return Outcome("pytest", "it could not run", [missing])
    report = scratch / "pytest.xml"
    # Only the older family of report gives each test's file and line.
    options = ["-q", f"--junitxml={report}", "-o", "junit_family=xunit1", "--rootdir=."]
    finished = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--color=no"],
        cwd=project.root,
        env=os.environ | {"DOCKYARD_STORE_URL": store_url},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if finished.returncode == _NO_TESTS:
        return Outcome("pytest", "the project has no tests", is_skipped=True)
    lines = finished.stdout.strip().splitlines() or ["it printed nothing"]
    found = _failures(report) if report.exists() else []
    if not found and (finished.returncode or not report.exists()):
        message = f"pytest ended with status {finished.returncode}"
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
