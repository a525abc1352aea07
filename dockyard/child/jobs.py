"""The parent's side: start Python jobs, then gather what each one yielded and how it ended."""

import json
import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dockyard.cache.facts import Facts, observe
from dockyard.child.places import innermost_in_project
from dockyard.child.process import Process, started
from dockyard_schema.basics import Position

_FIXED_ENVIRONMENT = {
    # The order of a set must not depend on the run.
    "PYTHONHASHSEED": "0",
    # Looking for pydantic's plugins is slow, and none of them changes a schema.
    "PYDANTIC_DISABLE_PLUGINS": "__all__",
}
_FRAME = re.compile(r'^  File "(.*)", line (\d+) in ', re.MULTILINE)
_ESCAPE = re.compile(r"\\(?:x([0-9a-f]{2})|u([0-9a-f]{4})|U([0-9a-f]{8}))")


@dataclass(frozen=True)
class Death:
    timed_out: bool
    how: str
    where: Position | None
    stderr: str


@dataclass(frozen=True)
class Outcome:
    results: list[Any]
    """What the job yielded before it ended."""
    facts: Facts | None
    """All that it read, the user's own modules apart. None if that cannot be known."""
    death: Death | None


def run_jobs(root: Path, paths: Sequence[str], job: str, payloads: Sequence[Any]) -> list[Outcome]:
    """Run `job(payload, watch)`, a generator function named `module:name`, once a payload.

    They run side by side, with the project's `paths` importable.
    """
    command = [sys.executable, "-P", "-m", "dockyard.child"]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="dockyard-")))
        running = []
        for index, payload in enumerate(payloads):
            trace = scratch / f"trace-{index}"
            order = {"job": job, "payload": payload, "paths": paths, "trace": str(trace)}
            start = started(command, json.dumps(order).encode(), root, _environment())
            running.append((stack.enter_context(start), trace))
        return [_finish(process, trace, root) for process, trace in running]


def _environment() -> dict[str, str]:
    environment = os.environ | _FIXED_ENVIRONMENT
    if search_path := environment.get("PYTHONPATH"):
        # The child starts in another folder.
        folders = map(os.path.abspath, search_path.split(os.pathsep))
        environment["PYTHONPATH"] = os.pathsep.join(folders)
    return environment


def _finish(process: Process, trace: Path, root: Path) -> Outcome:
    # The child keeps its own time, so that it can say where it was.
    process.popen.wait()
    process.stdout.seek(0)
    frames = (line for line in process.stdout if line[:2] == b'{"' and line[-2:] == b"}\n")
    messages = [json.loads(line) for line in frames]
    results = [message["result"] for message in messages if "result" in message]
    if messages and "facts" in messages[-1]:
        return Outcome(results, _as_the_parent_sees(messages[-1]["facts"]), None)
    dump = trace.read_text(encoding="ascii") if trace.exists() else ""
    where = innermost_in_project(_frames(dump), root)
    death = Death(dump.startswith("Timeout"), process.how_it_ended(), where, process.last_words())
    return Outcome(results, None, death)


def _as_the_parent_sees(facts: Facts | None) -> Facts | None:
    """The child's environment is ours with a few fixed changes, so ours is what to compare."""
    if facts is not None:
        for subject in facts:
            if subject.startswith(("variable:", "environment:")):
                facts[subject] = observe(subject)
    return facts


def _frames(dump: str) -> list[tuple[str, int]]:
    """Read `faulthandler`'s dump. The main thread comes last, its innermost frame first."""
    frames = _FRAME.findall(dump.strip().split("\n\nThread ")[-1])
    return [
        (_ESCAPE.sub(lambda match: chr(int(match[match.lastindex or 0], 16)), path), int(line))
        for path, line in frames
    ]
