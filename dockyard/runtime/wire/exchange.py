"""Carry the commonest 2026-07-28 requests straight to the SDK's request kernel.

Whatever is in the least unusual is left to the SDK's own transports, so nothing here refuses a
request or decides what one means.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self

import anyio
from mcp.server.runner import modern_error_data
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.inbound import InboundModernRoute, classify_inbound_request
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types import INTERNAL_ERROR
from pydantic_core import to_json

from dockyard.runtime.calls import GIVEN_UP
from dockyard.runtime.content import Json
from dockyard.runtime.wire.frames import error_frame, result_frame
from dockyard.runtime.wire.server import READY_METHODS, Wire

SendFrame = Callable[[bytes], Awaitable[None]]


class Exchange:
    """One request, and the SDK's `DispatchContext` for it."""

    can_send_request = False
    transport = TransportContext(kind="dockyard", can_send_request=False)

    def __init__(self, message: Json, route: InboundModernRoute) -> None:
        self.request_id: str | int = message["id"]
        self.method: str = message["method"]
        self.params: Json = message["params"]
        self.message_metadata: ServerMessageMetadata | None = None
        self.is_cancelled = False
        self.task: asyncio.Task[Any] | None = None
        self._route = route
        self._send: SendFrame

    @classmethod
    def accept(cls, message: Json, headers: Mapping[str, str] | None = None) -> Self | None:
        method = message.get("method")
        is_request = message.get("jsonrpc") == "2.0" and type(message.get("id")) in (int, str)
        if not (is_request and isinstance(method, str) and method in READY_METHODS):
            return None
        name_param = "taskId" if method == "tasks/get" else None
        route = classify_inbound_request(message, headers=headers, name_param=name_param)
        return cls(message, route) if isinstance(route, InboundModernRoute) else None

    async def serve(self, wire: Wire, send_notification: SendFrame) -> bytes:
        """The result's frame. Raises what the SDK's kernel raises."""
        self._send = send_notification
        result = await wire.kernel_for(self._route).on_request(self, self.method, self.params)
        return result_frame(self.request_id, result)

    def cancel(self) -> None:
        if self.task and not self.is_cancelled:
            self.is_cancelled = True
            self.task.cancel()

    def given_up(self) -> bytes:
        return error_frame(self.request_id, {"code": INTERNAL_ERROR, "message": GIVEN_UP})

    def failure(self, error: Exception) -> tuple[int, bytes]:
        """The JSON-RPC code and the frame for what `serve` raised."""
        data = modern_error_data(error)
        return data.code, error_frame(self.request_id, data.model_dump(exclude_none=True))

    @property
    def cancel_requested(self) -> anyio.Event:
        """Never set: a request is cancelled by cancelling its task."""
        return anyio.Event()

    async def notify(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> None:
        if not self.is_cancelled:
            await self._send(to_json({"jsonrpc": "2.0", "method": method, "params": params}))

    async def progress(
        self, progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        raise NotImplementedError("`WireCaller` sends progress as a notification")

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)
