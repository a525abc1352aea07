from pathlib import Path
from typing import Literal

import click

from dockyard.cli.common import describe_changes, dir_option, finish, format_option, project_in


@click.command("add")
@click.argument("kind", type=click.Choice(["tool", "prompt", "resource"]))
@click.argument("name")
@click.option("--description", help="What it is for. A model reads this.")
@click.option("--uri", help="A resource's URI or URI template. Default: <server>://NAME.")
@dir_option
@format_option
def command(
    kind: Literal["tool", "prompt", "resource"],
    name: str,
    description: str | None,
    uri: str | None,
    folder: Path | None,
    output_format: str,
) -> None:
    """Add a tool, a prompt or a resource, then generate.

    For one that the manifest already declares, it writes whatever is missing.
    """
    from dockyard.project.add import add

    if uri and kind != "resource":
        raise click.UsageError("Only a resource has a --uri.")
    settings = {
        key: value for key, value in {"description": description, "uri": uri}.items() if value
    }
    with project_in(folder, output_format) as project:
        done = add(project, kind, name, settings)
        finish(done.diagnostics, output_format, project.shown_root, success=describe_changes(done))
