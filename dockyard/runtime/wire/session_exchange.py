"""An exchange in a handshake session, whose client may cancel it and may be asked questions."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from itertools import count
from typing import Any

from mcp import MCPError, RequestTimeoutError
from mcp.server.streamable_http import REQUEST_CANCELLED
from mcp.shared.dispatcher import CallOptions, OnRequest, coerce_request_id
from mcp.shared.transport_context import TransportContext
from mcp_types import REQUEST_TIMEOUT, JSONRPCError, JSONRPCResponse, jsonrpc_message_adapter
from pydantic import ValidationError

from dockyard.runtime.core.content import Json
from dockyard.runtime.wire.exchange import Exchange, SendFrame
from dockyard.runtime.wire.frames import error_frame, request_frame

_question_ids = count(2**30)
"""The SDK numbers what it asks in the same session from 1."""


class SessionExchange(Exchange):
    can_send_request = True
    transport = TransportContext(kind="dockyard", can_send_request=True)

    def __init__(self, message: Json, kernel: OnRequest, in_flight: set["SessionExchange"]) -> None:
        super().__init__(message, kernel)
        self._in_flight = in_flight
        self._questions: dict[str | int, asyncio.Future[Json]] = {}
        self._is_unwanted = False

    async def serve(self, send: SendFrame) -> bytes:
        self._in_flight.add(self)
        try:
            return await super().serve(send)
        finally:
            self._in_flight.discard(self)
            while self._questions:
                await self._withdraw(next(iter(self._questions)))

    def abandon(self) -> None:
        """The client has cancelled the request, or ended its session."""
        self._is_unwanted = True
        self.cancel()

    def given_up(self) -> bytes:
        if not self._is_unwanted:
            return super().given_up()
        error = {"code": REQUEST_CANCELLED, "message": "Request cancelled"}
        return error_frame(self.request_id, error)

    def overhear(self, message: Json) -> None:
        """Take what the client has posted, if it cancels this request or answers its question."""
        if self.is_cancelled_by(message):
            self.abandon()
        elif self._questions:
            with suppress(ValidationError):
                reply = jsonrpc_message_adapter.validate_python(message, by_name=False)
                if isinstance(reply, JSONRPCResponse | JSONRPCError):
                    self._settle(reply)

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> Json:
        question_id = next(_question_ids)
        answer = self._questions[question_id] = asyncio.Future[Json]()
        try:
            await self._send(request_frame(method, params, question_id))
            return await asyncio.wait_for(answer, (opts or {}).get("timeout"))
        except TimeoutError:
            raise RequestTimeoutError(REQUEST_TIMEOUT, f"Request {method!r} timed out") from None
        finally:
            await self._withdraw(question_id)

    def _settle(self, reply: JSONRPCResponse | JSONRPCError) -> None:
        answer = self._questions.pop(coerce_request_id(reply.id or 0), None)
        if answer is None or answer.done():
            return
        if isinstance(reply, JSONRPCError):
            answer.set_exception(MCPError.from_error_data(reply.error))
        else:
            answer.set_result(reply.result)

    async def _withdraw(self, question_id: str | int) -> None:
        if self._questions.pop(question_id, None):
            await self._send(request_frame("notifications/cancelled", {"requestId": question_id}))
