"""Compare what today's sources would generate with what git holds."""

import posixpath
from collections.abc import Callable

from dockyard.base.diagnostics import CannotRun, Diagnostic
from dockyard.breaking.baseline import UNREADABLE, Baseline
from dockyard.breaking.changes import changes
from dockyard.breaking.surface import DESCRIPTOR, UnusableSurface, read_surface
from dockyard.resolve.catalog import Catalog

NO_BASELINE = "breaking/no-baseline"


def breaking_changes(
    baseline: Baseline, catalog: Catalog, generated: Callable[[str], bytes | None]
) -> list[Diagnostic]:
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
        return [Diagnostic(code=NO_BASELINE, severity="warning", message=message)]
    return list(changes(old, new, catalog))
