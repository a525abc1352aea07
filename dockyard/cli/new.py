import shlex
from pathlib import Path

import click

from dockyard.cli.common import finish, reporting_failures
from dockyard.project import runs


@click.command("new")
@click.argument("name")
@click.option("--template", default="blank", show_default=True, help="What to start from.")
@click.option(
    "--dir",
    "parent",
    type=click.Path(path_type=Path),
    default=Path(),
    help="The folder to create it in.",
)
@click.option("--here", is_flag=True, help="Use that folder itself, and make no new one.")
@click.option("--no-postgen", is_flag=True, help="Only write the template; do not generate.")
def command(name: str, template: str, parent: Path, here: bool, no_postgen: bool) -> None:
    """Create a project, then generate and validate it."""
    from dockyard.project.new import create_project
    from dockyard.project.origin import running_copy

    folder = parent if here else parent / name
    with reporting_failures("text", Path()):
        source = running_copy()
        project = create_project(name, folder, template, source, here=here)
    click.echo(f"Created {name} in {project.root}")
    if source is None or source.startswith(("file:", "git+file:")):
        click.echo("For CI, point `dockyard` in pyproject.toml at a source that CI can reach.")
    steps = [f"cd {shlex.quote(str(folder))}"] * (folder != Path())
    steps.append(
        "dockyard generate" if no_postgen else """dockyard call greet '{"name": "World"}'"""
    )
    success = "\n  ".join(["Next:", *steps])
    with reporting_failures("text", project.shown_root):
        found = (
            []
            if no_postgen
            else runs.generate(project).diagnostics or runs.validate(project).diagnostics
        )
        finish(found, "text", project.shown_root, success=success)
