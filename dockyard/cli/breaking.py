import gc
from pathlib import Path

import click

from dockyard import pipeline
from dockyard.base.diagnostics import in_order
from dockyard.breaking import Baseline, breaking_changes
from dockyard.cli.common import dir_option, finish, format_option, project_in


@click.command("breaking")
@click.option("--against", "ref", required=True, metavar="GIT_REF", help="A branch, tag or commit.")
@dir_option
@format_option
def command(ref: str, folder: Path | None, output_format: str) -> None:
    """Report the changes since a git ref that break callers."""
    gc.disable()
    with project_in(folder, output_format) as project:
        baseline = Baseline(project.root, ref)
        planned = pipeline.plan(project)
        found = in_order(breaking_changes(baseline, planned.catalog, planned.content_of))
        finish(found, output_format, project.shown_root, success="No breaking changes.")
