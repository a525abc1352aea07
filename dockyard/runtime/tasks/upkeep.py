"""What every process does for all tasks: fail the overdue, purge the old, recover the orphaned."""

import logging
import time
from functools import partial

from dockyard.runtime.store import StoreError
from dockyard.runtime.tasks import runner
from dockyard.runtime.tasks.ledger import Ledger
from dockyard.runtime.tasks.table import Table, key_in
from dockyard.runtime.tasks.task import Task

logger = logging.getLogger("dockyard")

_BATCH = 100
_RECONNECT_SECONDS = 5
"""How much later than this process another may find that the store is back."""


class Upkeep:
    def __init__(
        self, ledger: Ledger, own: runner.Runner, purge_seconds: float, *, adopts: bool
    ) -> None:
        """With `adopts`, this process also runs ready tasks that it did not make ready."""
        self._ledger = ledger
        self._runner = own
        self._purge_seconds = purge_seconds
        self._adopts = adopts
        self._next_purge = self._last_success = self._awake_since = 0.0
        self._is_store_down = False

    async def run_once(self) -> None:
        try:
            await self._ledger.follow_feed()
            await self._recover_orphans()
            await self.adopt_ready()
            await self._expire_and_purge()
        except StoreError as error:
            if not self._is_store_down:
                logger.warning("Tasks are on hold: %s", error)
            self._is_store_down, self._last_success = True, 0
        except Exception:
            logger.exception("The upkeep of tasks failed, and will be tried again")
        else:
            if self._is_store_down:
                logger.warning("The store is back, and tasks go on")
            self._is_store_down = False

    async def adopt_ready(self) -> None:
        def claim(table: Table) -> None:
            for entry in table.indexed("ready/", _BATCH):
                if self._runner.has_room(table):
                    table.change(key_in(entry), partial(self._runner.claimed, table))

        can_run = self._adopts and self._runner.has_room()
        if can_run and await self._ledger.store.scan("ready/", limit=1):
            await self._ledger.write(claim)

    async def _recover_orphans(self) -> None:
        """After an outage or a laptop's sleep every lease has lapsed, so first let them renew."""
        leases, now = await self._ledger.store.scan("runner/"), time.time()
        if now - self._last_success > runner.LEASE_SECONDS / 2:
            self._awake_since = now + _RECONNECT_SECONDS * self._is_store_down
        self._last_success = now
        if now - self._awake_since > runner.LEASE_SECONDS:
            for entry, alive_until in leases:
                if alive_until < now and key_in(entry) != self._runner.id:
                    await self._ledger.write(partial(self._recover, key_in(entry)))

    def _recover(self, runner_id: str, table: Table) -> None:
        if table.rows.get(f"runner/{runner_id}", 0) > time.time():
            return
        orphans = table.indexed(f"running/{runner_id}/", _BATCH)
        for entry in orphans:
            table.change(key_in(entry), partial(Task.interrupted, has_crashed=True))
        if len(orphans) < _BATCH:
            table.rows.discard(f"runner/{runner_id}")

    async def _expire_and_purge(self) -> None:
        def sweep(table: Table) -> None:
            for entry in table.due(_BATCH):
                table.expire_or_purge(key_in(entry))

        if time.monotonic() >= self._next_purge:
            # A long backlog is worked off a slice at a time, between the other duties.
            for _ in range(20):
                if not await self._ledger.read(lambda table: table.due(1)):
                    self._next_purge = time.monotonic() + self._purge_seconds
                    return
                await self._ledger.write(sweep)
