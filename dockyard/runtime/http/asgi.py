"""The server as an ASGI app that someone else runs or mounts."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from ipaddress import ip_address

from starlette.types import Receive, Scope, Send

from dockyard.runtime.app import App
from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.service import Service
from dockyard.runtime.core.settings import Settings, is_loopback
from dockyard.runtime.http.request import HttpRequest, Refusal
from dockyard.runtime.http.routes import Routes


class HttpApp:
    """A mounted app is sent no lifespan events, so this one also starts on its first request.

    To start and stop it with its host instead, give `lifespan` to the host.
    """

    def __init__(self, app: App, settings: Settings) -> None:
        self._app = app
        self._settings = settings
        self._running: asyncio.Task[None] | None = None
        self._started: asyncio.Future[Routes]
        self._stop: asyncio.Event

    @asynccontextmanager
    async def lifespan(self, host: object = None) -> AsyncIterator[None]:
        await self._start()
        try:
            yield
        finally:
            if running := self._running:
                self._stop.set()
                await asyncio.shield(running)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._follow_lifespan(receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        try:
            self._refuse_unprotected_bind(scope)
            routes = await self._start()
        except CannotServe as reason:
            refusal = Refusal(503, str(reason))
            return await HttpRequest(scope, receive, send).respond(refusal.status, refusal.body)
        await routes(scope, receive, send)

    def _refuse_unprotected_bind(self, scope: Scope) -> None:
        """Here the bind is known only from each request. A Host header alone can be forged."""
        host = (scope.get("server") or ("",))[0]
        if self._app.descriptor.auth is None and _is_ip_address(host) and not is_loopback(host):
            raise CannotServe(
                "Beyond loopback, the server's manifest needs `auth`, or `auth: none`."
            )

    async def _start(self) -> Routes:
        if self._running is None or self._running.done():
            self._started = asyncio.get_running_loop().create_future()
            self._stop = asyncio.Event()
            # The server outlives the request that starts it, and must not inherit its trace.
            self._running = asyncio.create_task(self._run(), context=Context())
        return await asyncio.shield(self._started)

    async def _run(self) -> None:
        """Being cancelled, by a loop that is closing, is an order to stop too."""
        try:
            routes = Routes(Service(self._app, self._settings))
            async with routes.running():
                self._started.set_result(routes)
                with suppress(asyncio.CancelledError):
                    await self._stop.wait()
        except Exception as error:
            if self._started.done():
                raise
            self._started.set_exception(error)

    async def _follow_lifespan(self, receive: Receive, send: Send) -> None:
        await receive()
        try:
            async with self.lifespan():
                await send({"type": "lifespan.startup.complete"})
                await receive()
        except CannotServe as reason:
            await send({"type": "lifespan.startup.failed", "message": str(reason)})
        else:
            await send({"type": "lifespan.shutdown.complete"})


def _is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
