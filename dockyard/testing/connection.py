"""The SDK's client and a server, on an event loop in another thread, for synchronous callers."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any, TypeVar

import mcp
import mcp_types as types
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp.client.extension import advertise
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from dockyard import __version__
from dockyard.runtime.apps import APP_MIME_TYPE
from dockyard.runtime.core.content import Json
from dockyard.runtime.core.service import Service
from dockyard.runtime.wire.caller import EXTENSIONS
from dockyard.runtime.wire.server import Wire
from dockyard.testing.answers import Script
from dockyard.testing.pipes import Pipes, transport
from dockyard.testing.replies import ProtocolError

_Value = TypeVar("_Value")
_APPS = {"mimeTypes": [APP_MIME_TYPE]}
_CLIENT_INFO = {"name": "dockyard", "version": __version__}
_MOST_QUESTIONS = 100


class Connection:
    def __init__(
        self, protocol: str, capabilities: Collection[str], answers: Mapping[str, Any]
    ) -> None:
        self.is_modern = protocol in MODERN_PROTOCOL_VERSIONS
        self.script = Script({})
        self.logs: list[tuple[str, str]] = []
        self.sdk: mcp.Client
        self._protocol = protocol
        self._capabilities = capabilities
        self._answers = answers
        self._is_scripted = False
        self._portal: BlockingPortal | None = None
        self._pipes: Pipes

    @contextmanager
    def opened(self, new_service: Callable[[], Service]) -> Iterator[None]:
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(self._connect(new_service)) as self.sdk,
        ):
            self._portal = portal
            try:
                yield
            finally:
                self._portal = None

    @contextmanager
    def scripted(self, answers: Mapping[str, Any] | None) -> Iterator[None]:
        """Only within this block are questions answered. It starts `script` and `logs` anew."""
        self.script, self.logs = Script({**self._answers, **(answers or {})}), []
        self._is_scripted = True
        try:
            yield
        finally:
            self._is_scripted = False
            if self.script.failure:
                raise self.script.failure

    def wait_for(self, request: Callable[[], Awaitable[_Value]]) -> _Value:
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

    def request(self, method: str, params: Mapping[str, Any]) -> Json:
        sent = dict(params)
        if self.is_modern:
            sent["_meta"] = self._envelope() | sent.get("_meta", {})
        reply = self.wait_for(lambda: self._pipes.request(method, sent))
        if "error" in reply:
            raise ProtocolError(**reply["error"])
        result: Json = reply["result"]
        return result

    def answer_all(self, questions: Mapping[str, Json]) -> Json:
        if len(self.script.asked) > _MOST_QUESTIONS:
            raise AssertionError(f"The server has asked more than {_MOST_QUESTIONS} questions.")
        return self.wait_for(partial(self.script.answer_all, questions))

    def _envelope(self) -> Json:
        """What each request declares on 2026-07-28."""
        declared: Json = {name: {} for name in self._capabilities if name not in EXTENSIONS}
        declared["extensions"] = {
            EXTENSIONS[name]: _APPS if name == "apps" else {}
            for name in EXTENSIONS.keys() & self._capabilities
        }
        return {
            types.PROTOCOL_VERSION_META_KEY: self._protocol,
            types.CLIENT_INFO_META_KEY: _CLIENT_INFO,
            types.CLIENT_CAPABILITIES_META_KEY: declared,
        }

    @asynccontextmanager
    async def _connect(self, new_service: Callable[[], Service]) -> AsyncIterator[mcp.Client]:
        async def on_log(params: types.LoggingMessageNotificationParams) -> None:
            self.logs.append((params.level, params.data))

        def answering(capability: str, method: str) -> Any:
            async def answer(*arguments: Any) -> Any:
                if not self._is_scripted:
                    return types.ErrorData(code=types.INVALID_REQUEST, message="Not now.")
                return await getattr(self.script, method)(*arguments)

            return answer if capability in self._capabilities else None

        self._pipes = Pipes(self._protocol)
        has_apps = "apps" in self._capabilities
        async with mcp.Client(
            transport(Wire(new_service()), self._pipes),
            mode=self._protocol if self.is_modern else "legacy",
            client_info=types.Implementation.model_validate(_CLIENT_INFO),
            elicitation_callback=answering("elicitation", "elicit"),
            sampling_callback=answering("sampling", "sample"),
            list_roots_callback=answering("roots", "list_roots"),
            logging_callback=on_log,
            log_level="debug",
            extensions=[advertise(EXTENSIONS["apps"], _APPS)] if has_apps else [],
            input_required_max_rounds=_MOST_QUESTIONS,
            cache=None,
        ) as client:
            if not self.is_modern:
                level = types.SetLevelRequest(params=types.SetLevelRequestParams(level="debug"))
                await client.session.send_request(level, types.EmptyResult)
            yield client
