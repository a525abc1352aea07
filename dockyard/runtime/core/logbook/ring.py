"""The ring buffer that events are written to. Readers follow it, each at its own pace.

Writing never waits for a reader. One that falls a whole ring behind loses events, and counts them.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

from dockyard.runtime.core.logbook.events import Event

Redactor = Callable[[str, Any], Any]
"""Given "input", "output" or "error" and a copy of that value, returns what may be recorded."""

CAPACITY = 4096


class Logbook:
    def __init__(self, capacity: int = CAPACITY) -> None:
        self.redactor: Redactor | None = None
        """Without one, events hold no value and no exception text."""
        self.dropped = 0
        """Events that readers have lost, all told."""
        self._events: deque[Event] = deque(maxlen=capacity)
        self._written = 0
        self._lock = threading.Lock()
        self._sleepers: set[asyncio.Future[None]] = set()

    def write(self, event: Event) -> None:
        with self._lock:
            self._events.append(event)
            self._written += 1
            while self._sleepers:
                sleeper = self._sleepers.pop()
                with suppress(RuntimeError):  # Its loop has closed.
                    sleeper.get_loop().call_soon_threadsafe(_wake, sleeper)

    def recent(self) -> list[Event]:
        with self._lock:
            return list(self._events)

    def reader(self, *, replay: bool = False, after: str | None = None) -> "Reader":
        """Reads what is written from now on, or with `replay` what the ring still holds too.

        A replay starts after the event with the id `after`, if that one is still there.
        """
        with self._lock:
            newer = (n for n, event in enumerate(reversed(self._events)) if event.id == after)
            behind = next(newer, len(self._events)) if replay else 0
            return Reader(self, self._written - behind)


class Reader:
    def __init__(self, logbook: Logbook, position: int) -> None:
        self.dropped = 0
        self._logbook = logbook
        self._position = position

    def take(self) -> list[Event]:
        """The events written since the last time."""
        logbook = self._logbook
        with logbook._lock:
            behind = logbook._written - self._position
            events = list(islice(reversed(logbook._events), behind))
            self._position = logbook._written
            self.dropped += behind - len(events)
            logbook.dropped += behind - len(events)
        return events[::-1]

    async def wait(self) -> list[Event]:
        """Like `take`, but waits until there is an event."""
        logbook, sleeper = self._logbook, asyncio.get_running_loop().create_future()
        with logbook._lock:
            if logbook._written > self._position:
                sleeper.set_result(None)
            else:
                logbook._sleepers.add(sleeper)
        try:
            await sleeper
        finally:
            with logbook._lock:
                logbook._sleepers.discard(sleeper)
        return self.take()


def _wake(sleeper: asyncio.Future[None]) -> None:
    if not sleeper.done():
        sleeper.set_result(None)
