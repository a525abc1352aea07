"""A synchronous client for tests. The server runs on an event loop in another thread."""

from base64 import b64decode
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial
from typing import Any, Self, TypeVar, cast

import mcp
import mcp_types as types
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp.client.extension import advertise
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from dockyard.runtime.app import App
from dockyard.runtime.caller import Capability, Principal
from dockyard.runtime.content import Json
from dockyard.runtime.service import Service
from dockyard.runtime.settings import Settings
from dockyard.runtime.wire.caller import EXTENSIONS
from dockyard.runtime.wire.listings import is_wrapped
from dockyard.runtime.wire.server import Wire
from dockyard.testing.answers import Script
from dockyard.testing.connection import APPS, CLIENT_INFO, Pipes, envelope, transport
from dockyard.testing.replies import ProtocolError, Reply, told_by_logbook
from dockyard.testing.tasks import Task
from dockyard.testing.values import arguments_json, typed_output

_Value = TypeVar("_Value")
_FIRST_WITH_TASKS = "2025-11-25"
_MOST_QUESTIONS = 100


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
        self._protocol = protocol
        self._capabilities = capabilities
        self._answers = answers or {}
        self.is_modern = protocol in MODERN_PROTOCOL_VERSIONS
        self._envelope = envelope(protocol, capabilities)
        self._settings = Settings(
            transport="memory",
            store_url=store_url,
            adopts_tasks=adopts_tasks,
            drain_seconds=1,
            stand_in=principal,
        )
        self._progress: list[tuple[float, str | None]] = []
        self._pipes: Pipes
        self._script = Script({})
        self._is_scripted = False
        self._logs: list[tuple[str, str]] = []
        self._stack = ExitStack()
        self._portal: BlockingPortal | None = None
        self._sdk: mcp.Client

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal())
            connection = portal.wrap_async_context_manager(self._connect())
            self._sdk = connection.__enter__()
            # A test's own failure would come back out of the SDK wrapped in exception groups.
            stack.callback(connection.__exit__, None, None, None)
            self._portal, self._stack = portal, stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._portal = None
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

        def on_poll(task: Json) -> None:
            if on_progress and "dockyard/fraction" in task.get("_meta", ()):
                on_progress(task["_meta"]["dockyard/fraction"], task["statusMessage"])

        def as_task() -> Json:
            created = self._create_task(tool, sent, meta)
            if "taskId" not in created:
                return created
            task = Task(self, created["taskId"], tool)
            try:
                return task._follow(on_poll)
            except KeyboardInterrupt:
                task.cancel()
                raise

        async def hear(fraction: float, total: float | None, message: str | None) -> None:
            self._progress.append((fraction, message))
            if on_progress:
                on_progress(fraction, message)

        def plainly() -> Json:
            call = partial(self._sdk.call_tool, tool, sent, None, cast(Any, hear))
            return _json(self._wait_for(partial(call, meta=cast(Any, meta))))

        return self._reply(tool, answers, as_task if self._runs_as_task(tool) else plainly)

    def start(
        self, tool: str, arguments: object = None, *, answers: Mapping[str, Any] | None = None
    ) -> Task:
        """Make a call that becomes a task, and do not wait for it."""
        if not self._runs_as_task(tool):
            raise ValueError(f"`{tool}` needs `task_support`, and this client needs Tasks.")
        with self._scripted(answers):
            created = self._create_task(tool, arguments_json(arguments), None)
        if "taskId" not in created:
            raise AssertionError(f"No task was made: {created['content'][0]['text']}")
        return Task(self, created["taskId"], tool)

    def resume(self, task: Task) -> Task:
        """Take up a task that an earlier client of the same store began."""
        return Task(self, task.id, task._tool)

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> Json:
        """Send any request, and give its result as it was sent."""
        sent = dict(params or {})
        if self.is_modern:
            sent["_meta"] = self._envelope | sent.get("_meta", {})
        reply = self._wait_for(partial(self._pipes.request, method, sent))
        if "error" in reply:
            raise ProtocolError(**reply["error"])
        result: Json = reply["result"]
        return result

    def get_prompt(
        self,
        name: str,
        arguments: Mapping[str, str] | None = None,
        *,
        answers: Mapping[str, Any] | None = None,
    ) -> list[Json]:
        """The prompt's messages, as they were sent."""
        result = self._run(lambda: self._sdk.get_prompt(name, dict(arguments or {})), answers)
        return [_json(message) for message in result.messages]

    def read_resource(self, uri: str, *, answers: Mapping[str, Any] | None = None) -> str | bytes:
        (contents,) = self._run(lambda: self._sdk.read_resource(uri), answers).contents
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
        result = self._run(lambda: self._sdk.complete(reference, partly, dict(filled or {})))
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
        return await getattr(self._sdk, f"list_{name}")(cursor=cursor)

    def _runs_as_task(self, tool: str) -> bool:
        entry = self._app.descriptor.tools.get(tool)
        has_tasks = "tasks" in self._capabilities and self._protocol >= _FIRST_WITH_TASKS
        return has_tasks and entry is not None and entry.task_support != "forbidden"

    def _create_task(self, tool: str, arguments: Json, meta: Mapping[str, Any] | None) -> Json:
        """The task, or the result that came instead of one."""
        params: Json = {"name": tool, "arguments": arguments, "_meta": dict(meta or {})}
        if not self.is_modern:
            created: Json = self.request("tools/call", params | {"task": {}})["task"]
            return created
        while "inputRequests" in (created := self.request("tools/call", params)):
            params["inputResponses"] = self._answer_all(created["inputRequests"])
            params["requestState"] = created["requestState"]
        return created

    def _answer_all(self, questions: Mapping[str, Json]) -> Json:
        if len(self._script.asked) > _MOST_QUESTIONS:
            raise AssertionError(f"The server has asked more than {_MOST_QUESTIONS} questions.")
        return self._wait_for(partial(self._script.answer_all, questions))

    def _reply(
        self, tool: str, answers: Mapping[str, Any] | None, send: Callable[[], Json]
    ) -> Reply:
        reader = self._app.logbook.reader()
        with self._scripted(answers):
            result = send()
        events, data = [event.as_json() for event in reader.take()], result.get("structuredContent")
        told = told_by_logbook(events) if self._runs_as_task(tool) else (self._logs, self._progress)
        return Reply(
            result.get("isError", False),
            data,
            result["content"],
            result.get("_meta", {}),
            events,
            *told,
            self._script.asked,
            partial(self._typed_output, tool, data),
        )

    def _run(
        self, request: Callable[[], Awaitable[_Value]], answers: Mapping[str, Any] | None = None
    ) -> _Value:
        with self._scripted(answers):
            return self._wait_for(request)

    @contextmanager
    def _scripted(self, answers: Mapping[str, Any] | None) -> Iterator[None]:
        self._script = Script({**self._answers, **(answers or {})})
        self._logs, self._progress = [], []
        self._is_scripted = True
        try:
            yield
        finally:
            self._is_scripted = False
            if self._script.failure:
                raise self._script.failure

    def _wait_for(self, request: Callable[[], Awaitable[_Value]]) -> _Value:
        if self._portal is None:
            raise RuntimeError("Use the client in a `with Client(app) as client:` block.")
        reply = self._portal.start_task_soon(request)
        try:
            return reply.result()
        except mcp.MCPError as error:
            raise ProtocolError(error.code, error.message, error.data) from None
        finally:
            # After Ctrl-C the call is cancelled, so that closing need not wait for it.
            reply.cancel()

    def _typed_output(self, tool: str, data: Any) -> Any:
        entry = self._app.descriptor.tools[tool]
        if entry.output is None:
            return None
        if is_wrapped(entry, self.is_modern):
            data = data["result"]
        return typed_output(self._app.tools[tool]().output, data)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[mcp.Client]:
        async def on_log(params: types.LoggingMessageNotificationParams) -> None:
            self._logs.append((params.level, params.data))

        def answering(capability: str, method: str) -> Any:
            async def answer(*arguments: Any) -> Any:
                if not self._is_scripted:
                    return types.ErrorData(code=types.INVALID_REQUEST, message="Not now.")
                return await getattr(self._script, method)(*arguments)

            return answer if capability in self._capabilities else None

        self._pipes = Pipes(self._protocol)
        wire = Wire(Service(self._app, self._settings))
        async with mcp.Client(
            transport(wire, self._pipes),
            mode=self._protocol if self.is_modern else "legacy",
            client_info=types.Implementation.model_validate(CLIENT_INFO),
            elicitation_callback=answering("elicitation", "elicit"),
            sampling_callback=answering("sampling", "sample"),
            list_roots_callback=answering("roots", "list_roots"),
            logging_callback=on_log,
            log_level="debug",
            extensions=[advertise(EXTENSIONS["apps"], APPS)]
            if "apps" in self._capabilities
            else [],
            input_required_max_rounds=_MOST_QUESTIONS,
            cache=None,
        ) as client:
            if not self.is_modern:
                level = types.SetLevelRequest(params=types.SetLevelRequestParams(level="debug"))
                await client.session.send_request(level, types.EmptyResult)
            yield client


def _json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
