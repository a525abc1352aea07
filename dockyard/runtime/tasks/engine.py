"""Create, find, answer, cancel and list tasks, each only for the caller that owns it."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING

from dockyard.runtime.core.caller import Caller, identity_of
from dockyard.runtime.core.content import Json, present
from dockyard.runtime.core.descriptor import TaskSettings, ToolEntry
from dockyard.runtime.core.errors import NotFound, ToolError
from dockyard.runtime.core.logbook.spans import Span
from dockyard.runtime.core.questions import WAIT_SECONDS, Conversation
from dockyard.runtime.core.tools import check_scopes
from dockyard.runtime.store import StoreError, is_postgres
from dockyard.runtime.tasks.ledger import Ledger
from dockyard.runtime.tasks.outcomes import keep_request, storable
from dockyard.runtime.tasks.runner import Runner
from dockyard.runtime.tasks.table import Table, key_in
from dockyard.runtime.tasks.task import Task, key_of
from dockyard.runtime.tasks.upkeep import Upkeep

if TYPE_CHECKING:
    from dockyard.runtime.core.service import Service
    from dockyard.runtime.tasks.jobs import Jobs

logger = logging.getLogger("dockyard")

MOST_ANONYMOUS = 10_000
"""Anonymous callers over HTTP cannot be told apart, so they share this many unfinished tasks."""
PAGE_SIZE = 50
UPKEEP_SECONDS = 0.5


class Engine:
    def __init__(self, service: "Service", limits: TaskSettings) -> None:
        settings = service.settings
        self._service = service
        self._limits = limits
        self.jobs: Jobs | None = None
        if is_postgres(settings.store_url):
            from dockyard.runtime.tasks import jobs

            self.jobs = jobs.Jobs(service.descriptor.name)
        self._runs_own = not self.jobs or settings.transport == "memory"
        self._has_room_for_more = asyncio.Event()
        self.ledger = Ledger(
            service.store.namespace("tasks"),
            self._dispatch,
            self._on_saved,
            lambda key, status: self.runner.on_status(key, status),
        )
        self.runner: Runner = Runner(service, self.ledger, self._has_room_for_more.set)
        adopts = not self.jobs and settings.adopts_tasks
        self._upkeep = Upkeep(
            self.ledger, self.runner, limits.purge_interval_millis / 1000, adopts=adopts
        )

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        if not self._runs_own and self._service.settings.transport != "worker":
            logger.info("Tasks are queued in PostgreSQL, for `dockyard worker` to run")
        self.runner.keep_lease()
        duties = [asyncio.create_task(duty) for duty in (self._keep_up(), self._fill_room())]
        try:
            yield
        finally:
            for duty in duties:
                duty.cancel()
            self.runner.close()
            await self.ledger.flushed()

    def owner_of(self, caller: Caller) -> str | None:
        """Whoever reaches the server through its own stdin is the one local user."""
        if identity := identity_of(caller.principal):
            return key_of(identity)
        return None if self._service.settings.transport == "http" else "local"

    async def create(
        self,
        entry: ToolEntry,
        arguments: Json,
        caller: Caller,
        conversation: Conversation,
        ttl_millis: int | None = None,
    ) -> Task:
        """Returns only once the task is stored. Raises `ToolError` or `AnswerLater` instead."""
        limits, owner = self._limits, self.owner_of(caller)
        asked = ttl_millis if ttl_millis and ttl_millis > 0 else limits.default_ttl_millis
        ttl = min(asked, limits.max_ttl_millis)
        most = limits.max_concurrent_per_requestor if owner else MOST_ANONYMOUS
        conversation.lifetime_seconds = max(conversation.lifetime_seconds, ttl / 1000)

        def add(task: Task, request: Json, table: Table) -> Task:
            # A client that lost the reply sends its answers again. They approve one task, not two.
            made_by = f"call/{conversation.call_id}"
            if conversation.is_resumed and (earlier := table.rows.get(made_by)):
                if made := table.get(earlier):
                    return made
                raise ToolError("This call has already run as a task, which has been purged.")
            if table.active_count(owner) >= most:
                raise ToolError(
                    f"There are already {most} unfinished tasks, which is the limit. "
                    "Wait for one to end, or cancel one."
                )
            if conversation.is_resumed:
                table.rows.put(made_by, task.key, ttl_seconds=2 * WAIT_SECONDS)
            return table.add(task, request)

        async def store(span: Span) -> Task:
            task_id, now = secrets.token_urlsafe(24), time.time()
            task = Task(
                id=task_id,
                key=key_of(task_id),
                tool=entry.name,
                owner=owner,
                created_at=now,
                updated_at=now,
                ttl_millis=ttl,
                trace_id=span.trace_id,
                span_id=span.span_id,
                conversation=conversation.suspend(),
                is_idempotent=entry.annotations.get("idempotent", False),
            )
            task = await self.ledger.write(partial(add, task, keep_request(arguments, caller)))
            span.payload["task_id"] = task.key
            return task

        return await self._service.tools.admit(entry, arguments, caller, conversation, store)

    async def find(self, task_id: str, caller: Caller) -> Task:
        """Another caller's task is exactly as absent as one that never was."""
        task = await self.ledger.current(key_of(task_id))
        if task is None or task.owner != self.owner_of(caller):
            raise NotFound("There is no such task. It may have been purged after its TTL.")
        if entry := self._service.descriptor.tools.get(task.tool):
            check_scopes(entry, caller)
        return task

    async def answer(self, task: Task, answers: Json) -> None:
        step = partial(Task.answered, answers=storable(answers))
        await self.ledger.write(lambda table: table.change(task.key, step))

    async def cancel(self, task: Task) -> Task | None:
        """The cancelled task, or None if it had already ended."""

        def cancel(table: Table) -> Task | None:
            before = table.get(task.key)
            after = table.change(task.key, Task.cancelled)
            return after if after and after != before and after.status == "cancelled" else None

        return await self.ledger.write(cancel)

    async def page(self, owner: str, after: str) -> tuple[list[Task], str | None]:
        """An owner's tasks, oldest first, and what to give as `after` for the next page."""
        prefix = f"owned/{owner}/"

        def read(table: Table) -> tuple[list[Task], str | None]:
            entries = table.indexed(prefix, PAGE_SIZE + 1, after=prefix + after)
            tasks = [task for entry in entries[:PAGE_SIZE] if (task := table.get(key_in(entry)))]
            return tasks, entries[-2].removeprefix(prefix) if len(entries) > PAGE_SIZE else None

        return await self.ledger.read(read)

    def _dispatch(self, table: Table, task: Task) -> Task:
        if self._runs_own and self.runner.has_room(table):
            task = self.runner.claimed(table, task)
        if self.jobs and task.is_ready:
            self.jobs.defer(table.rows, task.key)
        return task

    def _on_saved(self, task: Task) -> None:
        self.runner.start(task)
        about = present(message=task.message, fraction=task.fraction)
        payload = {"task_id": task.key, "status": task.status, "tool": task.tool} | about
        recorder = self._service.recorder
        ids = (None, task.trace_id, recorder.new_id(8), task.span_id)
        recorder.write(ids, "task.progress", "emit", payload)

    async def _keep_up(self) -> None:
        stopping = asyncio.create_task(self._service.stopping.wait())
        stopping.add_done_callback(lambda _: self.ledger.stop_watching())
        while True:
            await self._upkeep.run_once()
            await asyncio.sleep(UPKEEP_SECONDS)

    async def _fill_room(self) -> None:
        while await self._has_room_for_more.wait():
            self._has_room_for_more.clear()
            with suppress(StoreError):
                await self._upkeep.adopt_ready()
