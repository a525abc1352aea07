"""Give each worker's Logbook the events of the others, for as long as someone reads a stream."""

import asyncio
import time
from typing import Any

from dockyard.runtime.core.logbook import Event
from dockyard.runtime.wire.relay import POLL_SECONDS
from dockyard.runtime.wire.server import Server

_ASK_SECONDS = 5
_WANTED = "wanted"


class SharedLogbook:
    def __init__(self, server: Server) -> None:
        self._logbook = server.service.logbook
        self._own_id = server.service.recorder.server_id
        self._relay = server.sessions.relay
        self._address = f"logbook/{server.service.settings.launch}"
        self._wanted_until = 0.0

    async def keep_asking(self) -> None:
        while True:
            await self._relay.broadcast(self._address, _WANTED)
            await asyncio.sleep(_ASK_SECONDS)

    async def keep_sharing(self) -> None:
        self._relay.listen(self._address, self._hear)
        last_seen = None
        while True:
            await asyncio.sleep(POLL_SECONDS)
            if time.monotonic() > self._wanted_until:
                continue
            if events := self._logbook.reader(replay=True, after=last_seen).take():
                last_seen = events[-1].id
            if own := [event for event in events if event.server_id == self._own_id]:
                await self._relay.broadcast(self._address, own)

    def _hear(self, message: Any) -> None:
        if message == _WANTED:
            self._wanted_until = time.monotonic() + 3 * _ASK_SECONDS
            return
        for event in map(Event._make, message):
            if event.server_id != self._own_id:
                self._logbook.write(event)
