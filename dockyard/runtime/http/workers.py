"""Serve HTTP from this process, or from several worker processes that share its socket."""

import asyncio
import logging
import multiprocessing
import secrets
import sys
import threading
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from socket import socket

from dockyard.runtime.app import App
from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.settings import Address, Settings
from dockyard.runtime.http.listener import bind, listening
from dockyard.runtime.loop import on_stop_signal, run_until_stopped
from dockyard.runtime.process import lasting_imports, log_to_stderr

logger = logging.getLogger("dockyard")

_CANNOT_SERVE = 78
"""A worker's exit status when starting another would fail in the same way."""


@dataclass(frozen=True)
class Crew:
    """How one worker reaches the others: each has a port of its own on loopback."""

    index: int
    ports: list[int]
    secret: str
    own_socket: socket


def serve_http(app: App, settings: Settings) -> None:
    shared = bind(settings.address)
    settings = replace(settings, address=settings.address._replace(port=shared.getsockname()[1]))
    if settings.workers == 1:
        run_until_stopped(partial(_serve, app, settings, shared, None))
    else:
        _supervise(_module_of(app), settings, shared)


async def _serve(
    app: App, settings: Settings, shared: socket, crew: Crew | None, stop: asyncio.Event
) -> None:
    with lasting_imports():
        from dockyard.runtime.core.service import Service
        from dockyard.runtime.http.routes import MCP_PATH, Routes
        from dockyard.runtime.http.siblings import Siblings
        from dockyard.runtime.http.stream import STREAM_PATH

    is_first = crew is None or crew.index == 0
    service = Service(app, settings if is_first else replace(settings, logbook_address=None))
    siblings = Siblings(crew, service) if crew else None
    routes = Routes(service, siblings)
    # The listeners start after the lifespan has, and stop after the calls have drained.
    async with AsyncExitStack() as listeners, routes.running():
        if crew and siblings:
            is_read = routes.shares_logbook or settings.logbook_address is not None
            await listeners.enter_async_context(siblings.relaying(events=is_read))
            await listeners.enter_async_context(listening(siblings.app(routes), [crew.own_socket]))
        await listeners.enter_async_context(listening(routes, [shared]))
        if is_first:
            logger.info(
                "Serving %s at http://%s%s", app.descriptor.name, settings.address, MCP_PATH
            )
            if routes.shares_logbook:
                logger.info("Logbook is at http://%s%s", settings.address, STREAM_PATH)
        await stop.wait()


def _supervise(module: str, settings: Settings, shared: socket) -> None:
    """Replace a worker that dies. All stop once `keep_going` closes, as it does if this dies."""
    own_sockets = [bind(Address("127.0.0.1", 0)) for _ in range(settings.workers)]
    ports = [own.getsockname()[1] for own in own_sockets]
    secret = secrets.token_hex(32)
    spawn = multiprocessing.get_context("spawn")
    lifeline, keep_going = spawn.Pipe(duplex=False)
    stopping = threading.Event()
    on_stop_signal(stopping.set)

    def start(index: int) -> BaseProcess:
        crew = Crew(index, ports, secret, own_sockets[index])
        worker = spawn.Process(target=_work, args=(module, settings, shared, crew, lifeline))
        worker.start()
        return worker

    workers = [start(index) for index in range(settings.workers)]
    try:
        while not stopping.is_set():
            wait([worker.sentinel for worker in workers], timeout=0.2)
            for index, worker in enumerate(workers):
                if worker.exitcode == _CANNOT_SERVE:
                    raise CannotServe("A worker could not serve.")
                if worker.exitcode is not None and not stopping.wait(0.2):
                    logger.warning("A worker ended with status %s; replacing it", worker.exitcode)
                    workers[index] = start(index)
    finally:
        keep_going.close()
        for worker in workers:
            worker.join()


def _work(
    module: str, settings: Settings, shared: socket, crew: Crew, lifeline: Connection
) -> None:
    async def serve(stop: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()

        def stop_with_the_supervisor() -> None:
            with suppress(EOFError, OSError):
                lifeline.recv()
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(stop.set)

        threading.Thread(target=stop_with_the_supervisor, daemon=True).start()
        await _serve(import_module(module).app, settings, shared, crew, stop)

    log_to_stderr()
    try:
        run_until_stopped(serve)
    except Exception as error:
        logger.error("%s", error, exc_info=not isinstance(error, CannotServe))
        raise SystemExit(_CANNOT_SERVE) from None


def _module_of(app: App) -> str:
    """A new process finds the app as this one did: by importing the generated code."""
    for module in list(sys.modules.values()):
        names = getattr(module, "__dict__", {})
        if names.get("app") is app and not module.__name__.endswith("__main__"):
            return module.__name__
    raise CannotServe("Several workers need the `app` that `dockyard generate` wrote.")
