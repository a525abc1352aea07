"""The `/mcp` endpoint: the SDK's Streamable HTTP transport, behind a front for common requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS, x_mcp_header_map
from mcp.shared.message import ServerMessageMetadata
from mcp_types import INVALID_PARAMS
from pydantic import ValidationError
from starlette.types import Message

from dockyard.runtime.caller import Principal
from dockyard.runtime.content import Json
from dockyard.runtime.http.request import PING, PING_SECONDS, HttpRequest
from dockyard.runtime.wire.caller import HEADERS, PRINCIPAL
from dockyard.runtime.wire.exchange import Exchange
from dockyard.runtime.wire.server import Wire

_USUAL_ACCEPT = ("application/json, text/event-stream", "application/json,text/event-stream")
_WATCH_SECONDS = 0.05
"""Calls in flight get a watcher for disconnects this often, so that quick ones need none."""


class Endpoint:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._sdk = StreamableHTTPSessionManager(
            wire.server, max_request_body_size=wire.service.descriptor.max_request_bytes
        )
        self._replies: set[_Reply] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._mirrors_headers = cache(lambda tool: bool(x_mcp_header_map(wire.input_schema(tool))))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Leaving ends every session and stream."""
        async with self._sdk.run():
            try:
                yield
            finally:
                self._wire.sessions.listen.close()

    def give_up(self) -> None:
        for reply in self._replies:
            reply.exchange.cancel()

    async def serve(
        self, request: HttpRequest, message: Json | None, principal: Principal | None
    ) -> None:
        """`message` is the parsed body of a POST."""
        request.scope |= {HEADERS: request.headers, PRINCIPAL: principal}
        exchange = self._accept(request, message) if message else None
        if not exchange or not await self._serve_directly(_Reply(request, exchange)):
            await self._serve_by_sdk(request, principal)

    async def _serve_directly(self, reply: "_Reply") -> bool:
        self._replies.add(reply)
        self._timer = self._timer or self._wire.loop.call_later(_WATCH_SECONDS, self._watch_all)
        try:
            return await reply.serve(self._wire)
        finally:
            self._replies.discard(reply)

    def _watch_all(self) -> None:
        self._timer = None
        for reply in self._replies:
            reply.watch()

    def _accept(self, request: HttpRequest, message: Json) -> Exchange | None:
        if request.has_repeated_headers or request.headers.get("accept") not in _USUAL_ACCEPT:
            return None
        exchange = Exchange.accept(message, request.headers)
        tool = exchange and exchange.params.get("name")
        is_known = isinstance(tool, str) and tool in self._wire.service.descriptor.tools
        return None if is_known and self._mirrors_headers(tool) else exchange

    async def _serve_by_sdk(self, request: HttpRequest, principal: Principal | None) -> None:
        session_id = request.headers.get("mcp-session-id", "")

        async def send(message: Message) -> None:
            if request.method == "DELETE" and message.get("status") == 200:
                self._wire.sessions.forget(session_id)
            await request.send(message)

        scope = {**request.scope, "user": principal and _session_owner(principal)}
        with self._wire.sessions.in_use(session_id):
            await self._sdk.handle_request(scope, request.replay(), send)


class _Reply:
    """Plain JSON, unless a notification or a long silence comes first. Then it is a stream."""

    def __init__(self, request: HttpRequest, exchange: Exchange) -> None:
        self._request = request
        self.exchange = exchange
        self._is_streaming = False
        self._is_answered = False
        self._watching: asyncio.Task[None] | None = None
        exchange.message_metadata = ServerMessageMetadata(request_context=request)
        exchange.task = asyncio.current_task()

    async def serve(self, wire: Wire) -> bool:
        """False if the params are malformed. Nothing has run then, and the SDK will say why."""
        exchange = self.exchange
        try:
            status, frame = 200, await exchange.serve(wire, self._send_event)
        except asyncio.CancelledError:
            if not (exchange.is_cancelled and exchange.task):
                raise
            exchange.task.uncancel()
            status, frame = 503, exchange.given_up()
        except ValidationError:
            return False
        except Exception as error:
            code, frame = exchange.failure(error)
            status = 200 if code == INVALID_PARAMS else ERROR_CODE_HTTP_STATUS.get(code, 200)
        finally:
            self._is_answered = True
            if self._watching:
                self._watching.cancel()
        if self._is_streaming:
            await self._request.write(_event(frame), is_last=True)
        else:
            await self._request.respond(status, frame)
        return True

    def watch(self) -> None:
        async def watch() -> None:
            while not await self._request.disconnects_within(PING_SECONDS):
                await self._stream(PING)
            self.exchange.cancel()

        if not self._is_answered and not self._watching:
            self._watching = asyncio.create_task(watch())

    async def _send_event(self, frame: bytes) -> None:
        await self._stream(_event(frame))

    async def _stream(self, data: bytes) -> None:
        if not self._is_streaming:
            self._is_streaming = True
            await self._request.start_event_stream()
        await self._request.write(data)


def _event(frame: bytes) -> bytes:
    return b"event: message\r\ndata: %b\r\n\r\n" % frame


def _session_owner(principal: Principal) -> AuthenticatedUser:
    """By this the SDK keeps a session to the user who opened it. It is never given the token."""
    return AuthenticatedUser(
        AccessToken(
            token="",
            client_id=principal.client_id or "",
            scopes=[],
            subject=principal.subject,
            claims={"iss": principal.issuer},
        )
    )
