"""Prove that a command serves, as a host would start it: from any folder, with a bare PATH."""

import asyncio
import os
import subprocess
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TextIO, cast

import mcp
from mcp.client.stdio import get_default_environment

from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.resolve.serving import GeneratedServer
from dockyard.ship.install.install import launch_command

# A server loads each handler on its first use, so starting it does not prove that they load.
_LOAD_HANDLERS = (
    "[load() for kind in (app.tools, app.prompts, app.resources) for load in kind.values()]"
)
_SECONDS = 60
_LINES_SHOWN = 8


def check_boot(server: GeneratedServer, user_environment: dict[str, str]) -> None:
    # On the real store it would take up waiting tasks, and then be stopped in the middle of them.
    env = {"PATH": os.defpath} | user_environment | {"DOCKYARD_STORE_URL": "memory://"}
    env = get_default_environment() | env
    with TemporaryDirectory() as folder, TemporaryFile("w+", errors="replace") as stderr:
        program, *arguments = launch_command(server)
        parameters = mcp.StdioServerParameters(command=program, args=arguments, env=env, cwd=folder)
        try:
            asyncio.run(_list_tools(parameters, cast(TextIO, stderr)))
            subprocess.run(
                launch_command(server, _LOAD_HANDLERS),
                stdin=subprocess.DEVNULL,
                stdout=stderr,
                stderr=stderr,
                cwd=folder,
                env=env,
                timeout=_SECONDS,
                check=True,
            )
        except Exception:
            stderr.seek(0)
            said = "\n".join(stderr.read().splitlines()[-_LINES_SHOWN:])
            message = (
                "the server does not work when started as a host starts it; nothing was changed"
            )
            raise Blocked(report("install/boot", message, None, said or None)) from None


async def _list_tools(server: mcp.StdioServerParameters, stderr: TextIO) -> None:
    async with asyncio.timeout(_SECONDS), mcp.Client(mcp.stdio_client(server, stderr)) as client:
        if client.server_capabilities.tools:
            await client.list_tools()
