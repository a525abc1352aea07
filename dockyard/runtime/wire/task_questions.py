"""Put a task's questions to a 2025-11-25 client, which has no `tasks/update` to answer with.

The specification has the client call `tasks/result`, whose stream then carries the questions. But
the official Tasks client only goes on polling, so such a client is asked on its session's stream.
"""

import asyncio
import time
from contextlib import aclosing, suppress

from dockyard.runtime.core.content import Json
from dockyard.runtime.core.errors import ToolError
from dockyard.runtime.store import StoreError
from dockyard.runtime.tasks.engine import Engine
from dockyard.runtime.tasks.task import Task
from dockyard.runtime.wire.caller import WireCaller
from dockyard.runtime.wire.sessions import Sessions

_PATIENCE_SECONDS = 0.5
"""How long a client that has seen an open question gets to call `tasks/result`."""


def related_to(task: Task) -> Json:
    return {"io.modelcontextprotocol/related-task": {"taskId": task.id}}


class TaskQuestions:
    def __init__(self, engine: Engine, sessions: Sessions) -> None:
        self._engine = engine
        self._sessions = sessions

    async def ask_until_final(self, task: Task, caller: WireCaller) -> Task:
        """For `tasks/result`. It returns early, with the task as it is, if the server stops."""
        session = self._sessions.find(caller.session_id)
        askers = session.task_askers if session else {}
        if unasked_for := askers.get(task.key):
            unasked_for.cancel()
        # A future that is never done keeps polls from starting a second asker.
        askers[task.key] = placeholder = asyncio.get_running_loop().create_future()
        try:
            return await self._ask_all(task, caller, in_request=True)
        finally:
            if askers.get(task.key) is placeholder:
                del askers[task.key]

    def note_poll(self, task: Task, caller: WireCaller) -> None:
        async def ask() -> None:
            # After a client's error its entry stays, so that it is not asked at every poll.
            with suppress(ToolError, StoreError):
                await self._ask_all(task, caller, in_request=False)
                if session:
                    session.task_askers.pop(task.key, None)

        if (session := self._sessions.find(caller.session_id)) is None:
            return
        if not task.questions:
            session.questions_seen.pop(task.key, None)
            return
        waited = time.monotonic() - session.questions_seen.setdefault(task.key, time.monotonic())
        if waited > _PATIENCE_SECONDS and task.key not in session.task_askers:
            session.task_askers[task.key] = asyncio.create_task(ask())

    async def _ask_all(self, first: Task, caller: WireCaller, *, in_request: bool) -> Task:
        asking: dict[str, asyncio.Task[None]] = {}
        answered: set[str] = set()
        task = first

        async def ask(name: str, key: str, question: Json) -> None:
            answer = await caller.ask_for_task(key, question, related_to(task), in_request)
            answered.add(name)
            await self._engine.answer(task, {name: answer})

        states = self._engine.ledger.watch(task.key)
        try:
            async with asyncio.TaskGroup() as group, aclosing(states):
                async for task in states:
                    for name in (name for name in task.questions if name not in asking):
                        asking[name] = group.create_task(ask(name, *task.questions[name]))
                    for name in asking.keys() - task.questions.keys() - answered:
                        asking[name].cancel()
                for name in asking.keys() - answered:
                    asking[name].cancel()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return task
