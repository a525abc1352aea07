"""Prove that a command serves, as a host would start it: from any folder, with a bare PATH."""

import asyncio
import os
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NoReturn

from mcp.client.stdio import get_default_environment

from dockyard.base.async_process import spawn, stop
from dockyard.base.codes import report
from dockyard.base.diagnostics import Blocked
from dockyard.base.process import last_words
from dockyard.client.caller import Caller, WrongAnswer
from dockyard.client.lines import LineTransport
from dockyard.client.session import NoAnswer, Offer, RpcError
from dockyard.resolve.serving import GeneratedServer
from dockyard.ship.install.install import launch_command

_SECONDS = 60
_STOP_SECONDS = 2
_LONGEST_LINE_BYTES = 2**30


def check_boot(server: GeneratedServer, user_environment: dict[str, str]) -> None:
    """Start the server as a host would, list its tools, and load its handlers. Raises `Blocked`."""
    # On the real store it would take up waiting tasks, and then be stopped in the middle of them.
    env = {"PATH": os.defpath} | user_environment | {"DOCKYARD_STORE_URL": "memory://"}
    env = get_default_environment() | env
    with TemporaryDirectory() as folder, TemporaryFile() as stderr:
        try:
            if asyncio.run(_list_tools(launch_command(server), Path(folder), env, stderr)):
                _refuse(last_words(stderr))
        except (NoAnswer, RpcError, WrongAnswer, OSError) as error:
            _refuse(last_words(stderr) or str(error))


async def _list_tools(
    command: list[str], folder: Path, env: dict[str, str], stderr: IO[bytes]
) -> int:
    """Returns the exit status. Handlers load behind the listing, so only that tells of them."""
    process = await spawn(command, folder, env, stderr=stderr, limit=_LONGEST_LINE_BYTES)
    assert process.stdin and process.stdout
    transport = LineTransport(process.stdout.readline, process.stdin.write)
    try:
        async with asyncio.timeout(_SECONDS):
            async with Caller(transport, Offer()) as caller:
                await caller.listed("tools")
            process.stdin.close()
            return await process.wait()
    finally:
        await stop(process, _STOP_SECONDS)


def _refuse(said: str) -> NoReturn:
    message = "the server does not work when started as a host starts it; nothing was changed"
    raise Blocked(report("install/boot", message, None, said or None)) from None
