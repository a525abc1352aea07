from pathlib import Path

import click

from dockyard.cli.common import dir_option, project_in
from dockyard.scaffold.skills import add_skills


@click.command("skills")
@dir_option
@click.option(
    "--into",
    default=".agents/skills",
    show_default=True,
    help="The folder in the project. Claude Code reads .claude/skills.",
)
def command(folder: Path | None, into: str) -> None:
    """Add skills that teach a coding agent to work on this project."""

    with project_in(folder) as project:
        written, kept = add_skills(project.root / into)
    click.echo(f"Wrote {len(written)} skills to {into}.")
    for path in kept:
        click.echo(f"Kept your {into}/{path}, which differs. Delete it to get this version's.")
