"""Drift: generated files that are not what `generate` would write, or that disagree."""

from collections.abc import Iterator

from dockyard.base.codes import report
from dockyard.base.diagnostics import Diagnostic
from dockyard.cache.inputs import Inputs
from dockyard.emit.apply import copy_of
from dockyard.emit.compare import Comparison, State
from dockyard.emit.paths import LOCK_FILE
from dockyard.emit.plan import Plan
from dockyard_schema.ir import Position

_REGENERATE = "Run `dockyard generate`."
_FINDINGS = {
    "missing": ("missing", "is missing", _REGENERATE),
    "stale": ("stale", "is out of date", _REGENERATE),
    "edited": (
        "edited",
        "was edited by hand",
        "Make the change in the manifest or the contracts; `dockyard generate` undoes this one.",
    ),
    "orphaned": ("orphaned", "is no longer produced", "Run `dockyard generate` to delete it."),
    "orphaned-and-edited": (
        "orphaned",
        "is no longer produced, and was edited",
        "Dockyard never deletes your edits. Move it, or delete it.",
    ),
}


def staleness(comparison: Comparison, plan: Plan, inputs: Inputs) -> Iterator[Diagnostic]:
    for path, state in comparison.states.items():
        where: Position | str = path
        if state in ("stale", "edited"):
            found, wanted = inputs.read(path) or b"", plan.content_of(path) or b""
            where = Position(path, _first_difference(found, wanted))
            if b"\n" + b"<" * 7 + b" " in b"\n" + found:
                message = f"the generated file `{path}` has a merge conflict"
                yield report(f"drift/{state}", message, where, _REGENERATE)
                continue
        yield _finding(path, state, where)
    lock = inputs.read(LOCK_FILE)
    if (lock or b"").replace(b"\r\n", b"\n") != comparison.lock:
        if lock and b"<" * 7 in lock:
            yield report("drift/lock", "the lock file has a merge conflict", LOCK_FILE, _REGENERATE)
        elif not (comparison.states and lock) and not comparison.unsafe_entries:
            what = "is missing" if lock is None else "is out of date"
            yield report("drift/lock", f"the lock file {what}", LOCK_FILE, _REGENERATE)


def kept_orphans(comparison: Comparison) -> list[Diagnostic]:
    """Files that are no longer produced, and that `generate` keeps since they were edited."""
    states = comparison.states.items()
    return [_finding(path, state, path) for path, state in states if state == "orphaned-and-edited"]


def undone_edits(comparison: Comparison, inputs: Inputs) -> Iterator[Diagnostic]:
    """Files that were edited, and that `generate` writes anew."""
    for path, state in comparison.states.items():
        if state == "edited":
            message = f"`{path}` had been changed by hand or by a merge, and was generated anew"
            hint = f"That version is saved as {copy_of(path, inputs)}."
            yield report("drift/edited", message, path, hint)


def _finding(path: str, state: State, where: Position | str) -> Diagnostic:
    code, what, hint = _FINDINGS[state]
    return report(f"drift/{code}", f"the generated file `{path}` {what}", where, hint)


def stray_schemas(plan: Plan, comparison: Comparison, inputs: Inputs) -> Iterator[Diagnostic]:
    """Schemas that the lock has lost sight of, as a merge can leave them."""
    folder = plan.catalog.outputs.get("jsonschema", "")
    if folder.startswith(f"{plan.catalog.outputs.get('python')}/"):
        for name in inputs.entries(folder):
            path = f"{folder}/{name}"
            is_known = path in plan.files or path in comparison.states
            if not is_known and path.endswith((".input.json", ".output.json")):
                message = f"`{path}` belongs to no tool, and the lock does not list it"
                yield report("drift/orphaned", message, path, "Delete it.")


def _first_difference(found: bytes, wanted: bytes) -> int:
    pairs = list(zip(found.splitlines(), wanted.splitlines(), strict=False))
    return next((n for n, (old, new) in enumerate(pairs, 1) if old != new), max(1, len(pairs)))
