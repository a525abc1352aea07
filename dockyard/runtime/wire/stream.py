"""Serve newline-delimited JSON: stdio, or the test client's pipes."""

import asyncio
import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Protocol, Self

import anyio
import mcp_types as types
from mcp.server.runner import serve_dual_era_loop
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError

from dockyard.runtime.core.content import Json
from dockyard.runtime.pipes import Read
from dockyard.runtime.wire.admission import Admission
from dockyard.runtime.wire.exchange import Exchange, is_plain_request
from dockyard.runtime.wire.frames import EDGE_BYTES, BadFrame, parse_frame, too_large
from dockyard.runtime.wire.server import Wire

_MOST_BACKLOG_BYTES = 16 * 1024 * 1024
_LAST_WRITE_SECONDS = 5


class Writer(Protocol):
    @property
    def backlog(self) -> int: ...

    def write(self, data: bytes) -> None: ...

    async def flushed(self) -> None: ...


async def serve_stream(wire: Wire, read: Read, writer: Writer, stop: asyncio.Event) -> None:
    """Serve until the input ends or `stop` is set, then finish the calls in flight."""
    stream = _Stream(wire, writer)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(
            serve_dual_era_loop(wire.server, stream.inbox, stream, lifespan_state=None)
        )
        reading = tasks.create_task(stream.read_all(read))
        reading.add_done_callback(lambda _: stop.set())
        await stop.wait()
        reading.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout_at(wire.service.begin_stopping()):
                await stream.drain()
        stream.close()
    with suppress(TimeoutError):
        await asyncio.wait_for(writer.flushed(), _LAST_WRITE_SECONDS)


class Lines:
    """Splits chunks into lines. Of one over the limit, only the two ends are ever held."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._line = bytearray()
        self._head_of_long_line: bytes | None = None

    def feed(self, chunk: bytes) -> Iterator[bytes | BadFrame]:
        *finished, unfinished = chunk.split(b"\n")
        for ending in finished:
            self._extend(ending)
            line, head = bytes(self._line), self._head_of_long_line
            self._line.clear()
            self._head_of_long_line = None
            if head is not None:
                yield too_large(self._limit, head, line)
            elif line.strip():
                yield line
        self._extend(unfinished)

    def _extend(self, piece: bytes) -> None:
        self._line += piece
        if self._head_of_long_line is None and len(self._line) > self._limit:
            self._head_of_long_line = bytes(self._line[:EDGE_BYTES])
        if self._head_of_long_line is not None:
            del self._line[:-EDGE_BYTES]


class _Stream:
    """Feeds the SDK's loop through `inbox`, and is itself that loop's write stream."""

    def __init__(self, wire: Wire, writer: Writer) -> None:
        self._wire = wire
        self._admission = Admission(wire)
        self._writer = writer
        self._to_sdk, self.inbox = anyio.create_memory_object_stream[Any](math.inf)
        self._is_modern: bool | None = None
        self._exchanges: dict[asyncio.Task[None], Exchange] = {}
        self._with_sdk: Counter[str | int | None] = Counter()
        self._settled = asyncio.Event()

    async def read_all(self, read: Read) -> None:
        lines = Lines(self._wire.service.descriptor.max_request_bytes)
        has_ended = False
        while not has_ended:
            has_ended = not (chunk := await read())
            for line in lines.feed(chunk or b"\n"):
                try:
                    self._receive(line)
                except BadFrame as refused:
                    await self._send_frame(refused.reply)
            await self._wait_for_the_reader()

    async def drain(self) -> None:
        while self._exchanges or self._with_sdk:
            self._settled.clear()
            await self._settled.wait()
        self._wire.sessions.listen.close()

    def close(self) -> None:
        self._to_sdk.close()
        for exchange in self._exchanges.values():
            if not exchange.is_cancelled:
                self._writer.write(exchange.given_up() + b"\n")
            exchange.cancel()

    def _receive(self, line: bytes | BadFrame) -> None:
        if isinstance(line, BadFrame):
            raise line
        message = parse_frame(line)
        is_plain = self._is_modern and is_plain_request(message)
        if is_plain and (kernel := self._admission.admit(message)):
            exchange = Exchange(message, kernel)
            task = exchange.task = self._wire.service.spawn(self._serve(exchange))
            self._exchanges[task] = exchange
            task.add_done_callback(self._settle_exchange)
            return
        parsed, metadata = _as_json_rpc(message, line), None
        if isinstance(parsed, types.JSONRPCRequest):
            # The first request always goes to the SDK, since it decides the connection's era.
            if self._is_modern is None:
                self._is_modern = _opens_modern_era(parsed)
            if parsed.method != "subscriptions/listen":
                self._with_sdk[parsed.id] += 1
                metadata = ServerMessageMetadata(
                    on_request_unanswered=partial(self._settle_request, parsed.id)
                )
        else:
            for exchange in self._exchanges.values():
                if exchange.is_cancelled_by(message):
                    exchange.cancel()
        self._to_sdk.send_nowait(SessionMessage(parsed, metadata))

    async def _serve(self, exchange: Exchange) -> None:
        try:
            frame = await exchange.serve(self._send_frame)
        except Exception as error:
            _, frame = exchange.failure(error)
        if not exchange.is_cancelled:
            self._writer.write(frame + b"\n")

    def _settle_exchange(self, task: asyncio.Task[None]) -> None:
        del self._exchanges[task]
        self._settled.set()

    async def _settle_request(self, request_id: str | int | None) -> None:
        self._with_sdk[request_id] -= 1
        if self._with_sdk[request_id] <= 0:
            del self._with_sdk[request_id]
        self._settled.set()

    async def _send_frame(self, frame: bytes) -> None:
        self._writer.write(frame + b"\n")
        await self._wait_for_the_reader()

    async def _wait_for_the_reader(self) -> None:
        if self._writer.backlog > _MOST_BACKLOG_BYTES:
            await self._writer.flushed()

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        frame = message.__pydantic_serializer__.to_json(message, by_alias=True, exclude_unset=True)
        if isinstance(message, types.JSONRPCResponse | types.JSONRPCError):
            self._writer.write(frame + b"\n")
            await self._settle_request(message.id)
        else:
            await self._send_frame(frame)

    async def aclose(self) -> None:
        """The writer outlives the SDK's loop."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.aclose()


def _as_json_rpc(message: Json, line: bytes) -> types.JSONRPCMessage:
    # The union alone would take a request with a bad id for a notification, and never answer it.
    is_notification = str(message.get("method")).startswith("notifications/")
    try:
        if "id" in message and "method" in message and not is_notification:
            return types.JSONRPCRequest.model_validate(message)
        return types.jsonrpc_message_adapter.validate_python(message, by_name=False)
    except ValidationError:
        raise BadFrame(types.INVALID_REQUEST, "This is not a JSON-RPC 2.0 message.", line) from None


def _opens_modern_era(request: types.JSONRPCRequest) -> bool:
    meta = (request.params or {}).get("_meta")
    has_envelope = isinstance(meta, dict) and types.PROTOCOL_VERSION_META_KEY in meta
    return has_envelope and request.method != "initialize"
