"""Bind a socket, and run uvicorn on it for as long as a block lasts."""

import asyncio
import socket
import sys
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import cast

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.settings import Address

STALL_SECONDS = 30
"""A client that has sent or read nothing between two checks this far apart is dropped."""

_LAST_WRITE_SECONDS = 3
_MOST_FILES = 65_536
_KEEP_ALIVE_SECONDS = 75
"""Longer than the usual 60 of a load balancer, which would otherwise reuse a closed connection."""


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn would close the socket at SIGTERM, while `/healthz` still has to answer."""
        yield


class _Connection(HttpToolsProtocol):
    """uvicorn has no time limit for a half-sent request, or a half-read response."""

    _received = 0
    _is_receiving = True
    _last_seen: tuple[int, int] | None = None

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        self._is_receiving = True
        super().data_received(data)

    def on_message_complete(self) -> None:
        self._is_receiving = False
        super().on_message_complete()

    def drop_if_stalled(self) -> None:
        unread = self.transport.get_write_buffer_size()
        seen = (self._received, unread) if unread or self._is_receiving else None
        if seen and seen == self._last_seen:
            self.transport.abort()
        self._last_seen = seen


def allow_many_connections() -> None:
    """Many systems start a process with room for about 1,000, which open streams soon fill."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def bind(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        listener = socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (while")[0]
        raise CannotServe(f"Cannot listen on {address}: {reason}.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def listening(
    app: ASGIApp, sockets: list[socket.socket], deadline: Callable[[], float] = float
) -> AsyncIterator[None]:
    """When the block ends, responses may be read until the loop time that `deadline` then gives."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        http=_Connection,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        workers=1,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve(sockets))
    checking = asyncio.create_task(_keep_dropping_stalled(server))
    try:
        yield
    finally:
        left = deadline() - asyncio.get_running_loop().time()
        config.timeout_graceful_shutdown = max(round(left), _LAST_WRITE_SECONDS)
        server.should_exit = True
        await serving
        checking.cancel()


async def _keep_dropping_stalled(server: _Server) -> None:
    while True:
        await asyncio.sleep(STALL_SECONDS)
        for connection in list(server.server_state.connections):
            cast(_Connection, connection).drop_if_stalled()
