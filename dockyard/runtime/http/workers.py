"""Serve HTTP from this process, or from several worker processes that share its socket.

uvicorn's supervisor would close the socket at SIGTERM, where `/healthz` must answer 503 while the
calls drain, and it would let one handler's `sys.exit` in a task end a worker.
"""

import asyncio
import logging
import multiprocessing
import threading
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, nullcontext, suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from socket import socket

from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.settings import Settings
from dockyard.runtime.http.listener import allow_many_connections, bind, listening
from dockyard.runtime.http.logbook_tokens import STREAM_PATH, token_left_for
from dockyard.runtime.http.routes import MCP_PATH, Routes
from dockyard.runtime.loop import on_stop_signal, run_until_stopped
from dockyard.runtime.process import log_to_stderr
from dockyard.runtime.wire.server import Server

logger = logging.getLogger("dockyard")

NewServer = Callable[[Settings], Server]
"""For several workers, it must be one that can be pickled."""

_CANNOT_SERVE = 78
"""A worker's exit status when starting another would fail in the same way."""


def serve_http(new_server: NewServer, settings: Settings) -> None:
    allow_many_connections()
    shared = bind(settings.address)
    port, token = shared.getsockname()[1], settings.logbook_token
    settings = replace(settings, address=settings.address._replace(port=port))
    with token_left_for(port, token) if token else nullcontext():
        if settings.workers == 1:
            run_until_stopped(partial(_serve, new_server, settings, shared, True))
        else:
            _supervise(new_server, settings, shared)


async def _serve(
    new_server: NewServer, settings: Settings, shared: socket, is_first: bool, stop: asyncio.Event
) -> None:
    routes = Routes(new_server(settings if is_first else replace(settings, logbook_address=None)))
    # The listener starts after the lifespan has, and stops after the calls have drained.
    async with AsyncExitStack() as listener, routes.running():
        await listener.enter_async_context(
            listening(routes, [shared], routes.server.service.begin_stopping)
        )
        if is_first:
            origin = f"http://{settings.address}"
            logger.info(
                "Serving %s at %s%s", routes.server.service.descriptor.name, origin, MCP_PATH
            )
            if settings.logbook_token:
                logger.info(
                    "Logbook is at %s%s?token=%s", origin, STREAM_PATH, settings.logbook_token
                )
        await stop.wait()


def _supervise(new_server: NewServer, settings: Settings, shared: socket) -> None:
    """Replace a worker that dies. All stop once `keep_going` closes, as it does if this dies."""
    spawn = multiprocessing.get_context("spawn")
    lifeline, keep_going = spawn.Pipe(duplex=False)
    stopping = threading.Event()
    on_stop_signal(stopping.set)

    def start(index: int) -> BaseProcess:
        serve = partial(_serve, new_server, settings, shared, index == 0)
        worker = spawn.Process(target=_work, args=(serve, lifeline))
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


def _work(serve: Callable[[asyncio.Event], Awaitable[None]], lifeline: Connection) -> None:
    async def serve_while_supervised(stop: asyncio.Event) -> None:
        loop = asyncio.get_running_loop()

        def stop_with_the_supervisor() -> None:
            with suppress(EOFError, OSError):
                lifeline.recv()
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(stop.set)

        threading.Thread(target=stop_with_the_supervisor, daemon=True).start()
        await serve(stop)

    log_to_stderr()
    try:
        run_until_stopped(serve_while_supervised)
    except Exception as error:
        logger.error("%s", error, exc_info=not isinstance(error, CannotServe))
        raise SystemExit(_CANNOT_SERVE) from None
