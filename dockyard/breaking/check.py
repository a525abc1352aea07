"""Compare what today's sources would generate with a baseline."""

import posixpath
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from dockyard.base.diagnostics import CannotRun, Diagnostic
from dockyard.base.project import MANIFEST
from dockyard.breaking.accepted import SECTION, counted, entry_for
from dockyard.breaking.baseline import UNREADABLE, Baseline
from dockyard.breaking.changes import changes
from dockyard.breaking.saved import SavedListing
from dockyard.breaking.surface import DESCRIPTOR, UnusableSurface, read_surface
from dockyard.cache.inputs import Inputs
from dockyard.emit.apply import exclusively
from dockyard.emit.write import require_editable, write_files
from dockyard.resolve.catalog import Catalog

NO_BASELINE = "breaking/no-baseline"


class Verdict(NamedTuple):
    diagnostics: list[Diagnostic]
    unaccepted: list[dict[str, str]]
    """For each blocker, the entry that would accept it, without a reason."""
    accepted: int = 0
    """How many breaks the manifest accepts."""


def baseline_for(against: str, root: Path) -> Baseline | SavedListing:
    """The saved list of tools that `against` names, or else the git ref."""
    is_file = against.lower().endswith(".json") and Path(against).is_file()
    return SavedListing(Path(against)) if is_file else Baseline(root, against)


def breaking_changes(
    baseline: Baseline | SavedListing, catalog: Catalog, generated: Callable[[str], bytes | None]
) -> Verdict:
    """Compare the project with the baseline.

    `generated` gives a file of the project as `generate` would write it now.
    """
    app = catalog.without_tools
    path = posixpath.normpath(f"{app.outputs.get('python', '.')}/{DESCRIPTOR}")
    try:
        new = read_surface(path, generated)
    except UnusableSurface as error:
        message = f"among the files that the generators produce, {error}"
        hint = "The comparison needs the built-in `python` generator."
        raise CannotRun(Diagnostic(code=UNREADABLE, message=message, hint=hint)) from None
    if (old := baseline.surface(app.name, path)) is None:
        message = f"`{app.name}` did not exist at `{baseline.ref}`, so it had no callers to break"
        return Verdict([Diagnostic(code=NO_BASELINE, severity="warning", message=message)], [])

    listed = counted(catalog.manifest.data.get(SECTION, ()))
    fresh = listed and listed - baseline.accepted_breaks()
    found, unaccepted, accepted = [], [], 0
    for change in dict.fromkeys(changes(old, new, catalog)):
        entry = entry_for(change, baseline.identity)
        if tuple(entry.values()) in fresh:
            accepted += 1
            continue
        found.append(change.diagnostic())
        if change.rule.severity == "blocker":
            unaccepted.append(entry)
    return Verdict(found, unaccepted, accepted)


def accept(verdict: Verdict, reason: str, root: Path) -> Verdict:
    """Record each blocker in the manifest. What is left of the verdict are its warnings."""
    # Only here, since the YAML libraries are slow to load.
    from dockyard.manifest.edit import add_entry
    from dockyard.manifest.parse import read_manifest

    if verdict.unaccepted:
        with exclusively(root):
            manifest = read_manifest(inputs := Inputs(root))
            require_editable([MANIFEST], inputs)
            for entry in verdict.unaccepted:
                manifest = add_entry(manifest, SECTION, entry | {"reason": reason})
            write_files(root, {MANIFEST: manifest.sources[MANIFEST]})
    warnings = [found for found in verdict.diagnostics if found.severity == "warning"]
    return Verdict(warnings, [], verdict.accepted + len(verdict.unaccepted))
