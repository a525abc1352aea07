"""Read and change tasks from the event loop, and hear of changes from whichever process."""

import asyncio
from collections import defaultdict, deque
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress
from typing import Any, TypeVar

from dockyard.runtime.core.errors import ToolError
from dockyard.runtime.core.store import Store, Transaction
from dockyard.runtime.core.store_driver import RETRY_SECONDS, StoreDown
from dockyard.runtime.tasks.table import Dispatch, Table, feed_entry
from dockyard.runtime.tasks.task import Task

_Value = TypeVar("_Value")
_Work = Callable[[Table], Any]

_MOST_IN_ONE_COMMIT = 100
_REREAD_SECONDS = 30
"""A watcher reads its task this often anyway, in case this process slept through the feed."""


class Records:
    def __init__(
        self,
        store: Store,
        dispatch: Dispatch,
        on_saved: Callable[[Task], None],
        on_status: Callable[[str, str], None],
    ) -> None:
        """`on_saved` hears of this process's commits, and `on_status` of every process's."""
        self.store = store
        self._dispatch = dispatch
        self._on_saved = on_saved
        self._on_status = on_status
        self._unwritten: deque[tuple[_Work, asyncio.Future[Any]]] = deque()
        self._writing: asyncio.Task[None] | None = None
        self._watchers: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        self._feed_position: str | None = None
        self._is_closed = False

    async def read(self, work: Callable[[Table], _Value]) -> _Value:
        return await self.store.read(lambda rows: work(Table(rows, self._dispatch)))

    async def write(self, work: Callable[[Table], _Value]) -> _Value:
        """Writes that wait together share a commit. `work` may refuse only before it writes."""
        written: asyncio.Future[_Value] = asyncio.get_running_loop().create_future()
        self._unwritten.append((work, written))
        self._writing = self._writing or asyncio.create_task(self._write_all())
        return await written

    async def current(self, key: str) -> Task | None:
        task = await self.read(lambda table: table.get(key))
        if task and task.is_overdue:
            return await self.write(lambda table: table.change(key, Task.expired))
        return task

    async def watch(self, key: str) -> AsyncGenerator[Task, None]:
        """The task now and after each change, until it ends, is purged, or watching is over."""
        changed = asyncio.Event()
        self._watchers[key].add(changed)
        try:
            while not self._is_closed:
                try:
                    task = await self.current(key)
                except StoreDown:
                    await asyncio.sleep(RETRY_SECONDS)
                    continue
                if task is None:
                    return
                yield task
                if task.is_final:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), _REREAD_SECONDS)
                changed.clear()
        finally:
            self._watchers[key].discard(changed)
            if not self._watchers[key]:
                del self._watchers[key]

    def stop_watching(self) -> None:
        self._is_closed = True
        self._wake_all()

    async def follow_feed(self) -> None:
        if self._feed_position is None:
            self._feed_position = feed_entry(await self.store.get("feed", 0))
            self._wake_all()
        for position, statuses in await self.store.scan("feed/", after=self._feed_position):
            self._feed_position = position
            for key, status in statuses.items():
                self._announce(key, status)

    async def flushed(self) -> None:
        if self._writing:
            await self._writing

    async def _write_all(self) -> None:
        while self._unwritten:
            size = min(len(self._unwritten), _MOST_IN_ONE_COMMIT)
            await self._commit([self._unwritten.popleft() for _ in range(size)])
        self._writing = None

    async def _commit(self, batch: list[tuple[_Work, asyncio.Future[Any]]]) -> None:
        def run_all(rows: Transaction) -> tuple[list[Any], list[Task]]:
            table = Table(rows, self._dispatch)
            outcomes = [_value_or_refusal(work, table) for work, _ in batch]
            table.publish()
            return outcomes, table.saved

        try:
            outcomes, saved = await self.store.transact(run_all)
        except Exception as error:
            if len(batch) > 1 and not isinstance(error, StoreDown):
                # Nothing was written, and one write's fault must not become the others'.
                for single in batch:
                    await self._commit([single])
                return
            outcomes, saved = [error] * len(batch), []
        for task in saved:
            self._on_saved(task)
            self._announce(task.key, task.status)
        for (_, written), outcome in zip(batch, outcomes, strict=True):
            if not written.cancelled():
                settle = (
                    written.set_exception if isinstance(outcome, Exception) else written.set_result
                )
                settle(outcome)

    def _announce(self, key: str, status: str) -> None:
        self._on_status(key, status)
        for changed in self._watchers.get(key, ()):
            changed.set()

    def _wake_all(self) -> None:
        for watchers in self._watchers.values():
            for changed in watchers:
                changed.set()


def _value_or_refusal(work: _Work, table: Table) -> Any:
    try:
        return work(table)
    except ToolError as refusal:
        return refusal
