"""A short-lived MCP session over Streamable HTTP, in which every message can be watched.

The SDK's client hides the messages and knows no Tasks, and an inspector is there to show both.
"""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal, Self
from urllib.parse import quote

import httpx2
import mcp_types as types
from mcp.shared import inbound
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from dockyard import __version__

Json = dict[str, Any]
Watcher = Callable[[Literal["sent", "received"], Json], Awaitable[None]]

MODERN, LEGACY = LATEST_MODERN_VERSION, LATEST_HANDSHAKE_VERSION
APP_MIME_TYPE = "text/html;profile=mcp-app"

_CLIENT = {"name": "dockyard-inspector", "version": __version__}
_HANDSHAKE_SECONDS = 20
_FAREWELL_SECONDS = 2
_NAMED_BY = {
    **inbound.NAME_BEARING_METHODS,
    **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId"),
}
_request_ids = count(1)


class NoAnswer(Exception):
    """The server could not be reached, or what it sent was not a JSON-RPC answer."""


class Protected(NoAnswer):
    """The server wants credentials."""


class RpcError(Exception):
    def __init__(self, error: Json) -> None:
        super().__init__(f"{error.get('message')} (error {error.get('code')})")
        self.code = error.get("code")


@dataclass(frozen=True)
class Offer:
    """What the client declares."""

    apps: bool = True
    tasks: bool = True
    logging: bool = True
    legacy: bool = False
    """Go straight to the older handshake."""

    def capabilities(self, version: str) -> Json:
        extensions: Json = {}
        declared: Json = {"elicitation": {"form": {}}}
        if self.apps:
            extensions["io.modelcontextprotocol/ui"] = {"mimeTypes": [APP_MIME_TYPE]}
        if self.tasks and version == MODERN:
            extensions["io.modelcontextprotocol/tasks"] = {}
        elif self.tasks:
            declared["tasks"] = {}
        return declared | ({"extensions": extensions} if extensions else {})


def http_client(*, keeps_connections: bool = False) -> httpx2.AsyncClient:
    """It takes no proxy and no credentials from the environment, and follows no redirect."""
    # A connection that is kept would outlive a restart of the server.
    kept = None if keeps_connections else 0
    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=kept, keepalive_expiry=1)
    return httpx2.AsyncClient(trust_env=False, timeout=None, limits=limits)


