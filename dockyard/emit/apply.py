"""Bring a project's files in line with the plan."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dockyard.base.codes import report
from dockyard.base.diagnostics import CannotRun
from dockyard.base.project import MANIFEST
from dockyard.cache.inputs import Inputs
from dockyard.cache.store import STATE_FOLDER, state_folder
from dockyard.emit.compare import JOURNAL, Comparison
from dockyard.emit.lock import content_hash
from dockyard.emit.paths import LOCK_FILE, unsafe_because
from dockyard.emit.plan import Plan
from dockyard.emit.write import remove_temporaries, require_editable, staged, write_files
from dockyard.resolve.run import Report
from dockyard_schema import published_schema

if TYPE_CHECKING:
    from dockyard.resolve.handlers.modules import Module
    from dockyard.resolve.handlers.needs import Need

EDITOR_SCHEMA = f"{STATE_FOLDER}/manifest.schema.json"

_STAGED = re.compile(r"^staging (.+)$", re.MULTILINE)


@contextmanager
def exclusively(root: Path) -> Iterator[bool]:
    """Wait for any other run that writes to this project, and tell whether there was one."""
    # Slow to load, and `validate` takes no lock.
    from filelock import FileLock, Timeout

    lock = FileLock(state_folder(root) / "writing.lock", is_singleton=True)
    try:
        held, has_waited = lock.acquire(blocking=False), False
    except Timeout:
        held, has_waited = lock.acquire(), True
    with held:
        yield has_waited


@contextmanager
def applying(
    plan: Plan,
    comparison: Comparison,
    stubs_wanted: list[tuple["Need", "Module"]],
    manifest: bytes | None,
    inputs: Inputs,
) -> Iterator[Report]:
    """Write and delete, all or nothing: the files are put in place unless the block raises.

    `manifest` is its new content, if it is to change.
    """
    root, states = inputs.root, comparison.states
    generated = {path: plan.content_of(path) or b"" for path in states if path in plan.files}
    deletions = [path for path, state in states.items() if state == "orphaned"]
    edited = _stubbed_modules(stubs_wanted) | ({MANIFEST: manifest} if manifest else {})
    require_editable(edited, inputs)
    # The lock goes last: until then, the journal vouches for what was written.
    writes = generated | edited
    if (inputs.read(LOCK_FILE) or b"").replace(b"\r\n", b"\n") != comparison.lock:
        writes[LOCK_FILE] = comparison.lock

    staged_before = _STAGED.findall((inputs.read(JOURNAL) or b"").decode(errors="replace"))
    remove_temporaries(root, (path for path in staged_before if _is_inside(path, inputs)))
    if writes:
        intended = "".join(f"staging {path}\n" for path in writes)
        write_files(root, {JOURNAL: comparison.journal + intended.encode()})
    copies = {path: copy_of(path, inputs) for path, state in states.items() if state == "edited"}
    saved = {copy: inputs.read(path) or b"" for path, copy in copies.items()}
    with staged(root, saved | writes, deletions, comparison.displaced):
        stubs = list(dict.fromkeys(need.reference for need, _ in stubs_wanted))
        yield Report([], sorted(writes), sorted(deletions), stubs)
        for path in edited:
            if Inputs(root).read(path) != inputs.read(path):
                message = f"`{path}` changed while Dockyard was running, so nothing was written"
                raise CannotRun(report("project/io", message, path, "Run the command again."))
    (root / JOURNAL).unlink(missing_ok=True)
    if inputs.read(EDITOR_SCHEMA) != (schema := published_schema("manifest")):
        write_files(root, {EDITOR_SCHEMA: schema})


def copy_of(path: str, inputs: Inputs) -> str:
    """Where a generated file that was edited is saved, before it is generated anew."""
    return f"{STATE_FOLDER}/edited/{content_hash(inputs.read(path) or b'')[:8]}/{path}"


def _is_inside(path: str, inputs: Inputs) -> bool:
    return (path in (LOCK_FILE, MANIFEST) or not unsafe_because(path)) and inputs.stays_inside(path)


def _stubbed_modules(wanted: list[tuple["Need", "Module"]]) -> dict[str, bytes]:
    if not wanted:
        return {}

    # libcst is very slow to load.
    from dockyard.resolve.handlers.stubs import with_stubs

    return with_stubs(wanted)
