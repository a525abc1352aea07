import gc
from pathlib import Path

import click

from dockyard import replay
from dockyard.cli.common import (
    all_warnings_option,
    cache_option,
    describe_changes,
    dir_option,
    finish,
    format_option,
    project_in,
)


@click.command("generate")
@dir_option
@format_option
@cache_option
@all_warnings_option
@click.option("--print-ir", is_flag=True, help="Print what a generator is given; write nothing.")
def command(
    folder: Path | None, output_format: str, no_cache: bool, all_warnings: bool, print_ir: bool
) -> None:
    """Write the schemas, TypeScript, registration code, stubs and fixtures."""
    gc.disable()
    with project_in(folder, output_format) as project:
        if print_ir:
            from dockyard import pipeline
            from dockyard.plugin import Request, json_text

            app = pipeline.describe(project, use_cache=not no_cache)
            click.echo(json_text(Request(options={}, out=".", app=app)).encode(), nl=False)
            return
        done = replay.generate(project, use_cache=not no_cache)
        finish(
            done.diagnostics,
            output_format,
            project.shown_root,
            success=describe_changes(done),
            all_warnings=all_warnings,
        )
