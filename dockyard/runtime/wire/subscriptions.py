"""The methods by which a client asks for changes and logs, in both protocol eras."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from mcp import MCPError
from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp_types import INVALID_PARAMS

from dockyard.runtime.core.content import Json, present
from dockyard.runtime.wire.exchange import Exchange
from dockyard.runtime.wire.kernel import Method
from dockyard.runtime.wire.methods import Methods
from dockyard.runtime.wire.sessions import Sessions, check_subscriptions
from dockyard.runtime.wire.streams import LISTS, Stream, Streams

Extension = Callable[[Exchange, Json], Awaitable[tuple[Json, Callable[[Stream], object]]]]
"""Given what a listener asks for: what to acknowledge of it, and what then starts the sending."""


class Subscriptions:
    def __init__(self, methods: Methods, sessions: Sessions, streams: Streams) -> None:
        self.extensions: list[Extension] = []
        self._methods = methods
        self._sessions = sessions
        self._streams = streams

    def served(self) -> dict[str, Method]:
        served: dict[str, Method] = {
            "logging/setLevel": self._set_level,
            "subscriptions/listen": self._listen,
        }
        if self._methods.has_resources:
            served["resources/subscribe"] = self._subscribe
            served["resources/unsubscribe"] = self._unsubscribe
        return served

    async def _set_level(self, exchange: Exchange, params: Mapping[str, Any]) -> Json:
        await self._sessions.change(exchange.session, {"level": params["level"]})
        return {}

    async def _subscribe(self, exchange: Exchange, params: Mapping[str, Any]) -> Json:
        await self._check_readable(exchange, params["uri"])
        await self._sessions.change(exchange.session, {"subscribe": params["uri"]})
        return {}

    async def _unsubscribe(self, exchange: Exchange, params: Mapping[str, Any]) -> Json:
        check_subscriptions([params["uri"]])
        await self._sessions.change(exchange.session, {"unsubscribe": params["uri"]})
        return {}

    async def _listen(self, exchange: Exchange, params: Mapping[str, Any]) -> Json:
        asked = params["notifications"]
        lists = [name for name in LISTS if asked.get(f"{name}ListChanged")]
        check_subscriptions(asked_uris := asked.get("resourceSubscriptions") or [])
        uris = []
        for uri in dict.fromkeys(asked_uris):
            with suppress(MCPError):
                await self._check_readable(exchange, uri)
                uris.append(uri)
        granted: Json = {f"{name}ListChanged": True for name in lists}
        granted |= present(resourceSubscriptions=uris or None)
        extended = [await extension(exchange, asked) for extension in self.extensions]
        for more, _ in extended:
            granted |= more
        meta = {SUBSCRIPTION_ID_META_KEY: exchange.request_id}
        stream = Stream(exchange.send, exchange.principal, meta)
        stream.subscribe(lists, uris)
        async with self._streams.opened(stream):
            await stream.notify(
                "notifications/subscriptions/acknowledged", {"notifications": granted}
            )
            for _, start in extended:
                start(stream)
            await stream.run()
        return {"_meta": meta}

    async def _check_readable(self, exchange: Exchange, uri: str) -> None:
        """Read the resource and drop its contents: only its handler knows who may read it."""
        exchange.is_quiet = True
        exchange.expect_no_answer("The subscription was refused")
        if "contents" not in await self._methods.read_resource(exchange, {"uri": uri}):
            raise MCPError(
                INVALID_PARAMS, "A resource that asks questions cannot be subscribed to."
            )
