"""Follow a server without sending it any MCP message: whether it listens, and its Logbook."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

import httpx2

from dockyard.client.session import Json
from dockyard.runtime.http.stream import STREAM_PATH

_POLL_SECONDS = 0.4


class NoLogbook(Exception):
    """The server answers, but not with a Logbook."""


async def presence(url: str) -> AsyncIterator[bool]:
    """Whether the server's port is open, at first and then at each change."""
    parts, last = urlsplit(url), None
    port = parts.port or (443 if parts.scheme == "https" else 80)
    while True:
        is_open = False
        with suppress(OSError):
            _, writer = await asyncio.open_connection(parts.hostname, port)
            writer.close()
            is_open = True
        if is_open != last:
            yield (last := is_open)
        await asyncio.sleep(_POLL_SECONDS)


async def logbook_events(http: httpx2.AsyncClient, url: str) -> AsyncGenerator[Json, None]:
    """Every event, across restarts of the server. Raises `NoLogbook`."""
    headers: dict[str, str] = {}
    while True:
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
