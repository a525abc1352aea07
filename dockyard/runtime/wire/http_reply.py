"""The HTTP response to one exchange."""

import asyncio
from collections.abc import Mapping

from mcp.shared.dispatcher import OnRequest
from mcp.shared.inbound import ERROR_CODE_HTTP_STATUS
from mcp.shared.message import ServerMessageMetadata
from mcp_types import INVALID_PARAMS

from dockyard.runtime.core.content import Json
from dockyard.runtime.http.request import PING, PING_SECONDS, HttpRequest
from dockyard.runtime.wire.caller import SESSION_HEADER
from dockyard.runtime.wire.exchange import Exchange
from dockyard.runtime.wire.http_sessions import HttpSession
from dockyard.runtime.wire.session_exchange import SessionExchange


class Reply:
    """Plain JSON, unless a notification or a long silence comes first. Then it is a stream."""

    _headers: Mapping[str, str] | None = None
    _given_up_status = 503
    # The envelope is known to be right, so invalid params are the handler's finding.
    _status_by_code: Mapping[int, int] = {**ERROR_CODE_HTTP_STATUS, INVALID_PARAMS: 200}

    def __init__(self, request: HttpRequest, exchange: Exchange) -> None:
        self._request = request
        self.exchange = exchange
        self._streaming: asyncio.Task[None] | None = None
        self._is_answered = False
        self._watching: asyncio.Task[None] | None = None
        exchange.message_metadata = ServerMessageMetadata(request_context=request)
        exchange.task = asyncio.current_task()

    async def serve(self) -> None:
        exchange, status = self.exchange, 200
        try:
            frame = await exchange.serve(self._send_event)
        except asyncio.CancelledError:
            if not (exchange.is_cancelled and exchange.task):
                raise
            exchange.task.uncancel()
            status, frame = self._given_up_status, exchange.given_up()
        except Exception as error:
            code, frame = exchange.failure(error)
            status = self._status_by_code.get(code, 200)
        finally:
            self._is_answered = True
            if self._watching:
                self._watching.cancel()
        if self._streaming:
            await self._streaming
            await self._request.write(_event(frame), is_last=True)
        else:
            await self._request.respond(status, frame, self._headers)

    def watch(self) -> None:
        if not self._is_answered and not self._watching:
            self._watching = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        await self._ping_while_connected()
        self.exchange.cancel()

    async def _ping_while_connected(self) -> None:
        while not await self._request.disconnects_within(PING_SECONDS):
            await self._stream(PING)

    async def _send_event(self, frame: bytes) -> None:
        if not self._is_answered:
            await self._stream(_event(frame))

    async def _stream(self, data: bytes) -> None:
        # Several tasks write, and any of them may be cancelled while the stream starts.
        if not self._streaming:
            self._streaming = asyncio.create_task(self._request.start_event_stream(self._headers))
        await asyncio.shield(self._streaming)
        await self._request.write(data)


class SessionReply(Reply):
    """Before 2026-07-28 every error has the status 200, and a call outlives its connection."""

    _given_up_status = 200
    _status_by_code: Mapping[int, int] = {}

    def __init__(
        self, request: HttpRequest, session: HttpSession, message: Json, kernel: OnRequest
    ) -> None:
        super().__init__(request, SessionExchange(message, kernel, session.in_flight))
        self._session = session
        self._headers = {SESSION_HEADER: session.id}

    async def _watch(self) -> None:
        await self._stream(PING)
        await self._ping_while_connected()
        self._session.release(self._request)


def _event(frame: bytes) -> bytes:
    return b"event: message\r\ndata: %b\r\n\r\n" % frame
