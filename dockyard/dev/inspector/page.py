"""One open page: the stream that carries everything to it, and its sessions, which end with it.

Answers travel on that stream too, since a browser opens only six connections to one origin.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from dataclasses import asdict, replace
from secrets import token_urlsafe
from typing import Any

import httpx2

from dockyard.client.http import HttpTransport
from dockyard.client.session import MODERN, Json, NoAnswer, Offer, RpcError, Session
from dockyard.dev.inspector import exact_json
from dockyard.dev.inspector.status import ServerStatus
from dockyard.dev.inspector.watching import NoLogbook, logbook_events

_MOST_WAITING = 2000


class Page:
    def __init__(self, http: httpx2.AsyncClient, url: str, onevent: Callable[[Json], None]) -> None:
        """`onevent` may add to each Logbook event, before the page gets it."""
        self.id = token_urlsafe(12)
        self._http, self._url, self._onevent = http, url, onevent
        self._outbox: asyncio.Queue[Json | None] = asyncio.Queue()
        self._has_room = asyncio.Event()
        self._has_left = False
        self._followed_since = 0
        self._sessions: dict[int, Session] = {}
        self._work: dict[asyncio.Task[None], int | str] = {}

    def tell(self, message: Json | None) -> None:
        """None ends the stream."""
        self._outbox.put_nowait(message)

    def show_status(self, status: ServerStatus) -> None:
        self.tell({"type": "server", "status": asdict(status)})
        # A replaced server keeps its stream until its calls have ended. The new one is read too.
        is_replaced = status.is_own and status.since != self._followed_since
        if status.is_up and (is_replaced or "logbook" not in self._work.values()):
            self._followed_since = status.since
            self._start("logbook", self._follow_logbook(status.since))

    async def lines(self) -> AsyncIterator[str]:
        """Each line is a JSON list of messages. Within those, the server's JSON is text."""
        while True:
            batch = [await self._outbox.get()]
            batch += (self._outbox.get_nowait() for _ in range(self._outbox.qsize()))
            self._has_room.set()
            if None in batch:
                return
            yield json.dumps(batch, separators=(",", ":")) + "\n"

    async def open(self, number: int, offer: Offer) -> Json:
        async def show(direction: str, message: Json) -> None:
            shown = {"type": "rpc", "session": number, "direction": direction}
            await self._tell_in_turn(shown | {"text": exact_json.dumps(message)})

        transport = HttpTransport(
            self._http, self._url, loads=exact_json.loads, dumps=exact_json.dumps
        )
        session = Session(
            transport, replace(offer, questions=("elicitation", "elicitation.url")), show
        )
        await session.open()
        self._sessions[number] = session
        if session.version != MODERN:
            self._start(number, session.listen())
        return {"version": session.version, "greeting": session.greeting}

    def request(
        self, number: int, ticket: int, method: str, params: Json, input_schema: Json | None
    ) -> None:
        async def answer() -> None:
            outcome: Json = {"error": "The server's answer could not be read."}
            try:
                result = await session.request(method, params, input_schema)
                outcome = {"text": exact_json.dumps(result)}
            except RpcError as error:
                outcome = {"error": str(error), "code": exact_json.dumps(error.code)}
            except NoAnswer as error:
                outcome = {"error": str(error)}
            finally:
                self.tell({"type": "answer", "ticket": ticket} | outcome)

        session = self._session(number)
        self._start(number, answer())

    async def reply(self, number: int, message: Json) -> None:
        await self._session(number).send(message)

    async def close(self, number: int) -> None:
        """Cancels its requests before it hangs up, or the server would take that for a fault."""
        try:
            if session := self._sessions.pop(number, None):
                await session.close()
        finally:
            self._cancel(number)

    async def leave(self) -> None:
        self._has_left = True
        self._cancel("logbook")
        await asyncio.gather(*map(self.close, [*self._sessions]))

    def _session(self, number: int) -> Session:
        if number not in self._sessions:
            raise NoAnswer("That session has ended.")
        return self._sessions[number]

    def _start(self, owner: int | str, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._work[task] = owner
        task.add_done_callback(self._work.pop)

    def _cancel(self, owner: int | str) -> None:
        for task in (task for task, its_owner in self._work.items() if its_owner == owner):
            task.cancel()

    async def _tell_in_turn(self, message: Json) -> None:
        """A page that reads slowly holds its sources back, so that nothing piles up here."""
        while self._outbox.qsize() >= _MOST_WAITING and not self._has_left:
            self._has_room.clear()
            await self._has_room.wait()
        self.tell(message)

    async def _follow_logbook(self, since: int) -> None:
        events = logbook_events(self._http, self._url, lambda: since == self._followed_since)
        try:
            async for event in events:
                self._onevent(event)
                await self._tell_in_turn({"type": "event", "event": event})
        except NoLogbook:
            self.tell({"type": "no-logbook"})
