"""The HTTP response to one MCP request."""

import asyncio
from collections.abc import Callable, Mapping

from dockyard.runtime.http.request import HttpRequest

PING_SECONDS = 15
"""A silent stream is pinged this often, so that no proxy takes it for dead."""

_PING = b": ping\r\n\r\n"


class Reply:
    """Plain JSON, unless a notification or a long silence comes first. Then it is a stream."""

    def __init__(self, request: HttpRequest, can_stream: bool) -> None:
        self.headers: Mapping[str, str] | None = None
        self._request = request
        self.can_stream = can_stream
        self._streaming: asyncio.Task[None] | None = None
        self._watching: asyncio.Task[None] | None = None
        self._is_closed = False

    async def send(self, frame: bytes) -> None:
        """Send a message ahead of the answer."""
        await self._stream(_event(frame))

    def watch(self, on_disconnect: Callable[[], object], *, streams_at_once: bool) -> None:
        """Begin to ping the client, and to notice if it hangs up."""

        async def ping_while_connected() -> None:
            if streams_at_once:
                await self._stream(_PING)
            while not await self._request.disconnects_within(PING_SECONDS):
                await self._stream(_PING)
            on_disconnect()

        self._watching = asyncio.create_task(ping_while_connected())

    def close(self) -> None:
        self._is_closed = True
        if self._watching:
            self._watching.cancel()

    async def finish(self, status: int, frame: bytes | None) -> None:
        self.close()
        if self._streaming:
            await self._streaming
            await self._request.write(_event(frame) if frame else b"", is_last=True)
        else:
            await self._request.respond(status, frame or b"", self.headers)

    async def _stream(self, data: bytes) -> None:
        if self._is_closed or not self.can_stream:
            return
        # Several tasks write, and any of them may be cancelled while the stream starts.
        if not self._streaming:
            self._streaming = asyncio.create_task(self._request.start_event_stream(self.headers))
        await asyncio.shield(self._streaming)
        if not self._is_closed:
            await self._request.write(data)


def _event(frame: bytes) -> bytes:
    return b"event: message\r\ndata: %b\r\n\r\n" % frame
