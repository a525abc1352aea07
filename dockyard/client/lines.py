"""The transport of one JSON message a line: stdio, or a server in this process."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic_core import to_json

from dockyard.client.session import Json, NoAnswer, Receiver, cancellation, is_reply


class LineTransport:
    def __init__(
        self, read_line: Callable[[], Awaitable[bytes]], write: Callable[[bytes], None]
    ) -> None:
        """`read_line` gives no bytes once the server has ended."""
        self._read_line, self._write = read_line, write
        self._replies: dict[object, asyncio.Future[Json]] = {}
        self._reading: asyncio.Task[str]

    def attach(self, receive: Receiver) -> None:
        self._reading = asyncio.create_task(self._read(receive))

    async def send(self, message: Json, version: str, input_schema: Json | None) -> Json | None:
        self._write_line(message)
        if "method" not in message or "id" not in message:
            return None
        reply = self._replies[message["id"]] = asyncio.Future[Json]()
        either: list[asyncio.Future[Any]] = [reply, self._reading]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            self._write_line(cancellation(message["id"]))
            raise
        finally:
            del self._replies[message["id"]]
        if not reply.done():
            raise NoAnswer(self._reading.result())
        return reply.result()

    async def listen(self) -> None:
        """There is only one stream, and it is always read."""

    async def close(self) -> None:
        self._reading.cancel()

    def _write_line(self, message: Json) -> None:
        self._write(to_json(message, inf_nan_mode="null") + b"\n")

    async def _read(self, receive: Receiver) -> str:
        """Pass on messages for as long as they come, then say why no more will."""
        while line := await self._read_line():
            try:
                message = json.loads(line)
            except ValueError:
                # Hosts skip such a line too.
                continue
            if not isinstance(message, dict):
                continue
            await receive(message)
            for request_id, reply in self._replies.items() if is_reply(message) else ():
                # An error has no id if the server could not read the request.
                if message.get("id") in (request_id, None) and not reply.done():
                    reply.set_result(message)
        return "The server has ended."
