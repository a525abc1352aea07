"""The gate's client: it waits only so long, and answers no question."""

import asyncio
from collections.abc import Awaitable
from secrets import token_hex
from typing import TypeVar

import httpx2
from mcp_types import INVALID_PARAMS, MISSING_REQUIRED_CLIENT_CAPABILITY

from dockyard.client.caller import Caller, TaskFailed, WrongAnswer
from dockyard.client.http import HttpTransport
from dockyard.client.session import Json, Offer, RpcError

_REFUSALS = (MISSING_REQUIRED_CLIENT_CAPABILITY, INVALID_PARAMS)
_ANSWER_SECONDS = 60
_Value = TypeVar("_Value")


class Crash(WrongAnswer):
    """A handler raised something that it did not mean the caller to see."""


class _NeedsUser(Exception):
    """The request cannot go on without a user's answer."""


class Probe(Caller):
    """A `Caller` that waits only so long, and gives up on a request that needs a user."""

    def __init__(self, http: httpx2.AsyncClient, url: str, offer: Offer) -> None:
        super().__init__(HttpTransport(http, url), offer, self._dismiss)
        self._was_asked = False

    async def ask(
        self, method: str, params: Json | None = None, input_schema: Json | None = None
    ) -> Json:
        try:
            return await _in_time(super().ask(method, params, input_schema))
        except _NeedsUser:
            return {"resultType": "input_required"}

    async def fetch(self, method: str, params: Json) -> Json | None:
        """The result; None if the handler refuses, or needs an answer or a capability."""
        self._was_asked = False
        try:
            result = await self.ask(method, params)
        except RpcError as error:
            if not self._was_asked and error.code not in _REFUSALS:
                raise
            return None
        return None if self._was_asked else result

    async def call(self, tool: Json, arguments: Json) -> Json | None:
        """The result, through a task if there is one; None if it needs a user's answer."""
        trace = token_hex(16)
        meta = {"traceparent": f"00-{trace}-{token_hex(8)}-01"}
        params = {"name": tool["name"], "arguments": arguments, "_meta": meta}
        support = tool.get("execution", {}).get("taskSupport", "forbidden")
        as_task = self.offer.tasks and support != "forbidden"
        self._was_asked = False
        result = await self.start_call(params, as_task=as_task, input_schema=tool["inputSchema"])
        if task_id := self.task_id_in(result):
            try:
                result = await _in_time(self.follow(task_id))
            except _NeedsUser:
                await self.session.request("tasks/cancel", {"taskId": task_id})
            except TaskFailed as failed:
                raise Crash(f"ended as a {failed.status} task") from None
        if self._was_asked:
            return None
        # The runtime gives the trace id in place of an exception's own words.
        if result.get("isError") and trace in text_of(result):
            raise Crash("crashed")
        return result

    async def _dismiss(self, key: str, request: Json) -> Json:
        self._was_asked = True
        if self.is_modern:
            raise _NeedsUser
        return {"action": "cancel"}


def text_of(result: Json) -> str:
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


async def _in_time(work: Awaitable[_Value]) -> _Value:
    try:
        return await asyncio.wait_for(work, _ANSWER_SECONDS)
    except TimeoutError:
        raise WrongAnswer(f"gave no answer in {_ANSWER_SECONDS} seconds") from None
