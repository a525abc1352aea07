"""Carry a plain request straight to the SDK's request kernel.

Whatever is in the least unusual is left to the SDK's own transports, so nothing here refuses a
request or decides what one means.
"""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import anyio
from mcp.server.runner import modern_error_data
from mcp.shared.dispatcher import CallOptions, OnRequest, coerce_request_id
from mcp.shared.exceptions import NoBackChannelError
from mcp.shared.jsonrpc_dispatcher import cancelled_request_id_from_params
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types import INTERNAL_ERROR

from dockyard.runtime.core.calls import GIVEN_UP
from dockyard.runtime.core.content import Json
from dockyard.runtime.wire.frames import error_frame, request_frame, result_frame

SendFrame = Callable[[bytes], Awaitable[None]]

_MEMBERS = frozenset({"jsonrpc", "id", "method", "params"})
_LEFT_TO_THE_SDK = ("initialize", "subscriptions/listen")


def is_plain_request(message: Json) -> bool:
    return (
        message.get("jsonrpc") == "2.0"
        and type(message.get("id")) in (int, str)
        and type(method := message.get("method")) is str
        and method not in _LEFT_TO_THE_SDK
        and type(message.get("params", {})) is dict
        and _MEMBERS.issuperset(message)
    )


class Exchange:
    """One request, and the SDK's `DispatchContext` for it."""

    can_send_request = False
    transport = TransportContext(kind="dockyard", can_send_request=False)

    def __init__(self, message: Json, kernel: OnRequest) -> None:
        self.request_id: str | int = message["id"]
        self.message_metadata: ServerMessageMetadata | None = None
        self.is_cancelled = False
        self.task: asyncio.Task[Any] | None = None
        self._message = message
        self._kernel = kernel
        self._send: SendFrame

    async def serve(self, send: SendFrame) -> bytes:
        """The result's frame. Raises what the SDK's kernel raises."""
        self._send, message = send, self._message
        result = await self._kernel(self, message["method"], message.get("params"))
        return result_frame(self.request_id, result)

    def is_cancelled_by(self, message: Json) -> bool:
        match message:
            case {"method": "notifications/cancelled", "params": dict(params)} if (
                named := cancelled_request_id_from_params(params)
            ) is not None:
                return coerce_request_id(named) == coerce_request_id(self.request_id)
        return False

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
            await self._send(request_frame(method, params))

    async def progress(
        self, progress: float, total: float | None = None, message: str | None = None
    ) -> None:
        raise NotImplementedError("`WireCaller` sends progress as a notification")

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> dict[str, Any]:
        raise NoBackChannelError(method)
