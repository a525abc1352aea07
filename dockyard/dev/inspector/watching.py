"""Follow a server without sending it any MCP message: whether it listens, and its Logbook."""

import asyncio
import json
import time
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import httpx2

from dockyard.client.session import Json
from dockyard.dev.inspector.status import ServerStatus
from dockyard.runtime.http.logbook_tokens import STREAM_PATH, find_token

_POLL_SECONDS = 0.4


class NoLogbook(Exception):
    """The server answers, but not with a Logbook."""


async def presence(url: str) -> AsyncIterator[ServerStatus]:
    """Whether the server is there, at first and then at each change.

    A connection is open at all times, and the next one is made before it is closed. So a restart
    shows however quick it is, and also where a parent process keeps the port open meanwhile.
    """
    parts, last = urlsplit(url), None
    held: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None
    port = parts.port or (443 if parts.scheme == "https" else 80)
    try:
        while True:
            earlier, held = held, None
            with suppress(OSError):
                held = await asyncio.open_connection(parts.hostname, port)
            was_cut = False
            if earlier:
                was_cut = earlier[0].at_eof() or earlier[0].exception() is not None
                earlier[1].close()
            # Once it has been away, it is back when it has kept a connection.
            is_up = bool(held) and not was_cut and (last is None or bool(earlier))
            if is_up != last:
                since = int(time.time() * 1000) if is_up and last is not None else 0
                yield ServerStatus(is_up=is_up, since=since)
                last = is_up
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        if held:
            held[1].close()


async def logbook_events(
    http: httpx2.AsyncClient, url: str, reconnects: Callable[[], bool] = lambda: True
) -> AsyncGenerator[Json, None]:
    """Every event, across restarts of the server while `reconnects` holds. Raises `NoLogbook`."""
    headers: dict[str, str] = {}
    while reconnects():
        headers["authorization"] = f"Bearer {find_token(urlsplit(url).port or 80)}"
        with suppress(httpx2.HTTPError, ValueError):
            async with http.stream("GET", urljoin(url, STREAM_PATH), headers=headers) as response:
                is_stream = "text/event-stream" in response.headers.get("content-type", "")
                # A server that is shutting down says 503, and the next one may have a Logbook.
                if not is_stream and response.status_code != 503:
                    raise NoLogbook
                async for sent in httpx2.EventSource(response):
                    if sent.data:
                        headers["last-event-id"] = sent.id
                        yield json.loads(sent.data)
        await asyncio.sleep(_POLL_SECONDS)
