"""One fixed address in front of servers that come and go."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from socket import socket

from dockyard.runtime.core.settings import Address


@asynccontextmanager
async def relaying(listener: socket, target: Callable[[], Address | None]) -> AsyncIterator[None]:
    """Each new connection goes to what `target` then gives."""
    connections: set[asyncio.Task[None]] = set()

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            if address := target():
                far_reader, far_writer = await asyncio.open_connection(*address)
                await asyncio.gather(_copy(reader, far_writer), _copy(far_reader, writer))

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        connections.add(task := asyncio.create_task(relay(reader, writer)))
        task.add_done_callback(connections.discard)

    with closing(await asyncio.start_server(accept, sock=listener)):
        try:
            yield
        finally:
            for task in connections:
                task.cancel()
            await asyncio.gather(*connections, return_exceptions=True)


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while (chunk := await reader.read(1 << 16)) and not writer.is_closing():
            writer.write(chunk)
            await writer.drain()
