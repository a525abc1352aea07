"""The verdict on a project's handlers, kept for as long as all that it read is the same."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from dockyard.base.diagnostics import Diagnostic
from dockyard.manifest.layout import layout_of
from dockyard.manifest.model import Manifest
from dockyard.resolve.run import Run

if TYPE_CHECKING:
    from dockyard.resolve.handlers.modules import Module
    from dockyard.resolve.handlers.needs import Need


@dataclass
class HandlerReview:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """The faults that `generate` cannot mend."""
    stubs_wanted: list[tuple["Need", "Module"]] = field(default_factory=list)
    """What it can supply, and in which module."""
    missing: list[Diagnostic] = field(default_factory=list)
    """The same, as `validate` reports it."""


def reviewed(manifest: Manifest, run: Run) -> HandlerReview:
    layout = layout_of(manifest, run.inputs)
    key = [manifest.digest, layout]
    if (stored := run.cache.get("handlers", key)) is not None:
        return HandlerReview([Diagnostic(**found) for found in stored])

    from dockyard.checks.handlers import review_handlers
    from dockyard.resolve.handlers.modules import Modules

    with run.inputs.recording() as facts:
        modules = Modules(layout.import_paths, run.inputs)
        review = review_handlers(manifest, modules, layout.generated_module)
    if not review.stubs_wanted:
        run.cache.put("handlers", key, [asdict(found) for found in review.diagnostics], facts)
    return review
