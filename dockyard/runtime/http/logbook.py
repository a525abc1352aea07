"""Logbook as server-sent events: on the MCP port behind a token, or on a port of its own."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from secrets import compare_digest, token_hex

from sse_starlette import EventSourceResponse, ServerSentEvent
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from dockyard.runtime.core.logbook import Event
from dockyard.runtime.http.guards import Guards
from dockyard.runtime.http.listener import bind, listening
from dockyard.runtime.http.logbook_sharing import SharedLogbook
from dockyard.runtime.http.logbook_tokens import STREAM_PATH
from dockyard.runtime.http.request import HttpRequest, Refusal
from dockyard.runtime.wire.server import Server

logger = logging.getLogger("dockyard")


class LogbookStream:
    def __init__(self, server: Server) -> None:
        self._service = server.service
        self._settings = server.service.settings
        self._shared = SharedLogbook(server) if self._settings.workers > 1 else None

    def routes_on_mcp_port(self) -> list[Route]:
        return [Route(STREAM_PATH, self._stream_for_token)] if self._settings.logbook_token else []

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Enter it before the server starts, so that a reader sees the start and the stop."""
        async with AsyncExitStack() as stack:
            if self._shared:
                stack.callback(asyncio.create_task(self._shared.keep_sharing()).cancel)
            if address := self._settings.logbook_address:
                socket = bind(address)
                await stack.enter_async_context(listening(self._own_port, [socket]))
                bound = address._replace(port=socket.getsockname()[1])
                logger.info("Logbook is at http://%s%s", bound, STREAM_PATH)
            yield

    async def _own_port(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            Guards().check(HttpRequest(scope, receive, send))
        except Refusal as refusal:
            return await refusal.response(scope, receive, send)
        await Starlette(routes=[Route(STREAM_PATH, self._stream)])(scope, receive, send)

    async def _stream_for_token(self, request: Request) -> Response:
        """A proxy on this machine passes every other check, whoever is behind it."""
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        given = request.query_params.get("token", bearer)
        if not compare_digest(given.encode(), str(self._settings.logbook_token).encode()):
            reason = "Logbook needs the token that `dockyard run` printed."
            raise Refusal(401, reason, {"www-authenticate": "Bearer"})
        return await self._stream(request)

    async def _stream(self, request: Request) -> Response:
        return EventSourceResponse(self._events(request.headers.get("last-event-id")), sep="\n")

    async def _events(self, after: str | None) -> AsyncIterator[bytes]:
        """What the ring holds after that event, and then each new one until the server stops."""
        reader, own_id = self._service.logbook.reader(replay=True, after=after), self._own_id
        asking = self._shared and asyncio.create_task(self._shared.keep_asking())
        try:
            while True:
                dropped_before, events = reader.dropped, await reader.wait()
                if lost := reader.dropped - dropped_before:
                    # It has no SSE id, since it cannot be replayed from.
                    yield _frame(_loss_notice(lost, own_id), None)
                yield b"".join(_frame(event, event.id) for event in events)
                if any(
                    e.server_id == own_id and e.payload.get("state") == "stopped" for e in events
                ):
                    return
        finally:
            if asking:
                asking.cancel()

    @property
    def _own_id(self) -> str:
        return self._service.recorder.server_id


def _loss_notice(lost: int, server_id: str) -> Event:
    message = f"This reader fell behind, and lost {lost} events."
    payload = {"level": "warning", "logger": "dockyard", "message": message, "dropped": lost}
    ids = (server_id, None, token_hex(16), token_hex(8), None)
    return Event(token_hex(8), time.time(), *ids, "log", "emit", payload)


def _frame(event: Event, sse_id: str | None) -> bytes:
    data = json.dumps(event.as_json(), separators=(",", ":"))
    return ServerSentEvent(data, event=event.kind, id=sse_id, sep="\n").encode()
