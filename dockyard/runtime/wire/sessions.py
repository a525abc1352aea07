"""What a handshake client has asked for, and the messages that it sends besides requests.

A session is named by its key. Its log level and subscriptions are one row of the store:

session/<key>        the row, until it has gone unused for `KEPT_SECONDS`
used/<time>/<key>    the rows in order of their last use
count                how many of those there are
"""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from mcp import MCPError
from mcp_types import INVALID_PARAMS
from mcp_types.methods import validate_client_result
from pydantic import ValidationError

from dockyard.runtime.core.caller import Principal
from dockyard.runtime.core.content import Json
from dockyard.runtime.core.store import Store, Transaction
from dockyard.runtime.core.store_driver import StoreError
from dockyard.runtime.wire.frames import request_frame
from dockyard.runtime.wire.relay import PATIENCE_SECONDS, Relay

KEPT_SECONDS = 24 * 3600
MOST_SESSIONS = 20_000
"""Beyond this many rows the longest unused gives way. An open stream writes its own back."""
MOST_URIS = 1024
MOST_URI_CHARACTERS = 128 * 1024

QUESTION_KEY = "dockyard/key"
"""Before 2026-07-28 a question has no key of its own, so it is named in `_meta`."""

Send = Callable[[bytes], Awaitable[None]]

_LONGEST_ID = 200


class Sessions:
    def __init__(self, store: Store, relay: Relay) -> None:
        self.relay = relay
        self.on_stray_answer: list[Callable[[Principal | None, Json], Awaitable[None]]] = []
        """Parts that may take an answer which no request of this process waits for."""
        self._store = store

    async def wishes(self, session: str) -> Json:
        """The session's `level` and `uris`, where it has set them and the store answers."""
        with suppress(StoreError, TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                wishes: Json = await self._store.get(f"session/{session}", {})
                return wishes
        return {}

    async def change(self, session: str, change: Json) -> None:
        """Store a change that `changed` knows, and tell the session's stream of it."""
        await self._store.transact(partial(_save, session, lambda old: changed(old, change)))
        await self.relay.send(f"{session}/wishes", change)

    async def renew(self, session: str, wishes: Json) -> None:
        with suppress(StoreError):
            await self._store.transact(partial(_save, session, lambda stored: stored or wishes))

    async def receive(self, session: str, principal: Principal | None, message: Json) -> None:
        """Pass a client's answer or cancellation to the request that it is for."""
        match message:
            case {
                "method": "notifications/cancelled",
                "params": {"requestId": int() | str() as to},
            }:
                with suppress(StoreError):
                    await self.relay.send(cancel_address(session, to), None)
            case {"id": str(to)} if "method" not in message:
                if not await self.relay.send(f"{session}/answer/{to[:_LONGEST_ID]}", message):
                    for take in self.on_stray_answer:
                        await take(principal, message)

    async def ask(
        self, session: str, question: Json, meta: Json, send: Send, label: str = ""
    ) -> Json:
        """Send a question, and return the client's response. `label` ends the request's id."""
        question_id, method = secrets.token_urlsafe(16) + label, question["method"]
        params = question["params"] | {"_meta": meta}
        if params.get("mode") == "url":
            params["elicitationId"] = secrets.token_urlsafe(16)
        replies = asyncio.Queue[Json]()
        stop_listening = self.relay.listen(
            f"{session}/answer/{question_id[:_LONGEST_ID]}", replies.put_nowait
        )
        try:
            await send(request_frame(method, params, question_id))
            return await replies.get()
        except asyncio.CancelledError:
            await send(request_frame("notifications/cancelled", {"requestId": question_id}))
            raise
        finally:
            stop_listening()


def answer_in(response: Json, question: Json, version: str) -> Json:
    """The client's answer, which is empty if misshapen. Its error is raised as `MCPError`."""
    if "error" in response:
        raise MCPError(response["error"]["code"], response["error"]["message"])
    answer: Json = response["result"]
    try:
        validate_client_result(question["method"], version, answer)
    except ValidationError:
        return {}
    return answer


def cancel_address(session: str, request_id: str | int) -> str:
    return f"{session}/cancel/{str(request_id)[:_LONGEST_ID]}"


def changed(wishes: Json, change: Json) -> Json:
    uris = wishes.get("uris", [])
    match change:
        case {"subscribe": uri}:
            return wishes | {"uris": uris if uri in uris else [*uris, uri]}
        case {"unsubscribe": uri}:
            return wishes | {"uris": [each for each in uris if each != uri]}
    return wishes | change


def check_subscriptions(uris: list[str]) -> None:
    if len(uris) > MOST_URIS or sum(map(len, uris)) > MOST_URI_CHARACTERS:
        limits = f"{MOST_URIS} resources, whose URIs have {MOST_URI_CHARACTERS} characters in all"
        raise MCPError(INVALID_PARAMS, f"A client can subscribe to at most {limits}.")


def _save(session: str, update: Callable[[Json], Json], rows: Transaction) -> None:
    old, now = rows.get(f"session/{session}", {}), time.time()
    new: Json = update(old) | {"used": f"used/{now:020.6f}/{session}"}
    check_subscriptions(new.get("uris", []))
    count = rows.get("count", 0) + 1 - ("used" in old and rows.delete(old["used"]))
    rows.put(f"session/{session}", new, ttl_seconds=KEPT_SECONDS)
    rows.put(new["used"], session)
    for entry, oldest in rows.scan("used/", limit=2):
        if count > MOST_SESSIONS or entry < f"used/{now - KEPT_SECONDS:020.6f}":
            count -= rows.delete(entry)
            if rows.get(f"session/{oldest}", {}).get("used") == entry:
                rows.discard(f"session/{oldest}")
    rows.put("count", count)
