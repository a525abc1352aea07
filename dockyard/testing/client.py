"""The client that tests are written against."""

from base64 import b64decode
from collections.abc import Awaitable, Callable, Collection, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, Self, TypeVar

import mcp_types as types
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from dockyard.runtime.app import App
from dockyard.runtime.core.caller import Capability, Principal
from dockyard.runtime.core.content import Json
from dockyard.runtime.core.service import Service
from dockyard.runtime.core.settings import Settings
from dockyard.runtime.wire.listings import is_wrapped
from dockyard.testing.connection import Connection
from dockyard.testing.replies import Reply, told_by_logbook
from dockyard.testing.tasks import Task, create_task
from dockyard.testing.values import arguments_json, typed_output

_Value = TypeVar("_Value")
_FIRST_WITH_TASKS = "2025-11-25"


class Client:
    """Use it in a `with` block, which runs the server's lifespan. It makes one call at a time.

    The store is empty and in memory, unless `store_url` is another URL, or None for the one that
    the server would use. With `adopts_tasks` it also runs the tasks that wait in that store.
    """

    def __init__(
        self,
        app: App,
        *,
        protocol: str = types.LATEST_PROTOCOL_VERSION,
        capabilities: Collection[Capability] = ("elicitation", "sampling", "roots", "tasks"),
        principal: Principal | None = None,
        answers: Mapping[str, Any] | None = None,
        store_url: str | None = "memory://",
        adopts_tasks: bool = True,
    ) -> None:
        if protocol not in KNOWN_PROTOCOL_VERSIONS:
            raise ValueError(f"protocol must be one of {', '.join(KNOWN_PROTOCOL_VERSIONS)}")
        self._app = app
        self._has_tasks = "tasks" in capabilities and protocol >= _FIRST_WITH_TASKS
        self._connection = Connection(protocol, capabilities, answers or {})
        self._settings = Settings(
            transport="memory",
            store_url=store_url,
            adopts_tasks=adopts_tasks,
            drain_seconds=1,
            stand_in=principal,
        )
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        self._stack.enter_context(
            self._connection.opened(partial(Service, self._app, self._settings))
        )
        return self

    def __exit__(self, *exception: object) -> None:
        # Given a test's own failure, the SDK would hand it back wrapped in exception groups.
        self._stack.close()

    def call(
        self,
        tool: str,
        arguments: object = None,
        *,
        answers: Mapping[str, Any] | None = None,
        meta: Mapping[str, Any] | None = None,
        on_progress: Callable[[float, str | None], None] | None = None,
    ) -> Reply:
        """`arguments` is a dict, or an instance of the tool's input type.

        A call that becomes a task is followed to its end.
        """
        sent = arguments_json(arguments)
        progress: list[tuple[float, str | None]] = []

        def on_poll(task: Json) -> None:
            if on_progress and "dockyard/fraction" in task.get("_meta", ()):
                on_progress(task["_meta"]["dockyard/fraction"], task["statusMessage"])

        def as_task() -> Json:
            created = create_task(self._connection, tool, sent, meta)
            if "taskId" not in created:
                return created
            task = self._task(created["taskId"], tool)
            try:
                return task.follow(on_poll)
            except KeyboardInterrupt:
                task.cancel()
                raise

        async def hear(fraction: float, total: float | None, message: str | None) -> None:
            progress.append((fraction, message))
            if on_progress:
                on_progress(fraction, message)

        def plainly() -> Json:
            options: Json = {"progress_callback": hear, "meta": meta}
            connection = self._connection
            return _json(
                connection.wait_for(lambda: connection.sdk.call_tool(tool, sent, **options))
            )

        return self._reply(
            tool, answers, as_task if self._runs_as_task(tool) else plainly, progress
        )

    def start(
        self, tool: str, arguments: object = None, *, answers: Mapping[str, Any] | None = None
    ) -> Task:
        """Make a call that becomes a task, and do not wait for it."""
        if not self._runs_as_task(tool):
            raise ValueError(f"`{tool}` needs `task_support`, and this client needs Tasks.")
        with self._connection.scripted(answers):
            created = create_task(self._connection, tool, arguments_json(arguments), None)
        if "taskId" not in created:
            raise AssertionError(f"No task was made: {created['content'][0]['text']}")
        return self._task(created["taskId"], tool)

    def resume(self, task: Task) -> Task:
        """Take up a task that an earlier client of the same store began."""
        return self._task(task.id, task.tool)

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> Json:
        """Send any request, and give its result as it was sent."""
        return self._connection.request(method, params or {})

    def get_prompt(
        self,
        name: str,
        arguments: Mapping[str, str] | None = None,
        *,
        answers: Mapping[str, Any] | None = None,
    ) -> list[Json]:
        """The prompt's messages, as they were sent."""
        result = self._run(
            lambda: self._connection.sdk.get_prompt(name, dict(arguments or {})), answers
        )
        return [_json(message) for message in result.messages]

    def read_resource(self, uri: str, *, answers: Mapping[str, Any] | None = None) -> str | bytes:
        (contents,) = self._run(lambda: self._connection.sdk.read_resource(uri), answers).contents
        is_text = isinstance(contents, types.TextResourceContents)
        return contents.text if is_text else b64decode(contents.blob)  # type: ignore[union-attr]

    def complete(
        self, name: str, argument: str, typed: str, filled: Mapping[str, str] | None = None
    ) -> list[str]:
        """Complete an argument of the prompt `name`, or a variable of the resource `name`."""
        descriptor = self._app.descriptor
        reference: types.PromptReference | types.ResourceTemplateReference
        if name in descriptor.resources and name not in descriptor.prompts:
            reference = types.ResourceTemplateReference(uri=descriptor.resources[name].uri)
        else:
            reference = types.PromptReference(name=name)
        partly = {"name": argument, "value": typed}
        result = self._run(
            lambda: self._connection.sdk.complete(reference, partly, dict(filled or {}))
        )
        return result.completion.values

    def list_tools(self) -> list[Json]:
        """Like the other lists: every page, as it was sent."""
        return self._list("tools")

    def list_prompts(self) -> list[Json]:
        return self._list("prompts")

    def list_resources(self) -> list[Json]:
        return self._list("resources")

    def list_resource_templates(self) -> list[Json]:
        return self._list("resource_templates")

    def _list(self, name: str) -> list[Json]:
        listed: list[Json] = []
        cursor = None
        while True:
            page = self._run(partial(self._fetch_page, name, cursor))
            listed += map(_json, getattr(page, name))
            if not (cursor := page.next_cursor):
                break
        return listed

    async def _fetch_page(self, name: str, cursor: str | None) -> Any:
        return await getattr(self._connection.sdk, f"list_{name}")(cursor=cursor)

    def _runs_as_task(self, tool: str) -> bool:
        entry = self._app.descriptor.tools.get(tool)
        return self._has_tasks and entry is not None and entry.task_support != "forbidden"

    def _task(self, task_id: str, tool: str) -> Task:
        return Task(self._connection, task_id, tool, self._reply)

    def _reply(
        self,
        tool: str,
        answers: Mapping[str, Any] | None,
        send: Callable[[], Json],
        progress: list[tuple[float, str | None]] | None = None,
    ) -> Reply:
        reader = self._app.logbook.reader()
        with self._connection.scripted(answers):
            result = send()
        events, data = [event.as_json() for event in reader.take()], result.get("structuredContent")
        heard = (self._connection.logs, progress or [])
        told = told_by_logbook(events) if self._runs_as_task(tool) else heard
        return Reply(
            result.get("isError", False),
            data,
            result["content"],
            result.get("_meta", {}),
            events,
            *told,
            self._connection.script.asked,
            partial(self._typed_output, tool, data),
        )

    def _run(
        self, request: Callable[[], Awaitable[_Value]], answers: Mapping[str, Any] | None = None
    ) -> _Value:
        with self._connection.scripted(answers):
            return self._connection.wait_for(request)

    def _typed_output(self, tool: str, data: Any) -> Any:
        entry = self._app.descriptor.tools[tool]
        if entry.output is None:
            return None
        if is_wrapped(entry, self._connection.is_modern):
            data = data["result"]
        return typed_output(self._app.tools[tool]().output, data)


def _json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
