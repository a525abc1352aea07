"""Programs that some suites need. A missing one skips the suite, which in CI is a failure."""

import shutil
import subprocess
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).parents[2]
NODE_MODULES = REPOSITORY / "web" / "node_modules"


def need(program, folder=None):
    """The path of `program`, on PATH or in `folder`; without it, the test is skipped."""
    found = shutil.which(program, path=folder)
    if not found:
        pytest.skip(f"needs {program}")
    return found


def tsc(*files, cwd):
    """Type-check under strict TypeScript, and return the errors."""
    need("node")
    flags = ["--strict", "--noEmit", "--target", "es2022", "--module", "nodenext"]
    command = [need("tsc", NODE_MODULES / ".bin"), *flags, "--pretty", "false", *map(str, files)]
    finished = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert bool(finished.returncode) == bool(finished.stdout), finished.stderr
    return finished.stdout


def with_room_for(file_bytes):
    """A prefix for a command whose files cannot grow past a size. Coverage could not be saved."""
    unmeasured = ["env", "-u", "COVERAGE_PROCESS_CONFIG", "-u", "COVERAGE_PROCESS_START"]
    return [*unmeasured, need("prlimit"), f"--fsize={file_bytes}"]
