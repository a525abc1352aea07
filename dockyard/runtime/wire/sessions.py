"""Deliver changes on both eras, and keep what a handshake session has asked for."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

from mcp import MCPError, ServerSession
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler
from mcp.shared import subscriptions as events
from mcp_types import INVALID_PARAMS

from dockyard.runtime.core.caller import LogLevel
from dockyard.runtime.core.changes import Change, Changes

_MOST_SUBSCRIPTIONS = 1024
_LIST_EVENTS: dict[str, events.ServerEvent] = {
    "tools": events.ToolsListChanged(),
    "prompts": events.PromptsListChanged(),
    "resources": events.ResourcesListChanged(),
}


@dataclass
class Session:
    peer: ServerSession
    log_level: LogLevel = "info"
    uris: set[str] = field(default_factory=set)
    questions_seen: dict[str, float] = field(default_factory=dict)
    """When this session first saw each task waiting for an answer."""
    task_askers: dict[str, asyncio.Future[None]] = field(default_factory=dict)
    _unsent: dict[events.ServerEvent, None] = field(default_factory=dict)
    _sending: asyncio.Task[None] | None = None

    def subscribe(self, uri: str) -> None:
        if len(self.uris) >= _MOST_SUBSCRIPTIONS and uri not in self.uris:
            raise MCPError(
                INVALID_PARAMS, f"A session has at most {_MOST_SUBSCRIPTIONS} subscriptions."
            )
        self.uris.add(uri)

    def deliver(self, event: events.ServerEvent) -> None:
        """A client that has stopped reading holds up nobody else, and repeats do not pile up."""
        if not isinstance(event, events.ResourceUpdated) or event.uri in self.uris:
            self._unsent[event] = None
            self._sending = self._sending or asyncio.create_task(self._send_all())

    async def _send_all(self) -> None:
        while self._unsent:
            del self._unsent[event := next(iter(self._unsent))]
            await self.peer.send_notification(events.event_to_notification(event, {}))
        self._sending = None


class Sessions:
    """Keyed by session id. A stream has one session, whose id is None."""

    def __init__(self) -> None:
        self._bus = InMemorySubscriptionBus()
        self._sessions: dict[str | None, Session] = {}
        self._streams = Counter[str | None]([None])
        self.listen = ListenHandler(self._bus)

    def open(self, session_id: str | None, peer: ServerSession) -> Session:
        if session_id not in self._sessions:
            self._sessions[session_id] = Session(peer)
        return self._sessions[session_id]

    def find(self, session_id: str | None) -> Session | None:
        return self._sessions.get(session_id)

    def forget(self, session_id: str) -> None:
        self._sessions.pop(session_id, None)

    def log_level(self, session_id: str | None) -> LogLevel:
        session = self._sessions.get(session_id)
        return session.log_level if session else Session.log_level

    @contextmanager
    def streaming(self, session_id: str) -> Iterator[None]:
        """Over HTTP, a change can reach a session only while its own stream is open."""
        self._streams[session_id] += 1
        try:
            yield
        finally:
            self._streams[session_id] -= 1
            if not self._streams[session_id]:
                del self._streams[session_id]

    @asynccontextmanager
    async def delivering(self, changes: Changes) -> AsyncIterator[None]:
        loop, queue = asyncio.get_running_loop(), asyncio.Queue[Change]()
        delivery = asyncio.create_task(self._deliver_each(queue))
        try:
            with changes.listening(lambda each: loop.call_soon_threadsafe(queue.put_nowait, each)):
                yield
        finally:
            delivery.cancel()

    async def _deliver_each(self, queue: asyncio.Queue[Change]) -> None:
        while change := await queue.get():
            event = _LIST_EVENTS.get(change.subject) or events.ResourceUpdated(change.uri)
            for session in filter(None, map(self.find, self._streams)):
                session.deliver(event)
            await self._bus.publish(event)
