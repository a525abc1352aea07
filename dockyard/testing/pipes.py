"""Join the SDK's client to a server in this process, by the same bytes that stdio would carry."""

import asyncio
import json
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count
from typing import Any

import anyio
import mcp_types as types
from mcp.shared.message import SessionMessage

from dockyard.runtime.core.content import Json
from dockyard.runtime.wire.server import Wire
from dockyard.runtime.wire.stream import serve_stream


class Pipes:
    """The server's writer on one side, and the client's two streams on the other."""

    backlog = 0

    def __init__(self, protocol: str) -> None:
        self._protocol = protocol
        self._numbers = count()
        self._replies: dict[object, asyncio.Future[Json]] = {}
        self._to_client, self.from_server = anyio.create_memory_object_stream[Any](math.inf)
        self.to_server, self._from_client = anyio.create_memory_object_stream[Any](math.inf)

    async def request(self, method: str, params: Json) -> Json:
        """Go round the SDK's client, which refuses results that it does not know."""
        request_id = f"raw-{next(self._numbers)}"
        reply = self._replies[request_id] = asyncio.Future[Json]()
        request = types.JSONRPCRequest(jsonrpc="2.0", id=request_id, method=method, params=params)
        self.to_server.send_nowait(SessionMessage(request))
        try:
            return await reply
        finally:
            del self._replies[request_id]

    def write(self, data: bytes) -> None:
        message = types.jsonrpc_message_adapter.validate_json(data, by_name=False)
        if (reply := self._replies.get(getattr(message, "id", None))) and not reply.done():
            reply.set_result(json.loads(data))
        elif self._to_client.statistics().open_receive_streams:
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
async def transport(wire: Wire, pipes: Pipes) -> AsyncIterator[tuple[Any, Any]]:
    stop = asyncio.Event()
    async with wire.running():
        serving = asyncio.create_task(serve_stream(wire, pipes.read, pipes, stop))
        try:
            yield pipes.from_server, pipes.to_server
        finally:
            stop.set()
            await serving
            pipes.close()
