"""Reach a 2025-11-25 client, which has no `tasks/update` to answer a task's questions with.

The specification has the client call `tasks/result`, whose stream then carries the questions. But
the official Tasks client only goes on polling, so such a client is asked on its session's stream.
Any process may hold that stream, so requests tell it what they saw through the relay.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from itertools import filterfalse
from typing import Any

from mcp import MCPError

from dockyard.runtime.core.caller import Principal
from dockyard.runtime.core.content import Json
from dockyard.runtime.core.errors import ToolError, Unsupported
from dockyard.runtime.core.questions import capability_for
from dockyard.runtime.core.store_driver import StoreError
from dockyard.runtime.tasks.engine import Engine
from dockyard.runtime.tasks.task import Task
from dockyard.runtime.tasks.views import OLDER_VERSION, related_to, summary
from dockyard.runtime.wire.codes import USER_REJECTED
from dockyard.runtime.wire.exchange import Exchange
from dockyard.runtime.wire.server import Server
from dockyard.runtime.wire.sessions import QUESTION_KEY, Send, answer_in
from dockyard.runtime.wire.streams import Stream

_PATIENCE_SECONDS = 0.5
"""How long a client that has seen an open question gets to call `tasks/result`."""


class HandshakeTasks:
    def __init__(self, server: Server, engine: Engine) -> None:
        self._server = server
        self._engine = engine
        server.streams.on_session_stream.append(self._attach)
        server.sessions.on_stray_answer.append(self._take_stray_answer)

    def note_creation(self, task: Task, exchange: Exchange) -> None:
        self._tell_stream(exchange, task, "created", summary(task, is_modern=False))

    def note_poll(self, task: Task, exchange: Exchange) -> None:
        if task.questions and all(map(exchange.supports, _needed_by(task))):
            self._tell_stream(exchange, task, "polled")

    async def ask_until_final(self, task: Task, exchange: Exchange) -> Task:
        """For `tasks/result`. It returns early, with the task as it is, if the server stops."""
        self._tell_stream(exchange, task, "awaited")
        try:
            return await self._ask_all(task, exchange.session, exchange.send, exchange.supports)
        finally:
            self._tell_stream(exchange, task, "released")

    def _tell_stream(
        self, exchange: Exchange, task: Task, news: str, told: Json | None = None
    ) -> None:
        async def tell() -> None:
            with suppress(StoreError):
                await self._server.sessions.relay.send(address, [task.key, news, told])

        address = f"{exchange.session}/tasks"
        self._server.service.spawn(tell())

    def _attach(self, session: str, stream: Stream) -> None:
        first_polled: dict[str, float] = {}
        askers: dict[str, asyncio.Task[None] | None] = {}
        """None while `tasks/result` does the asking."""

        async def ask(key: str) -> None:
            # After a client's error its entry stays, so that it is not asked at every poll.
            with suppress(ToolError, StoreError):
                if task := await self._engine.records.current(key):
                    await self._ask_all(task, session, stream.send, lambda capability: True)
                askers.pop(key, None)

        def hear(message: list[Any]) -> None:
            match message:
                case [key, "created", told]:
                    stream.start(self._notify(key, told, stream))
                case [key, "polled", _] if key not in askers:
                    now = time.monotonic()
                    if now - first_polled.setdefault(key, now) > _PATIENCE_SECONDS:
                        del first_polled[key]
                        askers[key] = stream.start(ask(key))
                case [key, "awaited", _]:
                    first_polled.pop(key, None)
                    if asker := askers.get(key):
                        asker.cancel()
                    askers[key] = None
                case [key, "released", _] if not askers.get(key):
                    askers.pop(key, None)

        self._server.streams.listen(stream, f"{session}/tasks", hear)

    async def _take_stray_answer(self, principal: Principal | None, response: Json) -> None:
        """A question's id names its task, so an answer counts though its stream is gone."""
        match response["id"].split(".", 2):
            case [_, task_id, name]:
                with suppress(ToolError):
                    task = await self._engine.find(task_id, principal)
                    if asked := task.questions.get(name):
                        await self._engine.answer(task, {name: _answer_in(response, *asked)})

    async def _notify(self, key: str, told: Json, stream: Stream) -> None:
        async with aclosing(self._engine.records.watch(key)) as states:
            async for task in states:
                if (shown := summary(task, is_modern=False)) != told:
                    await stream.notify("notifications/tasks/status", told := shown)

    async def _ask_all(
        self, first: Task, session: str, send: Send, supports: Callable[[str], bool]
    ) -> Task:
        """A lost connection or a client's fault is no answer: it raises, and the task waits on."""
        asking: dict[str, asyncio.Task[None]] = {}
        answered: set[str] = set()
        task = first

        async def ask(name: str, key: str, question: Json) -> None:
            meta = related_to(task) | {QUESTION_KEY: key}
            label = f".{task.id}.{name}"
            response = await self._server.sessions.ask(session, question, meta, send, label)
            answer = _answer_in(response, key, question)
            answered.add(name)
            await self._engine.answer(task, {name: answer})

        states = self._engine.watch(task.key)
        try:
            async with asyncio.TaskGroup() as group, aclosing(states):
                async for task in states:
                    for capability in filterfalse(supports, _needed_by(task)):
                        raise Unsupported(capability)
                    for name in (name for name in task.questions if name not in asking):
                        asking[name] = group.create_task(ask(name, *task.questions[name]))
                    for name in asking.keys() - task.questions.keys() - answered:
                        asking[name].cancel()
                for name in asking.keys() - answered:
                    asking[name].cancel()
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None
        return task


def _answer_in(response: Json, key: str, question: Json) -> Json:
    try:
        return answer_in(response, question, OLDER_VERSION)
    except MCPError as error:
        if error.code == USER_REJECTED:
            return {"action": "cancel"}
        raise ToolError(f"The question `{key}` is still open: {error.message}") from None


def _needed_by(task: Task) -> list[str]:
    return [capability_for(question) for _, question in task.questions.values()]
