"""The caller of one SDK request: what it declared, and the ways to reach it during the call."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import mcp_types as types
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp.shared.message import ServerMessageMetadata
from mcp_types.version import MODERN_PROTOCOL_VERSIONS, is_version_at_least
from pydantic import BaseModel, ValidationError

from dockyard.runtime.apps import APP_MIME_TYPE
from dockyard.runtime.core.caller import LOG_LEVELS, AnswerLater, LogLevel, Principal
from dockyard.runtime.core.content import Json
from dockyard.runtime.core.errors import ToolError, Unsupported
from dockyard.runtime.core.questions import WAIT_SECONDS
from dockyard.runtime.wire.codes import USER_REJECTED

if TYPE_CHECKING:
    from dockyard.runtime.wire.server import Wire

logger = logging.getLogger("dockyard")

Request = ServerRequestContext[Any, Any]

EXTENSIONS = {"apps": "io.modelcontextprotocol/ui", "tasks": "io.modelcontextprotocol/tasks"}
QUESTION_KEY = "dockyard/key"
"""Before 2026-07-28 a question has no key of its own, so it is named in `_meta`."""

PRINCIPAL = "dockyard.principal"
HEADERS = "dockyard.headers"
"""Keys of the ASGI scope, under which the HTTP guards leave what they have checked."""

SESSION_HEADER = "mcp-session-id"

OWN_TASK = object()
"""The lifespan value of a request that runs outside the SDK's task groups."""

_MOST_UNSENT = 10_000
_EXCHANGES: Mapping[str, tuple[Any, type[BaseModel]]] = {
    "elicitation/create": (types.ElicitRequest, types.ElicitResult),
    "sampling/createMessage": (types.CreateMessageRequest, types.CreateMessageResultWithTools),
    "roots/list": (types.ListRootsRequest, types.ListRootsResult),
}


def is_modern(request: Request) -> bool:
    """Whether its version is 2026-07-28 or later, and so has no handshake."""
    return request.protocol_version in MODERN_PROTOCOL_VERSIONS


def missing_capability(capability: str, message: str) -> MCPError:
    needed: Json = {capability: {}}
    if capability in EXTENSIONS:
        needed = {"extensions": {EXTENSIONS[capability]: {}}}
    data = {"requiredCapabilities": needed}
    return MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, message, data)


