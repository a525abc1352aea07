import gc
from pathlib import Path

import click

from dockyard import replay
from dockyard.cli.common import (
    all_warnings_option,
    cache_option,
    dir_option,
    finish,
    format_option,
    project_in,
)


@click.command("validate")
@dir_option
@format_option
@cache_option
@all_warnings_option
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
def command(
    folder: Path | None, output_format: str, no_cache: bool, all_warnings: bool, strict: bool
) -> None:
    """Check the project and its generated files, and change nothing."""
    gc.disable()
    with project_in(folder, output_format) as project:
        done = replay.validate(project, use_cache=not no_cache)
        finish(
            done.diagnostics,
            output_format,
            project.shown_root,
            success="Valid.",
            strict=strict,
            all_warnings=all_warnings,
        )
