"""The `/mcp` endpoint: the SDK's Streamable HTTP transport, behind a front for plain requests."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import lru_cache

from mcp.server.streamable_http import check_accept_headers
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.requests import Request
from starlette.types import Message

from dockyard.runtime.core.caller import Principal
from dockyard.runtime.core.content import Json
from dockyard.runtime.http.request import HttpRequest
from dockyard.runtime.wire.admission import Admission
from dockyard.runtime.wire.caller import HEADERS, PRINCIPAL, SESSION_HEADER
from dockyard.runtime.wire.exchange import Exchange, is_plain_request
from dockyard.runtime.wire.http_reply import Reply, SessionReply
from dockyard.runtime.wire.http_sessions import HttpSession, HttpSessions, as_sdk_user
from dockyard.runtime.wire.server import Wire

_WATCH_SECONDS = 0.05
"""Calls in flight get a watcher for disconnects this often, so that quick ones need none."""


class Endpoint:
    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        # The SDK does not see a session's plain requests, so it cannot tell which one is idle.
        self._sdk = StreamableHTTPSessionManager(
            wire.server,
            max_request_body_size=wire.service.descriptor.max_request_bytes,
            session_idle_timeout=None,
            max_sessions=None,
        )
        self._sessions = HttpSessions(wire, self._sdk.handle_request)
        self._replies: set[Reply] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._admission = Admission(wire)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Leaving ends every session and stream."""
        async with self._sdk.run():
            sweeping = asyncio.create_task(self._sessions.keep_sweeping())
            try:
                yield
            finally:
                sweeping.cancel()
                self._wire.sessions.listen.close()

    def give_up(self) -> None:
        for reply in self._replies:
            reply.exchange.cancel()

    async def serve(
        self, request: HttpRequest, message: Json | None, principal: Principal | None
    ) -> None:
        """`message` is the parsed body of a POST."""
        request.scope[HEADERS], request.scope[PRINCIPAL] = request.headers, principal
        version = request.headers.get("mcp-protocol-version")
        is_handshake = version is None or version in HANDSHAKE_PROTOCOL_VERSIONS
        session = self._sessions.take_up(request, principal) if is_handshake else None
        reply = None
        try:
            if message and (reply := self._accept(request, message, session)):
                self._replies.add(reply)
                if not self._timer:
                    self._timer = self._wire.loop.call_later(_WATCH_SECONDS, self._watch_all)
                await reply.serve()
            elif session and request.method == "GET":
                with self._wire.sessions.streaming(session.id):
                    await self._serve_by_sdk(request, principal, session)
            else:
                if session and message:
                    session.overhear(message)
                await self._serve_by_sdk(request, principal, session)
        finally:
            self._replies.discard(reply)
            if session:
                session.release(request)

    def _accept(
        self, request: HttpRequest, message: Json, session: HttpSession | None
    ) -> Reply | None:
        is_usual = not request.has_repeated_headers and _takes_both(request.headers.get("accept"))
        if not (is_usual and is_plain_request(message)):
            return None
        if session:
            kernel = session.kernel()
            return SessionReply(request, session, message, kernel) if kernel else None
        kernel = self._admission.admit(message, request.headers)
        return Reply(request, Exchange(message, kernel)) if kernel else None

    def _watch_all(self) -> None:
        self._timer = None
        for reply in self._replies:
            reply.watch()

    async def _serve_by_sdk(
        self, request: HttpRequest, principal: Principal | None, session: HttpSession | None
    ) -> None:
        opened: list[HttpSession] = []

        async def send(message: Message) -> None:
            if message.get("status") == 200:
                session_id = dict(message["headers"]).get(SESSION_HEADER.encode())
                if session and request.method == "DELETE":
                    self._sessions.forget(session)
                elif session_id and SESSION_HEADER not in request.headers:
                    opened.append(self._sessions.add(session_id.decode(), principal, request))
            await request.send(message)

        scope = {**request.scope, "user": as_sdk_user(principal)}
        try:
            await self._sdk.handle_request(scope, request.replay(), send)
        finally:
            for each in opened:
                each.release(request)
        if opened:
            await self._sessions.sweep()


@lru_cache(maxsize=64)
def _takes_both(accept: str | None) -> bool:
    headers = [(b"accept", (accept or "").encode("latin-1"))]
    return all(check_accept_headers(Request({"type": "http", "headers": headers})))
