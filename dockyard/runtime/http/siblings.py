"""Make several workers look like one server.

A 2026-07-28 request needs none of this. But a handshake session lives in the worker that opened
it, subscribers to a change may be on any worker, and Logbook is read from the first.
"""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import httpx2
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dockyard.runtime.core.changes import Change
from dockyard.runtime.core.logbook import Event
from dockyard.runtime.core.service import Service
from dockyard.runtime.http.request import HttpRequest, Refusal
from dockyard.runtime.wire.caller import SESSION_HEADER

if TYPE_CHECKING:
    from dockyard.runtime.http.workers import Crew

_SESSION = SESSION_HEADER.encode()
_SECRET = "x-dockyard-worker"
_RELAY_PATH = "/relay"
_RELAY_SECONDS = 5
_MOST_RELAYED_BYTES = 1024**3
_NOT_PASSED_ON = (b"connection", b"content-length", b"date", b"expect", b"transfer-encoding")


class Siblings:
    def __init__(self, crew: "Crew", service: Service) -> None:
        self._crew = crew
        self._service = service
        self._others = [index for index in range(len(crew.ports)) if index != crew.index]
        self._owners = {str(index): index for index in range(len(crew.ports))}
        self._client = httpx2.AsyncClient(
            timeout=None, trust_env=False, limits=httpx2.Limits(max_connections=None)
        )

    async def pass_to_owner(self, request: HttpRequest) -> bool:
        """Outside, a session id starts with its worker's number. False if this one should serve."""
        number, _, session_id = request.headers.get(SESSION_HEADER, "").partition(".")
        owner = self._owners.get(number, self._crew.index)
        if owner != self._crew.index:
            await self._pass_to(owner, request)
            return True
        if session_id:
            request.headers[SESSION_HEADER] = session_id
            others = [line for line in request.scope["headers"] if line[0] != _SESSION]
            request.scope["headers"] = [*others, (_SESSION, session_id.encode("latin-1"))]
        request.send = self._numbering_sessions(request.send)
        return False

    async def pass_to_first(self, request: HttpRequest) -> bool:
        if self._crew.index != 0:
            await self._pass_to(0, request)
        return self._crew.index != 0

    def app(self, routes: ASGIApp) -> ASGIApp:
        """What this worker's own port serves, to its siblings alone."""

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            request = HttpRequest(scope, receive, send)
            shown = request.headers.get(_SECRET, "").encode("latin-1")
            if not secrets.compare_digest(shown, self._crew.secret.encode()):
                await request.respond(403, b"")
            elif request.path == _RELAY_PATH:
                await request.read_body(_MOST_RELAYED_BYTES)
                self._take_relayed(**json.loads(request.body))
                await request.respond(200, b"{}")
            else:
                await routes(scope, receive, send)

        return app

    @asynccontextmanager
    async def relaying(self, *, events: bool) -> AsyncIterator[None]:
        loop, changes = asyncio.get_running_loop(), asyncio.Queue[Change]()

        def on_change(change: Change) -> None:
            if not change.is_relayed:
                loop.call_soon_threadsafe(changes.put_nowait, change)

        tasks = [asyncio.create_task(self._relay_changes(changes))]
        if events and self._crew.index != 0:
            tasks.append(asyncio.create_task(self._relay_events()))
        try:
            with self._service.changes.listening(on_change):
                yield
        finally:
            for task in tasks:
                task.cancel()
            await self._client.aclose()

    def _numbering_sessions(self, send: Send) -> Send:
        prefix = b"%d." % self._crew.index

        async def send_numbered(message: Message) -> None:
            if "headers" in message:
                message["headers"] = [
                    (name, prefix + value if name == _SESSION else value)
                    for name, value in message["headers"]
                ]
            await send(message)

        return send_numbered

    async def _pass_to(self, index: int, request: HttpRequest) -> None:
        """The other worker checks the request again, so nothing is taken on trust."""
        copying = asyncio.create_task(self._copy(index, request))
        gone = asyncio.create_task(request.disconnects_within(None))
        try:
            await asyncio.wait((copying, gone), return_when=asyncio.FIRST_COMPLETED)
            if copying.done():
                copying.result()
        finally:
            copying.cancel()
            gone.cancel()

    async def _copy(self, index: int, request: HttpRequest) -> None:
        # The Origin has been checked, and would get a second set of CORS headers.
        dropped = (*_NOT_PASSED_ON, b"origin", _SECRET.encode())
        headers = [line for line in request.scope["headers"] if line[0] not in dropped]
        headers.append((_SECRET.encode(), self._crew.secret.encode()))
        url = self._url(index, request.path)
        outgoing = httpx2.Request(request.method, url, headers=headers, content=request.body)
        try:
            reply = await self._client.send(outgoing, stream=True)
        except httpx2.TransportError:
            raise Refusal(502, "The worker that holds this session did not answer.") from None
        try:
            lines = [line for line in reply.headers.raw if line[0].lower() not in _NOT_PASSED_ON]
            start = {"type": "http.response.start", "status": reply.status_code, "headers": lines}
            await request.send(start)
            with suppress(httpx2.TransportError):
                async for chunk in reply.aiter_raw():
                    await request.write(chunk)
            await request.write(b"", is_last=True)
        finally:
            await reply.aclose()

    async def _relay_changes(self, queue: asyncio.Queue[Change]) -> None:
        while first := await queue.get():
            batch = [first, *(queue.get_nowait() for _ in range(queue.qsize()))]
            changes = list(dict.fromkeys(batch))
            await asyncio.gather(*(self._relay(index, changes=changes) for index in self._others))

    async def _relay_events(self) -> None:
        logbook = self._service.logbook
        reader = logbook.reader(replay=True)
        while events := await reader.wait():
            if not await self._relay(0, events=events):
                logbook.dropped += len(events)
            await asyncio.sleep(0.02)

    async def _relay(self, index: int, **batch: object) -> bool:
        try:
            await self._client.post(
                self._url(index, _RELAY_PATH),
                json=batch,
                headers={_SECRET: self._crew.secret},
                timeout=_RELAY_SECONDS,
            )
        except httpx2.TransportError:
            return False
        return True

    def _take_relayed(self, changes: Any = (), events: Any = ()) -> None:
        for subject, uri, _ in changes:
            self._service.changes.announce(Change(subject, uri, is_relayed=True))
        for fields in events:
            self._service.logbook.write(Event(*fields))

    def _url(self, index: int, path: str) -> str:
        return f"http://127.0.0.1:{self._crew.ports[index]}{path}"
