"""A client that checks each answer against the schema of the protocol version that it speaks."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from secrets import token_hex
from typing import TypeVar

import httpx2
from mcp_types import INVALID_PARAMS, MISSING_REQUIRED_CLIENT_CAPABILITY
from mcp_types.methods import SERVER_RESULTS, validate_server_result
from pydantic import ValidationError

from dockyard.dev.inspector.client import MODERN, Json, NoAnswer, Offer, RpcError, Session

_REFUSALS = (MISSING_REQUIRED_CLIENT_CAPABILITY, INVALID_PARAMS)
_ANSWER_SECONDS = 60
_POLL_SECONDS = 0.05
_Value = TypeVar("_Value")


class Fault(Exception):
    """The server's answer is wrong. The text follows the name of what was asked."""


class Crash(Fault):
    """A handler raised something that it did not mean the caller to see."""


class Probe:
    def __init__(self, http: httpx2.AsyncClient, url: str, offer: Offer) -> None:
        self.offer = offer
        self._was_asked = False
        self.session = Session(http, url, offer, self._dismiss_questions)

    async def ask(self, method: str, params: Json | None = None) -> Json:
        result = await _in_time(self.session.request(method, params))
        self.check(method, result)
        return result

    async def fetch(self, method: str, params: Json) -> Json | None:
        """None from a handler that refuses, or needs an answer or a capability."""
        self._was_asked = False
        try:
            return await self.ask(method, params)
        except RpcError as error:
            if not self._was_asked and error.code not in _REFUSALS:
                raise
            return None

    def check(self, method: str, result: Json) -> None:
        if (method, self.session.version) not in SERVER_RESULTS:
            return
        try:
            validate_server_result(method, self.session.version, result)
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise Fault(f"breaks the protocol's schema at `{where}`: {first['msg']}") from None

    async def listed(self, method: str, key: str) -> list[Json]:
        """Every page. A server without the feature lists nothing."""
        if method.partition("/")[0] not in self.session.greeting.get("capabilities", {}):
            return []
        page = await self.ask(method)
        items: list[Json] = page[key]
        while cursor := page.get("nextCursor"):
            items += (page := await self.ask(method, {"cursor": cursor}))[key]
        return items

    async def call(self, tool: Json, arguments: Json) -> Json | None:
        """The result, through a task if there is one. None if it waits for a user's answer."""
        trace = token_hex(16)
        meta = {"traceparent": f"00-{trace}-{token_hex(8)}-01"}
        params = {"name": tool["name"], "arguments": arguments, "_meta": meta}
        support = tool.get("execution", {}).get("taskSupport", "forbidden")
        if self.session.version != MODERN and self.offer.tasks and support != "forbidden":
            params["task"] = {}
        self._was_asked = False
        result = await _in_time(self._result_of(params, tool["inputSchema"]))
        if result is None or self._was_asked or result.get("resultType") == "input_required":
            return None
        self.check("tools/call", result)
        # The runtime gives the trace id in place of an exception's own words.
        if result.get("isError") and trace in text_of(result):
            raise Crash("crashed")
        return result

    async def _result_of(self, params: Json, input_schema: Json) -> Json | None:
        request = self.session.request
        result = await request("tools/call", params, input_schema)
        if "task" in params and "task" in result:
            return await request("tasks/result", {"taskId": result["task"]["taskId"]})
        if result.get("resultType") != "task":
            return result
        if not self.offer.tasks:
            raise Fault("gave a task to a client that did not declare Tasks")
        named = {"taskId": result["taskId"]}
        while (task := await request("tasks/get", named))["status"] == "working":
            await asyncio.sleep(_POLL_SECONDS)
        if task["status"] == "input_required":
            await request("tasks/cancel", named)
            return None
        if task["status"] != "completed":
            raise Crash(f"ended as a {task['status']} task")
        return {"resultType": "complete", **task["result"]}

    async def _dismiss_questions(self, direction: str, message: Json) -> None:
        if direction == "received" and "method" in message and "id" in message:
            self._was_asked = True
            with suppress(NoAnswer):
                await self.session.send({"id": message["id"], "result": {"action": "cancel"}})


def text_of(result: Json) -> str:
    return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")


async def _in_time(work: Awaitable[_Value]) -> _Value:
    try:
        return await asyncio.wait_for(work, _ANSWER_SECONDS)
    except TimeoutError:
        raise Fault(f"gave no answer in {_ANSWER_SECONDS} seconds") from None