class Session:
    def __init__(
        self, http: httpx2.AsyncClient, url: str, offer: Offer, watcher: Watcher | None = None
    ) -> None:
        self.version = MODERN
        self.greeting: Json = {}
        """The result of `server/discover` or of `initialize`."""
        self._http, self._url, self._offer, self._watcher = http, url, offer, watcher
        self._headers = {"accept": "application/json, text/event-stream"}
        self._unanswered: set[int] = set()

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def open(self) -> None:
        if self._offer.legacy or not await self._discover():
            await self._initialize()

    async def close(self) -> None:
        """On the newer protocol, hanging up on a request is what cancels it."""
        if self.version == MODERN:
            return
        with suppress(NoAnswer, RpcError, httpx2.HTTPError):
            for request_id in [*self._unanswered]:
                params = {"requestId": request_id}
                await self.send({"method": "notifications/cancelled", "params": params})
            if "mcp-session-id" in self._headers:
                await self._http.delete(self._url, headers=self._headers, timeout=_FAREWELL_SECONDS)

    async def request(
        self, method: str, params: Json | None = None, input_schema: Json | None = None
    ) -> Json:
        """`input_schema` is the called tool's, which may want arguments repeated as headers."""
        params, headers = dict(params or {}), {}
        if self.version == MODERN:
            # Anything but an object goes as it is, for the server to refuse.
            if isinstance(meta := params.get("_meta", {}), dict):
                params["_meta"] = meta | self._envelope()
            try:
                headers = _routing_headers(method, params, input_schema)
            except UnicodeEncodeError:
                raise NoAnswer("No header can carry half of a surrogate pair.") from None
        request_id = next(_request_ids)
        self._unanswered.add(request_id)
        reply = await self._post({"id": request_id, "method": method, "params": params}, headers)
        self._unanswered.discard(request_id)
        if isinstance(result := (reply or {}).get("result"), dict):
            return result
        raise NoAnswer(f"The server ended its answer to {method} without a result.")

    async def send(self, message: Json) -> None:
        """A notification, or the reply to a request of the server's."""
        await self._post(message, {})

    async def listen(self) -> None:
        """Before 2026-07-28, a server may send its own requests on a separate stream."""
        with suppress(httpx2.HTTPError, ValueError):
            async with self._http.stream("GET", self._url, headers=self._headers) as response:
                if response.is_success:
                    async for message in _messages(response):
                        await self._show("received", message)

    async def _discover(self) -> bool:
        try:
            self.greeting = await self.request("server/discover")
        except Protected:
            raise
        except (RpcError, NoAnswer):
            return False
        return self._greeting_has("supportedVersions", MODERN)

    async def _initialize(self) -> None:
        self.version = LEGACY
        self._unanswered.clear()
        capabilities = self._offer.capabilities(LEGACY)
        params = {"protocolVersion": LEGACY, "capabilities": capabilities, "clientInfo": _CLIENT}
        self.greeting = await self.request("initialize", params)
        self.version = str(self.greeting.get("protocolVersion", LEGACY))
        self._headers["mcp-protocol-version"] = quote(self.version, errors="replace")
        await self.send({"method": "notifications/initialized"})
        if self._offer.logging and self._greeting_has("capabilities", "logging"):
            with suppress(RpcError):
                await self.request("logging/setLevel", {"level": "debug"})

    def _greeting_has(self, key: str, member: str) -> bool:
        return isinstance(held := self.greeting.get(key), list | dict) and member in held

    def _envelope(self) -> Json:
        return {
            types.PROTOCOL_VERSION_META_KEY: MODERN,
            types.CLIENT_INFO_META_KEY: _CLIENT,
            types.CLIENT_CAPABILITIES_META_KEY: self._offer.capabilities(MODERN),
        } | ({types.LOG_LEVEL_META_KEY: "debug"} if self._offer.logging else {})

    async def _post(self, message: Json, headers: dict[str, str]) -> Json | None:
        message = {"jsonrpc": "2.0", **message}
        await self._show("sent", message)
        is_brief = "id" not in message or message.get("method") in ("server/discover", "initialize")
        try:
            async with self._http.stream(
                "POST",
                self._url,
                content=json.dumps(message),
                headers=self._headers | headers | {"content-type": "application/json"},
                timeout=_HANDSHAKE_SECONDS if is_brief else None,
            ) as response:
                if message.get("method") == "initialize" and "mcp-session-id" in response.headers:
                    self._headers["mcp-session-id"] = response.headers["mcp-session-id"]
                return await self._reply_in(response)
        except httpx2.HTTPError as error:
            reason = str(error) or type(error).__name__
            raise NoAnswer(f"No answer from {self._url}: {reason}") from None
        except (ValueError, RecursionError):
            raise NoAnswer(f"{self._url} sent something that is not JSON.") from None

    async def _reply_in(self, response: httpx2.Response) -> Json | None:
        status = f"{self._url} answered HTTP {response.status_code}"
        if challenge := response.headers.get("www-authenticate"):
            raise Protected(f"{status}: {challenge}. The inspector holds no credentials.")
        async for message in _messages(response):
            await self._show("received", message)
            if isinstance(error := message.get("error"), dict):
                raise RpcError(error)
            if "result" in message:
                return message
        if not response.is_success:
            raise NoAnswer(f"{status}. Is that its MCP endpoint?")
        return None

    async def _show(self, direction: Literal["sent", "received"], message: Json) -> None:
        if self._watcher:
            await self._watcher(direction, message)


def _routing_headers(method: str, params: Json, input_schema: Json | None) -> dict[str, str]:
    headers = {"mcp-protocol-version": MODERN, "mcp-method": inbound.encode_header_value(method)}
    if isinstance(name := params.get(_NAMED_BY.get(method, "")), str):
        headers["mcp-name"] = inbound.encode_header_value(name)
    if input_schema and not inbound.find_invalid_x_mcp_header(input_schema):
        mirrored = inbound.x_mcp_header_map(input_schema)
        headers |= inbound.mcp_param_headers(mirrored, params.get("arguments", {}))
    return headers


async def _messages(response: httpx2.Response) -> AsyncIterator[Json]:
    content_type = response.headers.get("content-type", "")
    if content_type.startswith("text/event-stream"):
        async for event in httpx2.EventSource(response, max_event_size=None):
            if event.data and isinstance(message := _parse(event.data), dict):
                yield message
    elif content_type.startswith("application/json"):
        message = _parse(await response.aread() or "null")
        if isinstance(message, dict):
            yield message


def _parse(text: str | bytes) -> Any:
    return json.loads(text, parse_constant=_refuse)


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")
