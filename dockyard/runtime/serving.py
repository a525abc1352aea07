"""Start the transport that the settings choose, importing nothing of the other."""

import asyncio
import logging
from contextlib import AsyncExitStack
from functools import partial

from dockyard.runtime.app import App
from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.settings import Settings
from dockyard.runtime.loop import run_until_stopped
from dockyard.runtime.pipes import Output, open_input
from dockyard.runtime.process import lasting_imports, take_stdio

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


def work(app: App, settings: Settings) -> None:
    if not app.descriptor.tasks:
        raise CannotServe("No tool has `task_support`, so a worker would have nothing to do.")
    if settings.store_url == "memory://":
        raise CannotServe("A worker cannot share the store memory:// with a server.")
    run_until_stopped(partial(_work, app, settings))


async def _work(app: App, settings: Settings, stop: asyncio.Event) -> None:
    from dockyard.runtime.core.service import Service

    service = Service(app, settings)
    async with AsyncExitStack() as stack:
        await _offer_logbook(app, settings, stack)
        await stack.enter_async_context(service.running())
        logger.info("Running the tasks of %s", app.descriptor.name)
        if (engine := service.engine) and engine.jobs:
            # If taking jobs fails for good, so does the process, rather than sit idle.
            group = await stack.enter_async_context(asyncio.TaskGroup())
            stack.callback(group.create_task(engine.jobs.work(service, engine)).cancel)
        await stop.wait()


async def _serve_stdio(app: App, settings: Settings, stop: asyncio.Event) -> None:
    with lasting_imports():
        from dockyard.runtime.core.service import Service
        from dockyard.runtime.wire.server import Wire
        from dockyard.runtime.wire.stream import serve_stream

    stdio = take_stdio()
    wire = Wire(Service(app, settings))
    async with AsyncExitStack() as stack:
        await _offer_logbook(app, settings, stack)
        await stack.enter_async_context(wire.running())
        await serve_stream(wire, await open_input(stdio.input), Output(stdio.output), stop)


async def _offer_logbook(app: App, settings: Settings, stack: AsyncExitStack) -> None:
    if settings.logbook_address:
        from dockyard.runtime.http.stream import logbook_listener

        await stack.enter_async_context(logbook_listener(app.logbook, settings.logbook_address))
