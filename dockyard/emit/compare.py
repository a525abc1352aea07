"""Compare the plan with the disk and the lock. `validate` reports what `generate` mends."""

import os
from dataclasses import dataclass, field
from typing import Literal

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.cache.store import STATE_FOLDER
from dockyard.emit.lock import (
    LockEntry,
    content_hash,
    hash_in_parts,
    is_known,
    read_lock,
    render_lock,
)
from dockyard.emit.paths import LOCK_FILE, unsafe_because
from dockyard.emit.plan import PlannedFile

JOURNAL = f"{STATE_FOLDER}/pending.lock"
"""What a run was about to write. It outlives only a run that failed or was killed."""

Records = dict[str, list[LockEntry]]

State = Literal["missing", "stale", "edited", "orphaned", "orphaned-and-edited"]


@dataclass
class Comparison:
    """How the plan differs from the disk."""

    states: dict[str, State] = field(default_factory=dict)
    """Each file that is not as it should be."""
    obstacles: list[Diagnostic] = field(default_factory=list)
    """What `generate` may not overwrite."""
    unsafe_entries: list[Diagnostic] = field(default_factory=list)
    """Lock entries that are dropped, and whose files are never touched."""
    displaced: set[str] = field(default_factory=set)
    """Files with orphans in their way: a file has become a folder, or a folder a file."""
    lock: bytes = b""
    """The lock file as it should be."""
    journal: bytes = b""


def read_records(inputs: Inputs) -> Records:
    """Read the lock and the journal, and take the digest of each file that they list."""
    recorded = read_lock(inputs.read(LOCK_FILE))
    for path, intended in read_lock(inputs.read(JOURNAL)).items():
        if _untouchable_because(path, inputs) or (content := inputs.read(path)) is None:
            continue
        # What was never written vouches for nothing: the user may have put a file there since.
        if written := [entry for entry in intended if entry.hash == content_hash(content)]:
            recorded[path] = recorded.get(path, []) + written
    for path in recorded:
        if not unsafe_because(path):
            inputs.output_digest(path)
    return recorded


def compare(files: dict[str, PlannedFile], recorded: Records, inputs: Inputs) -> Comparison:
    planned = [LockEntry(path, f.generator, f.hash) for path, f in files.items()]
    comparison = Comparison()
    kept = [
        entry
        for path in recorded.keys() - files.keys()
        for entry in _judge_leftover(path, recorded[path], inputs, comparison)
    ]
    if comparison.states:
        _spare_aliases(files.keys() - recorded.keys(), inputs, comparison)
    # Where case is ignored, a file that was renamed only in case is found under both names.
    renamed = {path.casefold() for path, state in comparison.states.items() if state == "orphaned"}
    known_hashes = {entry.hash for entries in recorded.values() for entry in entries}
    for entry in planned:
        path = entry.path
        if files[path].content is None and not renamed:
            # The driver has just found it right on disk.
            continue
        is_renamed = path.casefold() in renamed and not _is_listed_exactly(path, inputs)
        if is_renamed or (path not in recorded and _is_in_a_new_folder(path, inputs)):
            comparison.states[path] = "missing"
        elif inputs.output_digest(path) != entry.hash:
            _judge_planned(entry, path in recorded, known_hashes, inputs, comparison)
    comparison.lock = render_lock([*(_locked(e, files[e.path], inputs) for e in planned), *kept])
    if comparison.states:
        to_write = (entry for entry in planned if entry.path in comparison.states)
        comparison.journal = (inputs.read(JOURNAL) or b"") + render_lock(to_write)
    return comparison


def _locked(entry: LockEntry, file: PlannedFile, inputs: Inputs) -> LockEntry:
    """The entry as the lock holds it. An App's page is a copy, which has nothing of the tools."""
    if not file.is_shared or entry.path.endswith(".html"):
        return entry
    content = inputs.read(entry.path) if file.content is None else file.content
    return entry._replace(hash=hash_in_parts(content or b""))


