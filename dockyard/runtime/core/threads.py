"""Run users' blocking code in threads, so that a handler which is stuck holds up no other."""

import asyncio
import logging
import math
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import anyio.to_thread

from dockyard.runtime.core.errors import Busy

logger = logging.getLogger("dockyard")

MOST_THREADS = 256
"""How many threads one handler may occupy. Further calls wait their turn."""

_RECHECK_SECONDS = 1
_file_readers = ThreadPoolExecutor(4, thread_name_prefix="dockyard-files")


class Owner(Protocol):
    @property
    def is_unwanted(self) -> bool: ...


class Threads:
    """The threads of one handler. Python cannot stop one, so it counts until it returns."""

    def __init__(self, name: str, spawn: Callable[[Coroutine[Any, Any, None]], object]) -> None:
        self._name = name
        self._spawn = spawn
        self._turns = asyncio.Semaphore(MOST_THREADS)
        self._no_limit = anyio.CapacityLimiter(math.inf)
        self._owners: dict[Future[None], Owner] = {}
        self._has_warned = False

    async def run(self, function: Callable[[], Any], owner: Owner) -> Any:
        """Raises `Busy` if every thread is taken, and half of them by calls that were given up."""
        await (self._wait_for_a_turn() if self._turns.locked() else self._turns.acquire())
        returned = Future[None]()
        self._owners[returned] = owner

        def run_and_report() -> Any:
            if not returned.set_running_or_notify_cancel():
                return None
            try:
                return function()
            finally:
                returned.set_result(None)

        try:
            return await anyio.to_thread.run_sync(
                run_and_report, abandon_on_cancel=True, limiter=self._no_limit
            )
        finally:
            if returned.done() or returned.cancel():
                self._release(returned)
            else:
                # Spawned work is what a shutdown waits for.
                self._spawn(self._release_later(returned))

    async def _wait_for_a_turn(self) -> None:
        while sum(owner.is_unwanted for owner in self._owners.values()) < MOST_THREADS // 2:
            with suppress(TimeoutError):
                async with asyncio.timeout(_RECHECK_SECONDS):
                    await self._turns.acquire()
                    return
        reason = "its threads are still busy with calls that timed out, or whose clients have left"
        if not self._has_warned:
            logger.error("`%s` is refused until they return: %s", self._name, reason)
        self._has_warned = True
        raise Busy(f"`{self._name}` is stuck: {reason}.")

    async def _release_later(self, returned: Future[None]) -> None:
        await asyncio.wrap_future(returned)
        self._has_warned = False
        self._release(returned)

    def _release(self, returned: Future[None]) -> None:
        del self._owners[returned]
        self._turns.release()


async def read_file(path: Path) -> bytes:
    """Read a file in a thread that no handler can occupy."""
    return await asyncio.get_running_loop().run_in_executor(_file_readers, path.read_bytes)
