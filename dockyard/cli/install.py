import json
from pathlib import Path

import click

from dockyard.cli.building import build_ui
from dockyard.cli.common import dir_option, project_in
from dockyard.resolve.serving import generated_server, read_manifest
from dockyard.ship.install.boot import check_boot
from dockyard.ship.install.install import HostFile, launch_command
from dockyard.ship.install.known import HOSTS


@click.command("install")
@click.argument("host_name", metavar="HOST", type=click.Choice(list(HOSTS)))
@dir_option
@click.option(
    "--config", type=click.Path(path_type=Path), help="Edit this file, not the host's usual one."
)
@click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
@click.option("--remove", is_flag=True, help="Take the server out again.")
def command(
    host_name: str, folder: Path | None, config: Path | None, dry_run: bool, remove: bool
) -> None:
    """Register the server with claude, claude-code, cursor, vscode or codex."""

    host = HOSTS[host_name]
    with project_in(folder) as project:
        name = read_manifest(project).data["name"]
        file = HostFile(host, config or host.config(), name)
        if remove:
            text, done = file.without_entry(), f"removed {name} from {file.path}"
        else:
            server = generated_server(project)
            text, done = file.with_entry(launch_command(server)), f"added {name} to {file.path}"
            if file.old_program:
                done = f"replaced {name}, which ran `{file.old_program}`, in {file.path}"
            if dry_run:
                # Only the entry, since the rest of the file may hold other servers' secrets.
                click.echo(json.dumps(file.settings(launch_command(server)), indent=2))
            else:
                build_ui(project)
                check_boot(server, file.user_environment())
        if text == file.text:
            click.echo(f"{name} is {'not' if remove else 'already'} in {file.path}")
        elif dry_run:
            click.echo(f"This would have {done}")
        else:
            backup = file.save(text)
            click.echo(f"{done[0].upper()}{done[1:]}")
            if backup:
                click.echo(f"The file as it was is at {backup}")
            click.echo(f"Restart {host.title} for this to take effect.")
