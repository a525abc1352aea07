"""Prove that a command serves, as a host would start it: from any folder, with a bare PATH."""

import asyncio
import os
from tempfile import TemporaryDirectory, TemporaryFile
from typing import TextIO

import mcp

from dockyard.codes import report
from dockyard.diagnostics import Blocked

_SECONDS = 60
_LINES_SHOWN = 8


def check_boot(command: list[str], env: dict[str, str]) -> None:
    with TemporaryDirectory() as folder, TemporaryFile("w+", errors="replace") as stderr:
        server = mcp.StdioServerParameters(
            command=command[0], args=command[1:], env={"PATH": os.defpath} | env, cwd=folder
        )
        try:
            asyncio.run(_list_tools(server, stderr))
        except Exception:
            stderr.seek(0)
            said = "\n".join(stderr.read().splitlines()[-_LINES_SHOWN:])
            message = (
                "the server does not start the way that a host starts it, so nothing was changed"
            )
            raise Blocked(report("install/boot", message, None, said or None)) from None


async def _list_tools(server: mcp.StdioServerParameters, stderr: TextIO) -> None:
    async with asyncio.timeout(_SECONDS), mcp.Client(mcp.stdio_client(server, stderr)) as client:
        if client.server_capabilities.tools:
            await client.list_tools()
