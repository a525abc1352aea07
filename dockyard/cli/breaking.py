import gc
from pathlib import Path

import click

from dockyard import pipeline
from dockyard.base.diagnostics import in_order
from dockyard.base.os_text import as_typed
from dockyard.breaking import accept, baseline_for, breaking_changes
from dockyard.cli.common import (
    all_warnings_option,
    counted,
    dir_option,
    finish,
    format_option,
    project_in,
)


@click.command("breaking")
@click.option(
    "--against",
    required=True,
    metavar="REF",
    help="A branch, tag or commit, or a .json file with a result of tools/list.",
)
@click.option("--accept", "reason", metavar="REASON", help="Record the breaks in the manifest.")
@dir_option
@format_option
@all_warnings_option
def command(
    against: str, reason: str | None, folder: Path | None, output_format: str, all_warnings: bool
) -> None:
    """Report the changes that break callers, since a git ref or a saved list of tools."""
    if reason is not None and not reason.strip():
        raise click.UsageError("--accept needs a reason, which reviewers will read.")
    gc.disable()
    with project_in(folder, output_format) as project:
        baseline = baseline_for(against, project.root)
        planned = pipeline.plan(project)
        verdict = breaking_changes(baseline, planned.catalog, planned.content_of)
        if reason:
            verdict = accept(verdict, as_typed(reason).decode(), project.root)
        accepted = f"The manifest accepts {counted(verdict.accepted, 'breaking change')}."
        finish(
            in_order(verdict.diagnostics),
            output_format,
            project.shown_root,
            success=accepted if verdict.accepted else "No breaking changes.",
            all_warnings=all_warnings,
        )
