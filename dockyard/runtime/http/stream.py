"""Logbook as server-sent events."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from secrets import token_hex

from starlette.types import Receive, Scope, Send

from dockyard.runtime.core.logbook import Event, Logbook, Reader
from dockyard.runtime.core.settings import Address
from dockyard.runtime.http.guards import Guards
from dockyard.runtime.http.listener import bind, listening
from dockyard.runtime.http.request import PING, PING_SECONDS, HttpRequest, Refusal

logger = logging.getLogger("dockyard")

STREAM_PATH = "/obs/v1/stream"


async def stream_events(request: HttpRequest, logbook: Logbook, closing: asyncio.Event) -> None:
    """Starts with what the ring holds, or after `Last-Event-ID`."""
    request.allow("GET")
    reader = logbook.reader(replay=True, after=request.headers.get("last-event-id"))
    await request.start_event_stream()
    await request.write(PING)
    work = (_send_all(request, reader), request.disconnects_within(None), closing.wait())
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    with suppress(TimeoutError):
        await asyncio.wait_for(request.write(_frames(reader.take()), is_last=True), 0.5)


@asynccontextmanager
async def logbook_listener(logbook: Logbook, address: Address) -> AsyncIterator[None]:
    guards, closing = Guards(), asyncio.Event()

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        request = HttpRequest(scope, receive, send)
        try:
            guards.check(request)
            if request.path != STREAM_PATH:
                raise Refusal(404, f"Logbook is at {STREAM_PATH}.")
            await stream_events(request, logbook, closing)
        except Refusal as refusal:
            await request.respond(refusal.status, refusal.body, refusal.headers)

    socket = bind(address)
    async with listening(app, [socket]):
        bound = address._replace(port=socket.getsockname()[1])
        logger.info("Logbook is at http://%s%s", bound, STREAM_PATH)
        try:
            yield
        finally:
            closing.set()


async def _send_all(request: HttpRequest, reader: Reader) -> None:
    while True:
        dropped_before = reader.dropped
        try:
            async with asyncio.timeout(PING_SECONDS):
                events = await reader.wait()
        except TimeoutError:
            await request.write(PING)
            continue
        notice = _loss_notice(reader.dropped - dropped_before, events[0].server_id)
        await request.write(notice + _frames(events))


def _loss_notice(lost: int, server_id: str) -> bytes:
    """Only this reader gets it, and it has no SSE id, since it cannot be replayed from."""
    if not lost:
        return b""
    message = f"This reader fell behind, and lost {lost} events."
    payload = {"level": "warning", "logger": "dockyard", "message": message, "dropped": lost}
    event_id, trace_id, span_id = token_hex(8), token_hex(16), token_hex(8)
    ids = (server_id, None, trace_id, span_id, None)
    return _frame(Event(event_id, time.time(), *ids, "log", "emit", payload))


def _frames(events: list[Event]) -> bytes:
    return b"".join(b"id: %b\n%b" % (event.id.encode(), _frame(event)) for event in events)


def _frame(event: Event) -> bytes:
    data = json.dumps(event.as_json(), separators=(",", ":"))
    return f"event: {event.kind}\ndata: {data}\n\n".encode()
