"""The stdio transport: newline-delimited JSON on the process's own streams."""

import asyncio

from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.loop import run_on_this_thread
from dockyard.runtime.process import take_stdio
from dockyard.runtime.stdio.connection import serve_stream
from dockyard.runtime.stdio.pipes import Output, open_input
from dockyard.runtime.wire.server import Server

__all__ = ["serve_stdio", "serve_stream"]


async def serve_stdio(server: Server, stop: asyncio.Event) -> None:
    """Answers the handshake and the lists while the handlers load, since a host waits on those.

    A lifespan may refuse to start, which a host must learn at once. With one, loading comes first.
    """
    stdio, loads_first = take_stdio(), server.lifespan is not None
    async with server.running(loads_handlers=loads_first):
        read, output = await open_input(stdio.input), Output(stdio.output)
        serving = asyncio.create_task(serve_stream(server, read, output, stop))
        try:
            if not loads_first:
                await run_on_this_thread(server.bindings.load)
                server.service.is_loaded.set()
        except CannotServe:
            server.service.begin_stopping(seconds=0)
            stop.set()
            raise
        finally:
            await serving