def _untouchable_because(path: str, inputs: Inputs) -> str | None:
    if reason := unsafe_because(path):
        return reason
    return None if inputs.stays_inside(path) else "a symbolic link leads out"


def _judge_leftover(
    path: str, entries: list[LockEntry], inputs: Inputs, comparison: Comparison
) -> list[LockEntry]:
    """Judge a file that no generator makes any more, and return its lock entries to keep.

    They are kept for a file that may not be deleted, so that it is reported again.
    """
    if reason := _untouchable_because(path, inputs):
        message = f"the lock lists `{path}`, but {reason}"
        comparison.unsafe_entries.append(report("drift/lock", message, LOCK_FILE))
    elif (content := inputs.read(path)) is not None:
        if not is_known(content, {entry.hash for entry in entries}):
            comparison.states[path] = "orphaned-and-edited"
            return entries[:1]
        comparison.states[path] = "orphaned"
    return []


def _spare_aliases(new_paths: set[str], inputs: Inputs, comparison: Comparison) -> None:
    """Keep each file that seems orphaned but, through a link, is a planned one."""
    linked = {os.path.realpath(inputs.root / path) for path in new_paths if inputs.exists(path)}
    for path in [*comparison.states] if linked else ():
        if comparison.states[path] == "orphaned" and str(inputs.root / path) in linked:
            del comparison.states[path]


def _judge_planned(
    wanted: LockEntry,
    is_listed: bool,
    known_hashes: set[str],
    inputs: Inputs,
    comparison: Comparison,
) -> None:
    path = wanted.path
    found = None if (content := inputs.read(path)) is None else content_hash(content)
    if found == wanted.hash:
        return
    if inputs.is_link(path):
        message = f"`{path}` is a symbolic link, which `{wanted.generator}` may not write through"
        comparison.obstacles.append(report("generator/path", message, path))
    elif found is None and not (obstacle := _in_the_way(path, inputs)):
        comparison.states[path] = "missing"
    elif found is None and _is_all_orphans(str(obstacle), inputs, comparison):
        comparison.states[path] = "missing"
        comparison.displaced.add(path)
    elif content is not None and is_known(content, known_hashes):
        # Listed or not, Dockyard wrote these bytes: the file may have moved with its package.
        comparison.states[path] = "stale"
    elif found is None or not is_listed:
        other = path if found else obstacle
        message = f"`{other}` is in the way of `{wanted.generator}`, and the lock does not list it"
        hint = "Dockyard never overwrites what it did not generate. Move it, or delete it."
        comparison.obstacles.append(report("generator/not-ours", message, other, hint))
    else:
        comparison.states[path] = "edited"


def _is_in_a_new_folder(path: str, inputs: Inputs) -> bool:
    """Whether one of a path's folders is yet to be made, so that the file needs no look."""
    parts = path.split("/")
    for depth in range(1, len(parts)):
        if not inputs.exists(folder := "/".join(parts[:depth])):
            return not (inputs.is_link(folder) or _in_the_way(folder, inputs))
    return False


def _in_the_way(path: str, inputs: Inputs) -> str | None:
    """A folder where the file should be, or a file where one of its folders should be."""
    nearest = path
    while nearest and not inputs.exists(nearest):
        nearest = nearest.rpartition("/")[0]
    return nearest if nearest == path or not inputs.is_folder(nearest) else None


def _is_all_orphans(path: str, inputs: Inputs, comparison: Comparison) -> bool:
    """Whether deleting the orphans leaves nothing at `path`."""
    if comparison.states.get(path) == "orphaned":
        return True
    if inputs.is_link(path) or inputs.exists(f"{path}/__pycache__"):
        return False
    held = [_is_all_orphans(f"{path}/{name}", inputs, comparison) for name in inputs.entries(path)]
    return bool(held) and all(held)


def _is_listed_exactly(path: str, inputs: Inputs) -> bool:
    folder, _, name = path.rpartition("/")
    return name in inputs.entries(folder) and (not folder or _is_listed_exactly(folder, inputs))
