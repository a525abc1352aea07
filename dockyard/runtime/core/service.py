"""A running server, apart from its wire: the lifespan, the store, Logbook and work in flight."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from dockyard.runtime.app import App
from dockyard.runtime.core.errors import CannotServe
from dockyard.runtime.core.functions import log_failure
from dockyard.runtime.core.library import Library
from dockyard.runtime.core.logbook.otel import exporting
from dockyard.runtime.core.logbook.spans import Recorder
from dockyard.runtime.core.settings import Settings
from dockyard.runtime.core.tools import Tools
from dockyard.runtime.store import open_store

if TYPE_CHECKING:
    from dockyard.runtime.tasks.engine import Engine

logger = logging.getLogger("dockyard")

_Value = TypeVar("_Value")
CLEANUP_SECONDS = 2


class Service:
    def __init__(self, app: App, settings: Settings) -> None:
        self.settings = settings
        self.descriptor = app.descriptor
        self.logbook = app.logbook
        self.changes = app.changes
        self.recorder = Recorder(app.logbook, self.descriptor.name, settings.transport)
        self.store = open_store(settings.store_url, self.descriptor.name)
        self.tools = Tools(self, app.tools)
        self.library = Library(self, app.prompts, app.resources)
        self.state: Any = None
        self.stopping = asyncio.Event()
        self._lifespan = app.lifespan
        self._tasks: set[asyncio.Task[Any]] = set()
        self._deadline = 0.0
        self.engine: Engine | None = None
        if self.descriptor.tasks:
            from dockyard.runtime.tasks import engine

            self.engine = engine.Engine(self, self.descriptor.tasks)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            stack.callback(self._announce, "stopped")
            stack.callback(self.store.close)
            self._announce("starting")
            await self._enter_lifespan(stack)
            stack.enter_context(exporting(self.descriptor))
            if self.engine:
                await stack.enter_async_context(self.engine.running())
            stack.push_async_callback(self.drain)
            self._announce("ready")
            yield

    def spawn(self, work: Coroutine[Any, Any, _Value]) -> asyncio.Task[_Value]:
        """Run `work` in a task that shutdown waits for."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def drain(self) -> None:
        """Wait for spawned work until the deadline, and then cancel it."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(self.begin_stopping()):
                while self._tasks:
                    await asyncio.wait(self._tasks)
        if unfinished := [task for task in self._tasks if task.cancelling() or task.cancel()]:
            logger.warning("Gave up on %d call(s) that were still running", len(unfinished))
            await asyncio.wait(unfinished, timeout=CLEANUP_SECONDS)
            self._tasks.difference_update(unfinished)

    def begin_stopping(self) -> float:
        """Returns the loop time at which work that is still in flight is given up."""
        if not self.stopping.is_set():
            self.stopping.set()
            self._deadline = asyncio.get_running_loop().time() + self.settings.drain_seconds
            self._announce("draining")
        return self._deadline

    async def _enter_lifespan(self, stack: AsyncExitStack) -> None:
        if self._lifespan is None:
            return
        try:
            lifespan = self._lifespan()()
            self.state = await lifespan.__aenter__()
        except (Exception, SystemExit) as error:
            log_failure(error, "The lifespan raised")
            raise CannotServe("The server's lifespan failed to start.") from error
        # Its clean-up runs however the server ends, also where it has no `finally`.
        stack.push_async_callback(lifespan.__aexit__, None, None, None)

    def _announce(self, state: str) -> None:
        payload = {
            "state": state,
            "server_name": self.descriptor.name,
            "version": self.descriptor.version,
            "transport": self.settings.transport,
            "tools": len(self.descriptor.tools),
        }
        self.recorder.emit("server.lifecycle", payload)
