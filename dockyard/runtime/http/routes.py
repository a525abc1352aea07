"""The routes of a running server, and the order in which a request is checked on its way in."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING

from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from dockyard.runtime.core.descriptor import Auth
from dockyard.runtime.core.service import CLEANUP_SECONDS, Service
from dockyard.runtime.core.settings import is_loopback
from dockyard.runtime.http.guards import Guards
from dockyard.runtime.http.request import HttpRequest, Refusal
from dockyard.runtime.http.stream import STREAM_PATH, logbook_listener, stream_events
from dockyard.runtime.wire.frames import BadFrame, parse_frame, too_large
from dockyard.runtime.wire.http import Endpoint
from dockyard.runtime.wire.server import Wire

if TYPE_CHECKING:
    from dockyard.runtime.http.bearer import Bearer
    from dockyard.runtime.http.siblings import Siblings

MCP_PATH = "/mcp"
_MCP_PATHS = (MCP_PATH, f"{MCP_PATH}/")


class Routes:
    """An ASGI app for HTTP requests, while `running`."""

    def __init__(self, service: Service, siblings: "Siblings | None" = None) -> None:
        descriptor, settings = service.descriptor, service.settings
        self._service = service
        self._siblings = siblings
        self._wire = Wire(service)
        self._endpoint = Endpoint(self._wire)
        self._guards = Guards.for_server(descriptor, settings)
        self._bearer: Bearer | None = None
        if isinstance(descriptor.auth, Auth):
            from dockyard.runtime.http import bearer

            self._bearer = bearer.Bearer(descriptor.auth, descriptor.tools)
        self.shares_logbook = (
            settings.logbook_on_mcp_port and not self._bearer and is_loopback(settings.address.host)
        )
        self._for_browsers: ASGIApp = CORSMiddleware(
            self._route_asgi,
            allow_origins=settings.trusted_origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=["Mcp-Session-Id", "WWW-Authenticate"],
        )
        self._calls_in_flight = 0
        self._call_ended = asyncio.Event()
        self._closing = asyncio.Event()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Leaving refuses new calls, waits for those in flight, and then ends every stream."""
        service = self._service
        async with AsyncExitStack() as stack:
            if address := service.settings.logbook_address:
                await stack.enter_async_context(logbook_listener(service.logbook, address))
            await stack.enter_async_context(self._wire.running())
            await stack.enter_async_context(self._endpoint.running())
            stack.push_async_callback(self._drain)
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = HttpRequest(scope, receive, send)
        try:
            self._guards.check(request)
        except Refusal as refusal:
            return await request.respond(refusal.status, refusal.body, refusal.headers)
        if "origin" in request.headers:
            await self._for_browsers(scope, receive, send)
        else:
            await self._route(request)

    async def _route_asgi(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._route(HttpRequest(scope, receive, send))

    async def _route(self, request: HttpRequest) -> None:
        limit = self._service.descriptor.max_request_bytes
        try:
            declared = request.headers.get("content-length", "")
            if declared.isdecimal() and int(declared) > limit:
                raise Refusal(413, str(too_large(limit)))
            if request.path in _MCP_PATHS:
                await self._serve_mcp(request, limit)
            elif request.path == "/healthz":
                request.allow("GET", "HEAD")
                self._refuse_if_stopping()
                await request.respond(200, b'{"status":"ok"}')
            elif request.path == STREAM_PATH and self.shares_logbook:
                if not (self._siblings and await self._siblings.pass_to_first(request)):
                    await stream_events(request, self._service.logbook, self._closing)
            elif self._bearer and request.path in self._bearer.metadata_paths:
                request.allow("GET", "HEAD")
                await request.respond(200, self._bearer.metadata)
            else:
                raise Refusal(404, f"MCP is served at {MCP_PATH}.")
        except Refusal as refusal:
            await request.respond(refusal.status, refusal.body, refusal.headers)
        except BadFrame as refused:
            await request.respond(400, refused.reply)

    async def _serve_mcp(self, request: HttpRequest, limit: int) -> None:
        request.allow("GET", "POST", "DELETE")
        principal = await self._bearer.authenticate(request) if self._bearer else None
        message = None
        if request.method == "POST":
            if not await request.read_body(limit):
                raise Refusal(413, str(too_large(limit)))
            message = parse_frame(request.body)
            if self._bearer and principal:
                self._bearer.authorize(request, principal, message)
        is_request = message is not None and "id" in message and "method" in message
        # While draining, a client may still cancel a call.
        if is_request or message is None or self._closing.is_set():
            self._refuse_if_stopping()
        is_call = bool(message and is_request and message["method"] != "subscriptions/listen")
        self._calls_in_flight += is_call
        try:
            if not (self._siblings and await self._siblings.pass_to_owner(request)):
                await self._endpoint.serve(request, message, principal)
        finally:
            self._calls_in_flight -= is_call
            self._call_ended.set()

    def _refuse_if_stopping(self) -> None:
        if self._service.stopping.is_set():
            raise Refusal(503, "The server is shutting down.", {"connection": "close"})

    async def _drain(self) -> None:
        await self._calls_end(by=self._service.begin_stopping())
        self._endpoint.give_up()
        await self._service.drain()
        await self._calls_end(by=self._wire.loop.time() + CLEANUP_SECONDS)
        self._closing.set()

    async def _calls_end(self, by: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout_at(by):
                while self._calls_in_flight:
                    self._call_ended.clear()
                    await self._call_ended.wait()
