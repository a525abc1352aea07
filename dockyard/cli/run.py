import secrets
import sys
import traceback
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import click

from dockyard.cli.building import build_ui
from dockyard.cli.common import dir_option, project_in
from dockyard.resolve.serving import generated_server
from dockyard.runtime import App, CannotServe
from dockyard.runtime.command_line import transport_for
from dockyard.runtime.core.descriptor import Auth
from dockyard.runtime.core.settings import TRANSPORTS, Settings, is_loopback
from dockyard.runtime.process import take_stdio


class CannotStart(click.ClickException):
    exit_code = 2


@click.command("run")
@dir_option
@click.option(
    "--transport",
    type=click.Choice(TRANSPORTS),
    help="Default: http with --addr or --workers; else DOCKYARD_TRANSPORT, or stdio.",
)
@click.option("--addr", metavar="HOST:PORT", help="Default: DOCKYARD_HTTP_ADDR, or 127.0.0.1:8080.")
@click.option("--workers", type=click.IntRange(min=1), help="How many processes serve HTTP.")
def command(
    folder: Path | None, transport: str | None, addr: str | None, workers: int | None
) -> None:
    """Serve the project as it was last generated, building any App that is out of date."""
    settings = read_settings(transport_for(transport, addr, workers), addr, workers)
    app = load_app(folder, take_streams=settings.transport == "stdio", build=True)
    is_local = settings.transport == "http" and is_loopback(settings.address.host)
    if is_local and not isinstance(app.descriptor.auth, Auth):
        settings = replace(settings, logbook_token=secrets.token_urlsafe(24))
    app.serve(settings)


def read_settings(
    transport: str | None, address: str | None = None, workers: int | None = None
) -> Settings:
    try:
        return Settings.read({"TRANSPORT": transport, "HTTP_ADDR": address, "WORKERS": workers})
    except CannotServe as reason:
        raise CannotStart(str(reason)) from None


def load_app(folder: Path | None, *, take_streams: bool, build: bool = False) -> App:
    """With `take_streams`, not even the package's `__init__` can print to stdout."""
    with project_in(folder) as project:
        server = generated_server(project)
        if take_streams:
            take_stdio()
        if build:
            build_ui(project)
    sys.path[:0] = server.import_paths
    try:
        app: App = import_module(server.module).app
        _ = app.descriptor
    except CannotServe as reason:
        raise CannotStart(str(reason)) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(project.root)]
        where = "".join(traceback.format_list(own[-1:]) + traceback.format_exception_only(error))
        raise CannotStart(f"Cannot import {server.module}:\n{where.rstrip()}") from None
    return app
