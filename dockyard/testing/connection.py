"""Join the SDK's client to a server in this process, by the same bytes that stdio would carry."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage

from dockyard.runtime.wire.server import Wire
from dockyard.runtime.wire.stream import serve_stream


class _Pipes:
    """The server's writer on one side, and the client's two streams on the other."""

    backlog = 0

    def __init__(self, protocol: str) -> None:
        self._protocol = protocol
        self._to_client, self.from_server = anyio.create_memory_object_stream[Any](math.inf)
        self.to_server, self._from_client = anyio.create_memory_object_stream[Any](math.inf)

    def write(self, data: bytes) -> None:
        message = types.jsonrpc_message_adapter.validate_json(data, by_name=False)
        if self._to_client.statistics().open_receive_streams:
            self._to_client.send_nowait(SessionMessage(message))

    async def flushed(self) -> None:
        """Nothing is ever held back."""

    async def read(self) -> bytes:
        try:
            message = (await self._from_client.receive()).message
        except anyio.EndOfStream:
            return b""
        if getattr(message, "method", None) == "initialize":
            # The SDK's client can offer only its newest handshake version.
            message.params["protocolVersion"] = self._protocol
        frame: str = message.model_dump_json(by_alias=True, exclude_unset=True)
        return f"{frame}\n".encode()

    def close(self) -> None:
        for stream in (self._to_client, self.from_server, self.to_server, self._from_client):
            stream.close()


@asynccontextmanager
async def transport(wire: Wire, protocol: str) -> AsyncIterator[tuple[Any, Any]]:
    pipes, stop = _Pipes(protocol), asyncio.Event()
    async with wire.running():
        serving = asyncio.create_task(serve_stream(wire, pipes.read, pipes, stop))
        try:
            yield pipes.from_server, pipes.to_server
        finally:
            stop.set()
            await serving
            pipes.close()
