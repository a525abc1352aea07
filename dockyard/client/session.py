"""One MCP session, in either protocol era, in which every message can be watched."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal, Protocol, Self

import mcp_types as types
from mcp_types.version import LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from dockyard import __version__

Json = dict[str, Any]
Receiver = Callable[[Json], Awaitable[None]]
Watcher = Callable[[Literal["sent", "received"], Json], Awaitable[None]]

MODERN, LEGACY = LATEST_MODERN_VERSION, LATEST_HANDSHAKE_VERSION
APP_MIME_TYPE = "text/html;profile=mcp-app"

_ELICITATION_MODES = {"elicitation": "form", "elicitation.url": "url"}
_CLIENT = {"name": "dockyard", "version": __version__}
_request_ids = count(1)


class NoAnswer(Exception):
    """The server could not be reached, or what it sent was not a JSON-RPC answer."""


class Protected(NoAnswer):
    """The server wants credentials."""


class RpcError(Exception):
    """A JSON-RPC error."""

    def __init__(self, error: Json) -> None:
        super().__init__(f"{error.get('message')} (error {error.get('code')})")
        self.error = error
        self.code = error.get("code")


class Transport(Protocol):
    """Carries a session's messages. Its methods raise `NoAnswer`."""

    def attach(self, receive: Receiver) -> None:
        """From now on, pass every message from the server to `receive`."""

    async def send(self, message: Json, version: str, input_schema: Json | None) -> Json | None:
        """Send a message, and return the server's reply to it, if there is one."""

    async def listen(self) -> None:
        """Receive what the server sends outside any request, where that needs its own stream."""

    async def close(self) -> None: ...


@dataclass(frozen=True)
class Offer:
    """What the client declares."""

    apps: bool = True
    tasks: bool = True
    logging: bool = True
    legacy: bool = False
    """Go straight to the older handshake."""
    legacy_version: str = LEGACY
    questions: tuple[str, ...] = ("elicitation",)
    """Which of `elicitation`, `elicitation.url`, `sampling` and `roots` it answers."""

    def capabilities(self, version: str) -> Json:
        extensions: Json = {}
        declared: Json = {kind: {} for kind in self.questions if kind not in _ELICITATION_MODES}
        for kind in _ELICITATION_MODES.keys() & self.questions:
            declared.setdefault("elicitation", {})[_ELICITATION_MODES[kind]] = {}
        if self.apps:
            extensions["io.modelcontextprotocol/ui"] = {"mimeTypes": [APP_MIME_TYPE]}
        if self.tasks and version == MODERN:
            extensions["io.modelcontextprotocol/tasks"] = {}
        elif self.tasks:
            declared["tasks"] = {}
        return declared | ({"extensions": extensions} if extensions else {})


class Session:
    """Sends what it is told to, and nothing else. `Caller` adds answers, paging and tasks."""

    def __init__(self, transport: Transport, offer: Offer, watcher: Watcher | None = None) -> None:
        self.version = MODERN
        self.greeting: Json = {}
        """The result of `server/discover` or of `initialize`."""
        self._transport, self._offer, self._watcher = transport, offer, watcher
        self._unanswered: set[int] = set()
        transport.attach(self._receive)

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def open(self) -> None:
        if self._offer.legacy or not await self._discover():
            await self._initialize()

    async def close(self) -> None:
        """End the session and its open requests. Tasks go on."""
        with suppress(NoAnswer, RpcError):
            # On the newer protocol, hanging up on a request is what cancels it.
            for request_id in [] if self.version == MODERN else [*self._unanswered]:
                await self.send(cancellation(request_id))
        await self._transport.close()

    async def request(
        self, method: str, params: Json | None = None, input_schema: Json | None = None
    ) -> Json:
        """Send a request, and return its result.

        `input_schema` is the called tool's, which may want arguments repeated as headers.
        """
        params = dict(params or {})
        # Anything but an object goes as it is, for the server to refuse.
        if self.version == MODERN and isinstance(meta := params.get("_meta", {}), dict):
            params["_meta"] = self._envelope() | meta
        request_id = next(_request_ids)
        self._unanswered.add(request_id)
        request = {"id": request_id, "method": method, "params": params}
        result = (await self._exchange(request, input_schema)).get("result")
        if not isinstance(result, dict):
            raise NoAnswer(f"The server ended its answer to {method} without a result.")
        return result

    async def send(self, message: Json) -> None:
        """Send a notification, or the reply to a request of the server's."""
        await self._exchange(message, None)

    async def listen(self) -> None:
        """Receive the requests that a server before 2026-07-28 may send on a separate stream."""
        await self._transport.listen()

    async def _exchange(self, message: Json, input_schema: Json | None) -> Json:
        message = {"jsonrpc": "2.0", **message}
        if self._watcher:
            await self._watcher("sent", message)
        reply = await self._transport.send(message, self.version, input_schema) or {}
        if "method" in message and "id" in message:
            self._unanswered.discard(message["id"])
        if isinstance(error := reply.get("error"), dict):
            raise RpcError(error)
        return reply

    async def _receive(self, message: Json) -> None:
        if self._watcher:
            await self._watcher("received", message)

    async def _discover(self) -> bool:
        try:
            self.greeting = await self.request("server/discover")
        except Protected:
            raise
        except (RpcError, NoAnswer):
            return False
        return self._greeting_has("supportedVersions", MODERN)

    async def _initialize(self) -> None:
        self.version = offered = self._offer.legacy_version
        self._unanswered.clear()
        capabilities = self._offer.capabilities(offered)
        params = {"protocolVersion": offered, "capabilities": capabilities, "clientInfo": _CLIENT}
        self.greeting = await self.request("initialize", params)
        self.version = str(self.greeting.get("protocolVersion", offered))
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


def cancellation(request_id: int) -> Json:
    params = {"requestId": request_id}
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}


def is_reply(message: Json) -> bool:
    return "result" in message or isinstance(message.get("error"), dict)
