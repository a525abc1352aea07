"""Whose each handshake session over HTTP is, what it has in flight, and when it ends."""

import asyncio
import time
from collections import OrderedDict
from typing import Any

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner
from mcp.shared.dispatcher import OnRequest
from starlette.types import ASGIApp, Message

from dockyard.runtime.core.caller import Principal, identity_of
from dockyard.runtime.core.content import Json
from dockyard.runtime.http.request import HttpRequest
from dockyard.runtime.wire.caller import OWN_TASK, SESSION_HEADER
from dockyard.runtime.wire.server import Wire
from dockyard.runtime.wire.session_exchange import SessionExchange

IDLE_SECONDS = 30 * 60
MOST_IDLE = 10_000
"""Few clients end their sessions. So the longest idle gives way, and no new one is refused."""

_SWEEP_SECONDS = 60


class HttpSession:
    def __init__(
        self, session_id: str, owner: Principal | None, wire: Wire, idle: "OrderedDict[str, float]"
    ) -> None:
        self.id = session_id
        self.owner = owner
        self.identity = identity_of(owner)
        self.in_flight: set[SessionExchange] = set()
        self.has_ended = False
        self._wire = wire
        self._idle = idle
        self._holders: set[HttpRequest] = set()
        self._kernel: ServerRunner[Any] | None = None

    def hold(self, request: HttpRequest) -> None:
        self._holders.add(request)
        self._idle.pop(self.id, None)

    def release(self, request: HttpRequest) -> None:
        self._holders.discard(request)
        if not self._holders and not self.has_ended:
            self._idle.setdefault(self.id, time.monotonic())

    def kernel(self) -> OnRequest | None:
        """The SDK's kernel for what the client declared. There is none before the handshake."""
        if (known := self._wire.sessions.find(self.id)) is None:
            return None
        declared = known.peer.client_params
        if self._kernel is None or self._kernel.connection.client_params is not declared:
            connection = Connection.from_envelope(known.peer.protocol_version, None, None)
            connection.client_params = declared
            self._kernel = ServerRunner(self._wire.server, connection, OWN_TASK)
        return self._kernel.on_request

    def overhear(self, message: Json) -> None:
        for exchange in self.in_flight:
            exchange.overhear(message)


class HttpSessions:
    def __init__(self, wire: Wire, sdk: ASGIApp) -> None:
        self._wire = wire
        self._sdk = sdk
        self._sessions: dict[str, HttpSession] = {}
        self._idle_since: OrderedDict[str, float] = OrderedDict()

    def add(self, session_id: str, owner: Principal | None, request: HttpRequest) -> HttpSession:
        session = HttpSession(session_id, owner, self._wire, self._idle_since)
        self._sessions[session_id] = session
        session.hold(request)
        return session

    def take_up(self, request: HttpRequest, principal: Principal | None) -> HttpSession | None:
        """The request's session, held until it is released. Another user's is as good as none."""
        session = self._sessions.get(request.headers.get(SESSION_HEADER, ""))
        if session is None or session.identity != identity_of(principal):
            return None
        session.hold(request)
        return session

    def forget(self, session: HttpSession) -> None:
        session.has_ended = True
        self._sessions.pop(session.id, None)
        self._idle_since.pop(session.id, None)
        self._wire.sessions.forget(session.id)
        for exchange in session.in_flight:
            exchange.abandon()

    async def keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            await self.sweep()

    async def sweep(self) -> None:
        while self._idle_since:
            session_id, since = next(iter(self._idle_since.items()))
            if len(self._idle_since) <= MOST_IDLE and time.monotonic() - since < IDLE_SECONDS:
                return
            await self._end(self._sessions[session_id])

    async def _end(self, session: HttpSession) -> None:
        """The SDK has one way to end a session: the request that its client should have sent."""

        async def nothing(*_: Message) -> Message:
            return {"type": "http.request"}

        self.forget(session)
        headers = [(SESSION_HEADER.encode(), session.id.encode())]
        scope = {"type": "http", "method": "DELETE", "headers": headers}
        await self._sdk(scope | {"user": as_sdk_user(session.owner)}, nothing, nothing)  # type: ignore[arg-type]


def as_sdk_user(principal: Principal | None) -> AuthenticatedUser | None:
    """By this the SDK keeps a session to the user who opened it. It is never given the token."""
    if principal is None:
        return None
    return AuthenticatedUser(
        AccessToken(
            token="",
            client_id=principal.client_id or "",
            scopes=[],
            subject=principal.subject,
            claims={"iss": principal.issuer},
        )
    )
