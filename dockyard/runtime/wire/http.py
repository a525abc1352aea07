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
from starlette.requests import Request as StarletteRequest
from starlette.types import Message

from dockyard.runtime.caller import Principal
from dockyard.runtime.content import Json
from dockyard.runtime.http.request import PING, PING_SECONDS, HttpRequest
from dockyard.runtime.wire.caller import HEADERS, PRINCIPAL
from dockyard.runtime.wire.exchange import Exchange
from dockyard.runtime.wire.server import Wire

_USUAL_ACCEPT = ("application/json, text/event-stream", "application/json,text/event-stream")
_QUICK_CALL_SECONDS = 0.05
"""A call that is quicker than this is not worth watching for a client that goes away."""


class Endpoint:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._sdk = StreamableHTTPSessionManager(
            wire.server, max_request_body_size=wire.service.descriptor.max_request_bytes
        )
        self._mirrors_headers = cache(lambda tool: bool(x_mcp_header_map(wire.input_schema(tool))))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Leaving ends every session and stream."""
        async with self._sdk.run():
            try:
                yield
            finally:
                self._wire.sessions.listen.close()

    async def serve(
        self, request: HttpRequest, message: Json | None, principal: Principal | None
    ) -> None:
        """`message` is the parsed body of a POST."""
        request.scope |= {HEADERS: request.headers, PRINCIPAL: principal}
        exchange = self._accept(request, message) if message else None
        if not exchange or not await _Reply(request).serve(exchange, self._wire):
            await self._serve_by_sdk(request, principal)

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

    def __init__(self, request: HttpRequest) -> None:
        self._request = request
        self._is_streaming = False
        self._watching: asyncio.Task[None] | None = None

    async def serve(self, exchange: Exchange, wire: Wire) -> bool:
        """False if the params are malformed. Nothing has run then, and the SDK will say why."""
        exchange.message_metadata = ServerMessageMetadata(
            request_context=StarletteRequest(self._request.scope)
        )
        status = 200
        try:
            async with asyncio.timeout(None) as client_is_gone:
                timer = wire.loop.call_later(_QUICK_CALL_SECONDS, self._watch, client_is_gone)
                try:
                    frame = await exchange.serve(wire, self._send_event)
                finally:
                    timer.cancel()
                    if self._watching:
                        self._watching.cancel()
        except TimeoutError:
            status, frame = 400, b""
        except ValidationError:
            return False
        except Exception as error:
            code, frame = exchange.failure(error)
            status = 200 if code == INVALID_PARAMS else ERROR_CODE_HTTP_STATUS.get(code, 200)
        if self._is_streaming:
            await self._request.write(_event(frame), is_last=True)
        else:
            await self._request.respond(status, frame)
        return True

    def _watch(self, client_is_gone: asyncio.Timeout) -> None:
        async def watch() -> None:
            while not await self._request.disconnects_within(PING_SECONDS):
                await self._stream(PING)
            client_is_gone.reschedule(0)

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
