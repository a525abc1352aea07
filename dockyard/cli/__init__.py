"""The `dockyard` command. Each subcommand's module is loaded only when it is used."""

import sys
from importlib import import_module

import click

from dockyard import __version__

_COMMANDS = (
    "new",
    "generate",
    "validate",
    "add",
    "breaking",
    "run",
    "call",
    "dev",
    "inspect",
    "test",
    "worker",
    "build",
    "install",
    "skills",
)


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"dockyard.cli.{cmd_name}").command
        return command


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dockyard")
def dockyard() -> None:
    """Generate, check and serve an MCP server from a manifest and pydantic contracts.

    Exit status: 0 fine, 1 findings, 2 could not run.
    """


def main() -> None:
    # A message must get through whatever the terminal's encoding.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    dockyard(prog_name="dockyard")
