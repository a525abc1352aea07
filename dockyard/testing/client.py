"""A synchronous client for tests. The server runs on an event loop in another thread."""

from base64 import b64decode
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, Self, TypeVar, cast

import mcp
import mcp_types as types
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp.client.extension import advertise
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from dockyard import __version__
from dockyard.runtime.app import App
from dockyard.runtime.apps import APP_MIME_TYPE
from dockyard.runtime.caller import Capability, Principal
from dockyard.runtime.content import Json
from dockyard.runtime.service import Service
from dockyard.runtime.settings import Settings
from dockyard.runtime.wire.caller import EXTENSIONS
from dockyard.runtime.wire.listings import is_wrapped
from dockyard.runtime.wire.server import Wire
from dockyard.testing.answers import Question, Script
from dockyard.testing.connection import transport
from dockyard.testing.values import arguments_json, typed_output

_Value = TypeVar("_Value")
_APPS = {"mimeTypes": [APP_MIME_TYPE]}


class ProtocolError(Exception):
    """The server answered with a JSON-RPC error, as it does for an unknown tool."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


@dataclass
class Reply:
    is_error: bool
    data: Any
    """The structured content, as it was sent."""
    content: list[Json]
    meta: Json = field(repr=False)
    events: list[Json] = field(repr=False)
    """The Logbook events of this call."""
    logs: list[tuple[str, str]] = field(repr=False)
    progress: list[tuple[float, str | None]] = field(repr=False)
    questions: list[Question] = field(repr=False)
    _read_output: Callable[[], Any] = field(repr=False)

    @property
    def text(self) -> str:
        return "\n".join(block["text"] for block in self.content if block["type"] == "text")

    @cached_property
    def output(self) -> Any:
        """The structured content as the tool's output type. Fails if the call did."""
        if self.is_error:
            raise AssertionError(f"The call failed, so it has no output: {self.text}")
        return self._read_output()


class Client:
    """Use it in a `with` block, which runs the server's lifespan. It makes one call at a time.

    The store is empty and in memory, unless `store_url` is another URL, or None for the one that
    the server would use.
    """

    def __init__(
        self,
        app: App,
        *,
        protocol: str = types.LATEST_PROTOCOL_VERSION,
        capabilities: Collection[Capability] = ("elicitation", "sampling", "roots"),
        principal: Principal | None = None,
        answers: Mapping[str, Any] | None = None,
        store_url: str | None = "memory://",
    ) -> None:
        if protocol not in KNOWN_PROTOCOL_VERSIONS:
            raise ValueError(f"protocol must be one of {', '.join(KNOWN_PROTOCOL_VERSIONS)}")
        self._app = app
        self._protocol = protocol
        self._capabilities = capabilities
        self._principal = principal
        self._answers = answers or {}
        self._settings = Settings(transport="memory", store_url=store_url)
        self._script = Script({})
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
    ) -> Reply:
        """`arguments` is a dict, or an instance of the tool's input type."""
        progress: list[tuple[float, str | None]] = []

        async def on_progress(progress_made: float, total: float | None, note: str | None) -> None:
            progress.append((progress_made, note))

        events = self._app.logbook.reader()
        sent = arguments_json(arguments)
        result = self._run(
            lambda: self._sdk.call_tool(
                tool, sent, None, cast(Any, on_progress), meta=cast(Any, meta)
            ),
            answers,
        )
        return Reply(
            result.is_error,
            result.structured_content,
            [_json(block) for block in result.content],
            result.meta or {},
            [event.as_json() for event in events.take()],
            self._logs,
            progress,
            self._script.asked,
            partial(self._typed_output, tool, result.structured_content),
        )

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

    def _run(
        self, request: Callable[[], Awaitable[_Value]], answers: Mapping[str, Any] | None = None
    ) -> _Value:
        if self._portal is None:
            raise RuntimeError("Use the client in a `with Client(app) as client:` block.")
        self._script, self._logs = Script({**self._answers, **(answers or {})}), []
        reply = self._portal.start_task_soon(request)
        try:
            return reply.result()
        except mcp.MCPError as error:
            raise ProtocolError(error.code, error.message, error.data) from None
        finally:
            # After Ctrl-C the call is cancelled, so that closing need not wait for it.
            reply.cancel()
            if self._script.failure:
                raise self._script.failure

    def _typed_output(self, tool: str, data: Any) -> Any:
        entry = self._app.descriptor.tools[tool]
        if entry.output is None:
            return None
        if is_wrapped(entry, self._protocol in MODERN_PROTOCOL_VERSIONS):
            data = data["result"]
        return typed_output(self._app.tools[tool]().output, data)

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[mcp.Client]:
        async def on_log(params: types.LoggingMessageNotificationParams) -> None:
            self._logs.append((params.level, params.data))

        def answering(capability: str, method: str) -> Any:
            async def answer(*arguments: Any) -> Any:
                return await getattr(self._script, method)(*arguments)

            return answer if capability in self._capabilities else None

        is_modern = self._protocol in MODERN_PROTOCOL_VERSIONS
        wire = Wire(Service(self._app, self._settings), self._principal)
        async with mcp.Client(
            transport(wire, self._protocol),
            mode=self._protocol if is_modern else "legacy",
            client_info=types.Implementation(name="dockyard", version=__version__),
            elicitation_callback=answering("elicitation", "elicit"),
            sampling_callback=answering("sampling", "sample"),
            list_roots_callback=answering("roots", "list_roots"),
            logging_callback=on_log,
            log_level="debug",
            extensions=[advertise(EXTENSIONS["apps"], _APPS)]
            if "apps" in self._capabilities
            else [],
            input_required_max_rounds=100,
            cache=None,
        ) as client:
            if not is_modern:
                level = types.SetLevelRequest(params=types.SetLevelRequestParams(level="debug"))
                await client.session.send_request(level, types.EmptyResult)
            yield client


def _json(model: BaseModel) -> Json:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)
