"""Put a service behind the SDK's low-level server, which negotiates and validates."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, cast

import mcp
import mcp_types as types
from mcp.server import NotificationOptions, Server
from mcp.server.context import CallNext, HandlerResult
from mcp.server.models import InitializationOptions
from mcp_types.methods import validate_client_request
from pydantic import BaseModel

from dockyard.runtime.core.content import Json
from dockyard.runtime.core.service import Service
from dockyard.runtime.store import STORE_IS_DOWN, StoreError
from dockyard.runtime.wire.caller import EXTENSIONS, Request, is_modern
from dockyard.runtime.wire.methods import Method, Methods
from dockyard.runtime.wire.sealing import Sealing
from dockyard.runtime.wire.sessions import Sessions

if TYPE_CHECKING:
    from dockyard.runtime.wire.tasks import TaskMethods

logger = logging.getLogger("dockyard")

READY_METHODS = frozenset(
    {"prompts/get", "resources/read", "tasks/get", "tools/call", "tools/list"}
)
"""Methods whose results are checked and complete, so the SDK need not serialise them again."""

NAMED_BY_TASK_ID = ("tasks/get", "tasks/update", "tasks/cancel")


class _TaskParams(types.RequestParams):
    task_id: str


class _AnyResult(BaseModel, extra="allow"):
    pass


class _Server(Server[Any]):
    tasks_capability: types.ServerTasksCapability | None = None

    def create_initialization_options(self, *_: Any, **__: Any) -> InitializationOptions:
        """The SDK's HTTP transport has no other way to declare `listChanged`, or `tasks`."""
        options = super().create_initialization_options(NotificationOptions(True, True, True))
        options.capabilities.tasks = self.tasks_capability
        return options


class Wire:
    def __init__(self, service: Service) -> None:
        self.service = service
        self.loop = asyncio.get_running_loop()
        self.sessions = Sessions()
        self.sealing = Sealing(service)
        self.tasks: TaskMethods | None = None
        if service.engine:
            from dockyard.runtime.wire import tasks

            self.tasks = tasks.TaskMethods(self, service.engine)
        self._methods = Methods(self)
        self._served = self._methods.served()
        self.server = self._build_server()
        self._stamp = {types.SERVER_INFO_META_KEY: self.server.server_info_stamp}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.sessions.delivering(self.service.changes), self.service.running():
            yield

    def is_ready(self, method: str, params: Mapping[str, Any]) -> bool:
        return method in READY_METHODS and method in self._served and "requestState" not in params

    async def answer(self, request: Request) -> Json:
        """For a request that `is_ready`, once its params are checked."""
        result = await _handle(self._served[request.method], request)
        if not is_modern(request):
            return result
        result["_meta"] = self._stamp | result["_meta"] if "_meta" in result else self._stamp
        if "requestState" in result:
            return await self.sealing.seal_result(request, result)
        return result

    def input_schema(self, tool: str) -> Json | None:
        entry = self.service.descriptor.tools.get(tool)
        return entry.input if entry else None

    def _build_server(self) -> Server[Any]:
        descriptor = self.service.descriptor
        server = _Server(
            descriptor.name,
            version=descriptor.version,
            title=descriptor.title,
            description=descriptor.description,
            instructions=descriptor.instructions,
            website_url=descriptor.website_url,
            icons=[types.Icon(**icon) for icon in descriptor.icons] or None,
            get_tool_input_schema=self.input_schema,
            on_subscriptions_listen=self.tasks.listen if self.tasks else self.sessions.listen,
        )
        if descriptor.apps:
            server.extensions[EXTENSIONS["apps"]] = {}
        if self.tasks:
            server.extensions[EXTENSIONS["tasks"]] = {}
            server.tasks_capability = self.tasks.older_capability()
        for name, method in self._served.items():
            if name in NAMED_BY_TASK_ID:
                # Only for a method that is declared does the SDK check the `Mcp-Name` header.
                declared = mcp.Method(name, _TaskParams, _AnyResult, name_param="taskId")
                server.add_method(declared, cast(Any, partial(_handle, method)))
                continue
            server.add_request_handler(name, types.RequestParams, partial(_handle, method))
        server.add_notification_handler(
            "notifications/initialized", types.NotificationParams, self._note_session
        )
        # This also drops the SDK's OpenTelemetry middleware.
        server.middleware = [self._answer_ready, self.sealing]
        return server

    async def _note_session(self, request: Request, params: object) -> None:
        self._methods.session_of(request)

    async def _answer_ready(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        """Without this the same handlers give the same answers, at several times the cost."""
        params = ctx.params or {}
        is_initialized = is_modern(ctx) or ctx.session.client_params is not None
        is_well_formed = ctx.request_id is not None and (ctx.meta is None) != ("_meta" in params)
        if not (is_initialized and is_well_formed and self.is_ready(ctx.method, params)):
            return await call_next(ctx)
        check_params(ctx.method, ctx.protocol_version, ctx.params)
        return await self.answer(ctx)


def check_params(method: str, version: str, params: Mapping[str, Any] | None) -> None:
    if method in NAMED_BY_TASK_ID:
        _TaskParams.model_validate(params or {}, by_name=False)
    else:
        validate_client_request(method, version, params)


async def _handle(method: Method, request: Request, typed_params: object = None) -> Json:
    try:
        result = await method(request, request.params or {})
    except StoreError as error:
        logger.error("%s could not use the store: %s", request.method, error)
        raise mcp.MCPError(types.INTERNAL_ERROR, STORE_IS_DOWN) from None
    return {"resultType": "complete"} | result if is_modern(request) else result
