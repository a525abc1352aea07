from pathlib import Path

import click

from dockyard.cli.common import dir_option
from dockyard.cli.run import load_app


@click.command("worker")
@dir_option
@click.option(
    "--concurrency",
    type=click.IntRange(min=1),
    help="How many tasks run at once. Default: DOCKYARD_TASK_CONCURRENCY, or 128.",
)
def command(folder: Path | None, concurrency: int | None) -> None:
    """Run the project's tasks from the store that DOCKYARD_STORE_URL names."""
    load_app(folder, take_streams=False).work(concurrency=concurrency)
