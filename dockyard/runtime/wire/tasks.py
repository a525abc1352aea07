"""Tasks on both wires: the extension of 2026-07-28, and the core feature of 2025-11-25."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, cast

import mcp_types as types
from mcp import MCPError

from dockyard.runtime.core.content import Json, present, sendable
from dockyard.runtime.core.descriptor import Auth, ToolEntry
from dockyard.runtime.core.errors import ToolError
from dockyard.runtime.core.questions import Conversation
from dockyard.runtime.tasks.engine import Engine
from dockyard.runtime.tasks.task import Task
from dockyard.runtime.wire.caller import Request, WireCaller, missing_capability
from dockyard.runtime.wire.task_questions import TaskQuestions, related_to
from dockyard.runtime.wire.task_views import detail, final_result, summary

if TYPE_CHECKING:
    from dockyard.runtime.wire.methods import Method
    from dockyard.runtime.wire.server import Wire

_OLDER_VERSION = "2025-11-25"
_IMMEDIATE_RESPONSE = "io.modelcontextprotocol/model-immediate-response"
_CURSOR = re.compile(r"\d{20}/[0-9a-f]{32}")
_MOST_WATCHED = 1000

_Notification = types.Notification[dict[str, Any], str]
_Serve = Callable[[WireCaller, Mapping[str, Any]], Awaitable[Json]]


class TaskMethods:
    def __init__(self, wire: "Wire", engine: Engine) -> None:
        self._wire = wire
        self._engine = engine
        self._descriptor = descriptor = wire.service.descriptor
        self._notifies = bool(descriptor.tasks and descriptor.tasks.status_notifications)
        self._questions = TaskQuestions(engine, wire.sessions)
        self._notifying: set[asyncio.Task[None]] = set()
        is_http = wire.service.settings.transport == "http"
        self._can_list = isinstance(descriptor.auth, Auth) or not is_http

    def served(self) -> dict[str, "Method"]:
        older = {"tasks/result": self._result} | (
            {"tasks/list": self._list} if self._can_list else {}
        )
        both = {"tasks/get": self._get, "tasks/cancel": self._cancel}
        modern = both | {"tasks/update": self._update}
        return {
            name: partial(self._serve, modern.get(name), (both | older).get(name))
            for name in modern | older
        }

    def older_capability(self) -> types.ServerTasksCapability:
        listing: Json | None = {} if self._can_list else None
        offered: Json = {"cancel": {}, "requests": {"tools": {"call": {}}}}
        return types.ServerTasksCapability.model_validate(offered | present(list=listing))

    def is_wanted(self, entry: ToolEntry, caller: WireCaller, params: Mapping[str, Any]) -> bool:
        """On 2026-07-28 the server decides that a call is a task. Before, the client does."""
        if caller.is_modern:
            if entry.task_support == "required" and not caller.supports("tasks"):
                raise missing_capability("tasks", f"`{entry.name}` runs only as a task.")
            return entry.task_support != "forbidden" and caller.supports("tasks")
        is_asked_for = caller.protocol_version == _OLDER_VERSION and params.get("task") is not None
        if entry.task_support == ("forbidden" if is_asked_for else "required"):
            words = "cannot run as a task" if is_asked_for else "runs only as a task"
            raise MCPError(types.METHOD_NOT_FOUND, f"`{entry.name}` {words}.")
        return is_asked_for

    async def create(
        self,
        entry: ToolEntry,
        params: Mapping[str, Any],
        caller: WireCaller,
        conversation: Conversation,
    ) -> Json:
        create = partial(self._engine.create, entry, params.get("arguments") or {}, caller)
        meta = present(
            _meta=entry.immediate_response and {_IMMEDIATE_RESPONSE: entry.immediate_response}
        )
        if caller.is_modern:
            return {"resultType": "task"} | summary(await create(conversation), True) | meta
        try:
            task = await create(conversation, int(params["task"].get("ttl") or 0))
        except ToolError as refusal:
            # Here the only result that a client can read is a task.
            raise MCPError(types.INVALID_PARAMS, sendable(str(refusal))) from None
        if self._notifies:
            self._notifying.add(notifying := asyncio.create_task(self._tell_session(task, caller)))
            notifying.add_done_callback(self._notifying.discard)
        return {"task": summary(task, False)} | meta

    async def listen(self, request: Request, params: types.SubscriptionsListenRequestParams) -> Any:
        """The SDK's stream, with `taskIds` added to its acknowledgement and served beside it."""
        listen = self._wire.sessions.listen
        wanted = (request.params or {})["notifications"].get("taskIds")
        if not wanted:
            return await listen(request, params)
        caller = WireCaller(self._wire, request)
        if not caller.supports("tasks"):
            raise missing_capability("tasks", "Listening to tasks needs the Tasks extension.")
        if not isinstance(wanted, list) or len(wanted) > _MOST_WATCHED:
            raise MCPError(types.INVALID_PARAMS, f"taskIds is a list of at most {_MOST_WATCHED}.")
        tasks: list[Task] = []
        for task_id in dict.fromkeys(map(str, wanted)) if self._notifies else ():
            with suppress(ToolError):
                tasks.append(await self._engine.find(task_id, caller))
        telling: list[asyncio.Task[None]] = []

        async def send(notification: Any, related_request_id: Any) -> None:
            is_first = isinstance(notification, types.SubscriptionsAcknowledgedNotification)
            if is_first:
                notification.params.notifications.taskIds = [task.id for task in tasks]
            await request.session.send_notification(notification, related_request_id)
            for task in tasks if is_first else ():
                tell = self._tell_listener(task, caller, notification.params.meta)
                telling.append(asyncio.create_task(tell))

        try:
            session = cast(Any, SimpleNamespace(send_notification=send))
            return await listen(replace(request, session=session), params)
        finally:
            for each in telling:
                each.cancel()

    async def _serve(
        self,
        modern: _Serve | None,
        older: _Serve | None,
        request: Request,
        params: Mapping[str, Any],
    ) -> Json:
        caller = WireCaller(self._wire, request)
        serve = modern if caller.is_modern else older
        if serve is None or not (caller.is_modern or caller.protocol_version == _OLDER_VERSION):
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found", request.method)
        if caller.is_modern and not caller.supports("tasks"):
            raise missing_capability("tasks", f"{request.method} needs the Tasks extension.")
        try:
            return await serve(caller, params)
        except ToolError as refusal:
            raise MCPError(types.INVALID_PARAMS, str(refusal)) from None

    async def _find(self, caller: WireCaller, params: Mapping[str, Any]) -> Task:
        if not isinstance(task_id := params.get("taskId"), str):
            raise ToolError("`taskId` must be a string.")
        return await self._engine.find(task_id, caller)

    async def _get(self, caller: WireCaller, params: Mapping[str, Any]) -> Json:
        task = await self._find(caller, params)
        if not caller.is_modern:
            self._questions.note_poll(task, caller)
        return detail(task, self._descriptor, caller)

    async def _update(self, caller: WireCaller, params: Mapping[str, Any]) -> Json:
        answers = params.get("inputResponses")
        if not isinstance(answers, dict) or not all(isinstance(a, dict) for a in answers.values()):
            raise ToolError("`inputResponses` must map each key to an object.")
        await self._engine.answer(await self._find(caller, params), answers)
        return {}

    async def _cancel(self, caller: WireCaller, params: Mapping[str, Any]) -> Json:
        cancelled = await self._engine.cancel(await self._find(caller, params))
        if caller.is_modern:
            return {}
        if cancelled is None:
            raise ToolError("The task has already ended, so it cannot be cancelled.")
        return summary(cancelled, False)

    async def _list(self, caller: WireCaller, params: Mapping[str, Any]) -> Json:
        cursor, owner = params.get("cursor") or "", self._engine.owner_of(caller)
        if (
            owner is None
            or not isinstance(cursor, str)
            or (cursor and not _CURSOR.fullmatch(cursor))
        ):
            raise ToolError("The cursor is not one that this server gave out.")
        tasks, following = await self._engine.page(owner, cursor)
        return present(tasks=[summary(task, False) for task in tasks], nextCursor=following)

    async def _result(self, caller: WireCaller, params: Mapping[str, Any]) -> Json:
        task = await self._questions.ask_until_final(await self._find(caller, params), caller)
        if not task.is_final:
            message = "The server is stopping. The task is kept: ask again."
            raise MCPError(types.INTERNAL_ERROR, message)
        result = final_result(task, self._descriptor, caller)
        return result | {"_meta": result.get("_meta", {}) | related_to(task)}

    async def _tell_session(self, created: Task, caller: WireCaller) -> None:
        told, sessions = summary(created, False), self._wire.sessions
        async with aclosing(self._engine.ledger.watch(created.key)) as states:
            async for task in states:
                if (session := sessions.find(caller.session_id)) is None:
                    return
                if (shown := summary(task, False)) != told:
                    status: Any = _Notification(method="notifications/tasks/status", params=shown)
                    await session.peer.send_notification(status)
                told = shown

    async def _tell_listener(self, first: Task, caller: WireCaller, meta: Json) -> None:
        told = None
        async with aclosing(self._engine.ledger.watch(first.key)) as states:
            async for task in states:
                shown = detail(task, self._descriptor, caller)
                shown["_meta"] = shown.get("_meta", {}) | meta
                if shown != told:
                    await caller.send(_Notification(method="notifications/tasks", params=shown))
                told = shown
