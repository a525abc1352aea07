"""The server as an ASGI app that someone else runs or mounts."""

import asyncio
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import Context
from ipaddress import ip_address

from starlette.types import Receive, Scope, Send

from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.settings import is_loopback
from dockyard.runtime.http.request import Refusal
from dockyard.runtime.http.routes import Routes
from dockyard.runtime.wire.server import Server

logger = logging.getLogger("dockyard")

_CHECK_SECONDS = 0.2


class HttpApp:
    """A mounted app is sent no lifespan events, so this one also starts on its first request.

    To start and stop it with its host instead, give `lifespan` to the host.
    """

    def __init__(self, new_server: Callable[[], Server], *, is_guarded: bool) -> None:
        """`is_guarded` is whether the manifest has `auth`, be it `none`."""
        self._new_server = new_server
        self._is_guarded = is_guarded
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
        if self._is_unprotected(scope):
            reason = "Beyond loopback, the server's manifest needs `auth`, or `auth: none`."
            return await Refusal(503, reason).response(scope, receive, send)
        try:
            routes = await self._start()
        except CannotServe as reason:
            logger.error("%s", reason)
            refusal = Refusal(503, "The server cannot start. Its log says why.")
            return await refusal.response(scope, receive, send)
        await routes(scope, receive, send)

    def _is_unprotected(self, scope: Scope) -> bool:
        """Here the bind is known only from each request. A Host header alone can be forged."""
        host = (scope.get("server") or ("",))[0]
        return not self._is_guarded and _is_ip_address(host) and not is_loopback(host)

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
            routes = Routes(self._new_server())
            async with routes.running():
                self._started.set_result(routes)
                with suppress(asyncio.CancelledError):
                    await self._wait_for_the_end(routes.server)
        except Exception as error:
            if self._started.done():
                raise
            self._started.set_exception(error)

    async def _wait_for_the_end(self, server: Server) -> None:
        """uvicorn ends a lifespan only once every stream has ended, so this looks for its exit."""
        while not self._stop.is_set():
            if _is_uvicorn_exiting():
                await server.drain()
                await self._stop.wait()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._stop.wait(), _CHECK_SECONDS)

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


def _is_uvicorn_exiting() -> bool:
    """ASGI has no event for it. uvicorn's signal handler is a method of its server."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return bool(getattr(server, "should_exit", False))


def _is_ip_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
