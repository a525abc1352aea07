"""Start the transport that the settings choose, importing nothing of the other."""

import asyncio
import logging
from contextlib import AsyncExitStack
from functools import partial

from dockyard.runtime.app import App
from dockyard.runtime.loop import run_until_stopped
from dockyard.runtime.pipes import Output, open_input
from dockyard.runtime.process import lasting_imports, take_stdio
from dockyard.runtime.settings import Settings

logger = logging.getLogger("dockyard")


def serve(app: App, settings: Settings) -> None:
    if settings.transport == "stdio":
        for named in (each for each in app.descriptor.apps.values() if each.domain):
            logger.warning("The App `%s` has a `domain`, which needs a server on HTTP", named.id)
        run_until_stopped(partial(_serve_stdio, app, settings))
        return
    settings.check_bind(app.descriptor)
    from dockyard.runtime.http.workers import serve_http

    serve_http(app, settings)


async def _serve_stdio(app: App, settings: Settings, stop: asyncio.Event) -> None:
    with lasting_imports():
        from dockyard.runtime.service import Service
        from dockyard.runtime.wire.server import Wire
        from dockyard.runtime.wire.stream import serve_stream

    stdio = take_stdio()
    wire = Wire(Service(app, settings))
    async with AsyncExitStack() as stack:
        if settings.logbook_address:
            from dockyard.runtime.http.stream import logbook_listener

            await stack.enter_async_context(logbook_listener(app.logbook, settings.logbook_address))
        await stack.enter_async_context(wire.running())
        await serve_stream(wire, await open_input(stdio.input), Output(stdio.output), stop)
