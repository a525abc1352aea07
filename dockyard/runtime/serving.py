"""Run a server as a whole process: on the transport that its settings choose, or as a worker."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial

from dockyard.runtime.core.settings import Settings
from dockyard.runtime.loop import run_until_stopped
from dockyard.runtime.stdio import serve_stdio
from dockyard.runtime.wire.server import Server

logger = logging.getLogger("dockyard")


def serve(new_server: Callable[[Settings], Server], settings: Settings) -> None:
    if settings.transport == "http":
        from dockyard.runtime.http.workers import serve_http

        serve_http(new_server, settings)
    else:
        run_until_stopped(partial(_serve_without_http, new_server, settings))


async def _serve_without_http(
    new_server: Callable[[Settings], Server], settings: Settings, stop: asyncio.Event
) -> None:
    server = new_server(settings)
    async with _logbook_of(server):
        if settings.transport == "stdio":
            return await serve_stdio(server, stop)
        async with server.running():
            logger.info("Running the tasks of %s", server.service.descriptor.name)
            await stop.wait()


def _logbook_of(server: Server) -> AbstractAsyncContextManager[None]:
    if not server.service.settings.logbook_address:
        return nullcontext()
    from dockyard.runtime.http.logbook import LogbookStream

    return LogbookStream(server).running()