class WireCaller:
    def __init__(self, wire: "Wire", request: Request) -> None:
        scope = request.request.scope if request.request else {}
        headers = scope.get(HEADERS, {})
        client = request.session.client_params
        self.principal: Principal | None = scope.get(PRINCIPAL) or wire.service.settings.stand_in
        self.meta: Mapping[str, Any] = (request.params or {}).get("_meta") or {}
        self.name = client.client_info.name[:200] if client else None
        self.protocol_version = request.protocol_version
        self.is_modern = is_modern(request)
        self.request_id = request.request_id
        self.session_id: str | None = None if self.is_modern else headers.get(SESSION_HEADER)
        trace = self.meta if "traceparent" in self.meta else headers
        self.traceparent: object = trace.get("traceparent")
        self.tracestate: object = trace.get("tracestate")
        self.owns_task = request.lifespan_context is OWN_TASK
        self._wire = wire
        self._request = request
        self._loop_thread = threading.get_ident()
        self._unsent: deque[Any] = deque(maxlen=_MOST_UNSENT)
        self._sending: asyncio.Task[None] | None = None
        self._last_fraction = -1.0
        self._is_closed = False

    def supports(self, capability: str) -> bool:
        declared = self._request.session.client_capabilities
        if declared is None:
            return False
        if capability == "elicitation":
            # Declared without a mode, it means forms.
            modes = declared.elicitation
            has_forms = modes is not None and (modes.form is not None or modes.url is None)
            return has_forms and is_version_at_least(self.protocol_version, "2025-06-18")
        if capability == "apps":
            types_shown = (declared.extensions or {}).get(EXTENSIONS["apps"], {}).get("mimeTypes")
            return isinstance(types_shown, list) and APP_MIME_TYPE in types_shown
        if EXTENSIONS.get(capability) in (declared.extensions or ()):
            return True
        is_an_extension_now = self.is_modern and capability in EXTENSIONS
        return not is_an_extension_now and getattr(declared, capability, None) is not None

    def log(self, level: LogLevel, message: str, logger: str) -> None:
        if self.is_modern:
            least = self.meta.get(types.LOG_LEVEL_META_KEY)
        else:
            least = self._wire.sessions.log_level(self.session_id)
        if least in LOG_LEVELS and LOG_LEVELS.index(level) >= LOG_LEVELS.index(least):
            params = types.LoggingMessageNotificationParams(
                level=level, data=message, logger=logger
            )
            self._notify(types.LoggingMessageNotification(params=params))

    def progress(self, fraction: float, message: str | None) -> None:
        token = progress_token_from_params(self._request.params)
        # MCP requires progress to grow, also when a handler runs again from the top.
        if token is not None and fraction > self._last_fraction:
            self._last_fraction = fraction
            params = types.ProgressNotificationParams(
                progress_token=token, progress=fraction, total=1, message=message
            )
            self._notify(types.ProgressNotification(params=params))

    async def answer(self, questions: Mapping[str, Json]) -> Mapping[str, Json]:
        if self.is_modern:
            raise AnswerLater
        await self.flush()
        asking = asyncio.create_task(self._ask_each(questions))
        stopping = asyncio.create_task(self._wire.service.stopping.wait())
        try:
            await asyncio.wait((asking, stopping), return_when=asyncio.FIRST_COMPLETED)
            if not asking.done():
                raise ToolError("The server stopped before the question was answered.")
            return asking.result()
        finally:
            asking.cancel()
            stopping.cancel()

    async def ask_for_task(self, key: str, question: Json, meta: Json, in_request: bool) -> Json:
        """A lost connection or a client's fault is no answer: it raises, and the task waits on."""
        capability = question["method"].partition("/")[0]
        if not self.supports(capability):
            raise Unsupported(capability)
        try:
            return await self._send_question(question, meta | {QUESTION_KEY: key}, None, in_request)
        except MCPError as error:
            if error.code == USER_REJECTED:
                return {"action": "cancel"}
            raise ToolError(f"The question `{key}` is still open: {error.message}") from None

    async def send(self, notification: Any) -> None:
        await self._request.session.send_notification(notification, self.request_id)

    async def flush(self) -> None:
        """Notifications go out before whatever follows them."""
        if self._sending:
            await self._sending

    def close(self) -> None:
        self._is_closed = True
        if self._sending:
            self._sending.cancel()

    async def _ask_each(self, questions: Mapping[str, Json]) -> dict[str, Json]:
        return {key: await self._ask(key, question) for key, question in questions.items()}

    async def _ask(self, key: str, question: Json) -> Json:
        try:
            return await self._send_question(question, {QUESTION_KEY: key}, WAIT_SECONDS)
        except MCPError as error:
            logger.warning("The client answered `%s` with the error %d", key, error.code)
            return {"action": "cancel"}

    async def _send_question(
        self, question: Json, meta: Json, seconds: float | None, in_request: bool = True
    ) -> Json:
        request_type, result_type = _EXCHANGES[question["method"]]
        params = question["params"] | {"_meta": meta}
        request = request_type.model_validate(question | {"params": params})
        related = ServerMessageMetadata(related_request_id=self.request_id if in_request else None)
        session = None if in_request else self._wire.sessions.find(self.session_id)
        peer = session.peer if session else self._request.session
        try:
            result = await peer.send_request(request, result_type, seconds, related)
        except ValidationError:
            return {}
        return result.model_dump(mode="json", by_alias=True, exclude_none=True)

    def _notify(self, notification: Any) -> None:
        if self._is_closed:
            return
        self._unsent.append(notification)
        if threading.get_ident() == self._loop_thread:
            self._start_sending()
        else:
            with suppress(RuntimeError):  # The loop has closed.
                self._wire.loop.call_soon_threadsafe(self._start_sending)

    def _start_sending(self) -> None:
        if self._unsent and not self._sending and not self._is_closed:
            self._sending = asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        while self._unsent:
            await self.send(self._unsent.popleft())
        self._sending = None
